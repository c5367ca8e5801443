package host

import (
	"cmp"
	"fmt"
	"runtime"
)

// MaxThreads is the most threads that a device may be given.
const MaxThreads = 1024

// Threads checks a thread setting, and turns 0 into as many as Go itself may use.
func Threads(setting int) (int, error) {
	if setting < 0 || setting > MaxThreads {
		return 0, fmt.Errorf("the number of threads must be from 1 to %d, or 0 for all, not %d", MaxThreads, setting)
	}
	return cmp.Or(setting, runtime.GOMAXPROCS(0)), nil
}
