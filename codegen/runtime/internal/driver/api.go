// Package driver is a [runtime.Device] over a GPU's driver library. CUDA's and
// HIP's mirror each other but for the few things that [Vendor] lists.
package driver

import (
	"errors"
	"fmt"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/native"
)

// Handle is a driver's module, kernel, stream, event or graph.
type Handle = uintptr

// API holds the functions that have one signature in both drivers. Each returns a status.
type API struct {
	Alloc       native.Func // (*pointer, bytes)
	Free        native.Func // (pointer)
	MemoryInfo  native.Func // (*free, *total)
	Write, Read native.Func // (to, from, bytes, stream)
	Fill        native.Func // (to, byte, bytes, stream)

	CreateStream              native.Func // (*stream, flags)
	WaitStream, DestroyStream native.Func // (stream)

	CreateEvent             native.Func // (*event, flags)
	RecordEvent             native.Func // (event, stream)
	WaitEvent, DestroyEvent native.Func // (event)
	Elapsed                 native.Func // (*float milliseconds, start, stop)

	GetKernel native.Func // (*kernel, module, name)
	Unload    native.Func // (module)

	// Describe returns the driver's own words for a status.
	Describe func(status int32) (name, text string)
}

// Vendor is what differs between the drivers. All but Enter and Close are called between Enter and its leave.
type Vendor interface {
	// Enter makes the GPU current on this thread, until leave puts back what was.
	Enter() (leave func() error, err error)
	// Image checks that the GPU can run the program, and returns its code in the form that Load takes.
	Image(*runtime.Program) ([]byte, error)
	Load(image []byte) (module Handle, err error)
	// AllowShared lets the kernel be launched with that much shared memory.
	AllowShared(kernel Handle, bytes int) error
	Launch(kernel Handle, launch *runtime.Launch, call runtime.Call, stream Handle) error
	// Record returns a way to repeat, as cheaply as may be, the work that queue puts on a stream.
	Record(queue func(stream Handle) error) (Replay, error)
	Close() error
}

// Replay is recorded work.
type Replay struct {
	Queue func(stream Handle) error
	Close func() error
}

// Error is a status other than success.
type Error struct {
	Function   string
	Status     int32
	Name, Text string
}

// The statuses that are told apart. Both drivers number them alike.
const (
	statusOutOfMemory = 2
	statusNoDevice    = 100
)

func (e *Error) Error() string {
	text := fmt.Sprintf("%s failed with %s (%d)", e.Function, e.Name, e.Status)
	if e.Text != "" && e.Text != e.Name {
		text += ": " + e.Text
	}
	return text
}

// Is lets errors.Is find [runtime.ErrOutOfMemory].
func (e *Error) Is(target error) bool {
	return target == runtime.ErrOutOfMemory && e.Status == statusOutOfMemory
}

// Call is [native.Func.Call] for a function that returns a status.
//
//go:uintptrescapes
func (a *API) Call(f native.Func, args ...uintptr) error {
	status := int32(f.Call(args...))
	if status == 0 {
		return nil
	}
	name, text := a.Describe(status)
	if name == "" {
		name = "an unknown status"
	}
	return &Error{f.Name, status, name, text}
}

// IsNoDevice reports whether err is the driver's way to say that it finds no GPU.
func IsNoDevice(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == statusNoDevice
}

// CheckOrdinal reports a GPU's number that is not among count.
func CheckOrdinal(kind string, ordinal, count int) error {
	if 0 <= ordinal && ordinal < count {
		return nil
	}
	return &runtime.UnavailableError{
		Device: fmt.Sprintf("%s:%d", kind, ordinal),
		Reason: fmt.Sprintf("the last GPU is %s:%d", kind, count-1),
	}
}
