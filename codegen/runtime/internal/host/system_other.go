//go:build !linux

package host

// Total returns the bytes of memory that the machine has, or 0 if that is unknown.
func Total() int { return 0 }

func preferHugePages([]byte) {}
