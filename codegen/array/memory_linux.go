package array

import "syscall"

// physicalMemory bounds allocations, because Go ends the process when one fails.
func physicalMemory() int {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return MaxBytes
	}
	return int(info.Totalram) * int(info.Unit)
}
