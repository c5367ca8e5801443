//go:build amd64 || arm64

package native

// CallBriefly calls f on the stack that ends at top, a multiple of 16, and does not tell Go's scheduler.
//
// To the scheduler an ordinary call is a system call. While every processor is in one, it polls every 20 µs
// and moves goroutines between threads, which slows computation by up to a quarter. The price of hiding
// is that f cannot be preempted, so a garbage collection waits for it: f must be short, and must not block.
func (f Func) CallBriefly(top uintptr, args *[4]uintptr) { callOn(top, f.address, args) }

//go:noescape
func callOn(top, function uintptr, args *[4]uintptr)
