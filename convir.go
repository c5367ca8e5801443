// Package convir compiles convolutions, and the tensor programs around them,
// for AMD and NVIDIA GPUs and for the host, and runs them.
//
// This package is the short way: [Parse] or build a module, [Open] a device,
// [Load] a function, and run it. [Lower] and [Compile] stop on the way. The
// layers beneath are packages of their own: ir, dialects, passes, lower and codegen.
//
// Nothing here has global state, and all of it is safe for concurrent use.
package convir

import (
	"cmp"
	"context"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

type (
	// Options say what to compile, and for what.
	Options = build.Options
	// Kernel is a compiled function on a device. Run calls it on host arrays,
	// and Launch on the caller's own device pointers and stream.
	Kernel = build.Kernel
	// Array is a tensor in host memory.
	Array = array.Array
)

// Parse reads and verifies MLIR text. The error prints as file:line:col with a caret, and is an *ir.Diagnostic.
func Parse(name string, text []byte) (ir.Module, error) {
	return asm.Parse(name, text, asm.Options{Dialects: dialects.All()})
}

// Lower returns m at the gpu stage, from which codegen.WriteLLVM prints LLVM IR. It leaves m alone.
func Lower(ctx context.Context, m ir.Module, options Options) (ir.Module, error) {
	return build.Kernels(ctx, m, options)
}

// Compile returns m's code and launch plan. It needs LLVM, but no device.
func Compile(ctx context.Context, m ir.Module, options Options) (*runtime.Program, error) {
	return build.Program(ctx, m, options)
}

// Open returns a device: hip[:N], cuda[:N], cpu, sim:ARCH or interp. The empty name
// means the first of hip, cuda, cpu and interp that works and can be compiled for.
func Open(ctx context.Context, name string) (runtime.Device, error) {
	device, err := devices.Options{Accept: func(info runtime.Info) error { return cmp.Or(ctx.Err(), build.Ready(ctx, info)) }}.Open(name)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return device, nil
}

// Load compiles a function of m for the device, which decides the options' Arch, and loads it.
func Load(ctx context.Context, device runtime.Device, m ir.Module, options Options) (*Kernel, error) {
	suited := build.For(device.Info())
	options.Arch, options.Units, options.CodeObjectVersion = suited.Arch, suited.Units, suited.CodeObjectVersion
	return build.Load(ctx, device, m, options)
}
