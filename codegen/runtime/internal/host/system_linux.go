package host

import "golang.org/x/sys/unix"

// Total returns the bytes of memory that the machine has, or 0 if that is unknown.
func Total() int {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return int(info.Totalram) * int(info.Unit)
}

// preferHugePages is only advice: a kernel without them refuses, and nothing is lost.
func preferHugePages(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
