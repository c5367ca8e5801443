//go:build unix

package host

import "golang.org/x/sys/unix"

func mapPages(bytes int) ([]byte, error) {
	return unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func unmapPages(pages []byte) error { return unix.Munmap(pages) }

func forbid(pages []byte) error { return unix.Mprotect(pages, unix.PROT_NONE) }
