package array

import "syscall"

// physicalMemory bounds allocations, because Go ends the process when one fails.
func physicalMemory() int {
	bytes := uint64(MaxBytes)
	if info := (syscall.Sysinfo_t{}); syscall.Sysinfo(&info) == nil {
		bytes = min(bytes, uint64(info.Totalram)*uint64(info.Unit)) //nolint:unconvert // narrower on 32-bit machines
	}
	if limit := (syscall.Rlimit{}); syscall.Getrlimit(syscall.RLIMIT_AS, &limit) == nil {
		bytes = min(bytes, limit.Cur/4) // the runtime reserves address space of its own, and a result is held twice
	}
	return int(bytes)
}
