//go:build !amd64 && !arm64

package native

// CallBriefly is an ordinary call on this architecture.
func (f Func) CallBriefly(_ uintptr, args *[4]uintptr) { f.Call(args[:]...) }
