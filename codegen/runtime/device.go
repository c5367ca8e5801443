// Package runtime is the shim between compiled programs and whatever runs
// them: one interface over the GPU drivers, the host, the simulator and the interpreter.
package runtime

import (
	"context"
	"time"
)

// Pointer is an address in a device's memory. Buffers handed to a call must be aligned to 16 bytes.
type Pointer uint64

// Stream is a driver's stream handle. The zero Stream is the device's own.
type Stream uintptr

// Device holds memory and runs programs. Its methods are safe for concurrent use.
type Device interface {
	Info() Info
	// Alloc returns memory aligned to 256 bytes, of unspecified contents.
	Alloc(bytes int) (Pointer, error)
	Free(Pointer) error
	// Write, Read and Fill come after all calls queued on the device's own stream, and are complete on return.
	Write(to Pointer, from []byte) error
	Read(to []byte, from Pointer) error
	Fill(to Pointer, value byte, bytes int) error
	Load(*Program) (Module, error)
	// Wait blocks until the stream has run all its calls, and reports any fault among them.
	Wait(Stream) error
	Close() error
}

// Info identifies a device.
type Info struct {
	Name    string // as the user would ask for it, such as "cuda:0" or "sim:gfx942"
	Product string // such as "NVIDIA H100 80GB HBM3"
	Arch    string // the target to compile for
	Units   int    // multiprocessors, compute units or threads; 0 to go by the target
	Memory  int    // bytes; 0 if unknown
	// CodeObjectVersion is the AMDGPU code object version to emit; 0 for the default.
	CodeObjectVersion int
	// Simulated is set when times taken on the device say nothing about hardware.
	Simulated bool
}

// Module is a program loaded on a device.
type Module interface {
	// Launch queues one call. It may return before the call has run; see [Device.Wait].
	Launch(ctx context.Context, call Call) error
	// Time runs the calls back to back, repeats times over, and returns how long each pass took on the device.
	Time(ctx context.Context, calls []Call, repeats int) ([]time.Duration, error)
	Close() error
}

// Call is one invocation of a function.
type Call struct {
	Function  *Function
	Buffers   []Pointer // arguments, then results
	Workspace Pointer
	Stream    Stream
	// Prepared says that an earlier call with the same constant arguments used
	// this workspace, so the launches marked Setup are left out.
	Prepared bool
}

// Address returns where arg points in this call.
func (c Call) Address(arg KernelArg) Pointer {
	if arg.Buffer == InWorkspace {
		return c.Workspace + Pointer(arg.Offset)
	}
	return c.Buffers[arg.Buffer] + Pointer(arg.Offset)
}
