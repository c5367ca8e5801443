package runtime

import "github.com/convir/convir/ir"

// Program is compiled code with the plan for launching it.
type Program struct {
	// Arch is the target's name, or "interp".
	Arch string
	// Code is an AMDGPU code object, PTX, a host shared library, or IR text for the interpreter.
	Code      []byte
	Functions []Function
}

// Function is one entry point: a sequence of launches over buffers that the caller provides.
type Function struct {
	Name          string
	Args, Results []Tensor
	// Workspace is the bytes of scratch memory that a call needs. Its contents on entry do not matter.
	Workspace int
	Launches  []Launch
}

// Tensor says how an argument or result lies in its buffer.
type Tensor struct {
	Elem    ir.Type // keeps the source's signedness
	Shape   []int   // in logical order
	Strides []int   // in elements
	Len     int     // elements in the buffer, gaps included
}

// Bytes returns the size of the tensor's buffer.
func (t Tensor) Bytes() int { return t.Len * ir.Bytes(t.Elem) }

// Launch is one run of one kernel.
type Launch struct {
	Kernel      string
	Grid, Block [3]int
	// Shared is the bytes of shared memory that the launch must ask for; on the host, scratch bytes for each thread.
	Shared int
	Args   []KernelArg
	// Plan is the perf_config that the kernel was built from.
	Plan string
	// Overlaps marks a kernel that itself waits for the one before it, so it may be started early.
	Overlaps bool
	// Setup marks a launch that reads only arguments declared constant, so
	// what it leaves in the workspace holds for every later call.
	Setup bool
}

// InWorkspace is the [KernelArg.Buffer] of the workspace.
const InWorkspace = -1

// KernelArg is a pointer into one of a call's buffers, or a tensor map over it.
type KernelArg struct {
	Buffer int // counts through the function's arguments, then its results; or InWorkspace
	Offset int // in bytes
	Map    *TensorMap
}

// TensorMap describes an array to Hopper's tensor memory accelerator. Lists run from the fastest dimension.
type TensorMap struct {
	ElemBytes int
	Dims      []int
	Strides   []int // in bytes, for all dimensions but the first
	Steps     []int // traversal stride of each dimension
	Swizzle   int   // 0, 32, 64 or 128 bytes
	// Box is the tile's size in each dimension; for an im2col map, channels and then pixels.
	Box []int
	// Lower and Upper are the corners of an im2col map, one entry for each spatial dimension. A tiled map has none.
	Lower, Upper []int
}
