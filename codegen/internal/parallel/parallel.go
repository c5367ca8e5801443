// Package parallel spreads loops over all cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Chunks cuts 0..n into ranges of at most size and calls do on each, from as many goroutines as there are cores.
// The ranges do not depend on the number of cores.
func Chunks(n, size int, do func(from, to int)) {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), (n+size-1)/size) {
		workers.Go(func() {
			for {
				from := int(next.Add(int64(size))) - size
				if from >= n {
					return
				}
				do(from, min(from+size, n))
			}
		})
	}
	workers.Wait()
}
