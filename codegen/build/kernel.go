package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Kernel is one compiled function, loaded on a device.
type Kernel struct {
	runtime.Module
	Device   runtime.Device
	Program  *runtime.Program
	Function *runtime.Function // one of the program's
}

// Load compiles a function of m and loads it. The options must suit the device; see [For] and [Entry].
func Load(ctx context.Context, device runtime.Device, m ir.Module, o Options) (*Kernel, error) {
	entry, err := Entry(m, o.Function)
	if err != nil {
		return nil, err
	}
	o.Function = entry.SymbolName()
	program, err := Program(ctx, m, o)
	if err != nil {
		return nil, err
	}
	return LoadProgram(device, program, o.Function)
}

// LoadProgram loads a function of a compiled program. See [FunctionOf] for its name.
func LoadProgram(device runtime.Device, program *runtime.Program, function string) (*Kernel, error) {
	fn, err := FunctionOf(program, function)
	if err != nil {
		return nil, err
	}
	module, err := device.Load(program)
	if err != nil {
		return nil, err
	}
	return &Kernel{module, device, program, fn}, nil
}

// CheckMemory refuses a function whose arrays cannot fit, so that no time or memory goes into filling them.
// A device that lives in the host's memory must leave room for the host's own copies.
func CheckMemory(device runtime.Info, fn *runtime.Function) error {
	bytes := float64(fn.Workspace)
	chip, _ := target.Lookup(device.Arch)
	for i := range fn.NumBuffers() {
		if bytes += float64(fn.Buffer(i).Bytes()); device.Arch == Interpreter || chip.Vendor == target.Host {
			bytes += float64(fn.Buffer(i).Bytes())
		}
	}
	if device.Memory > 0 && bytes > float64(device.Memory) {
		return fmt.Errorf("%w: @%s needs %.1f GiB, and %s has %.1f", runtime.ErrOutOfMemory, fn.Name, bytes/(1<<30), device.Name, float64(device.Memory)/(1<<30))
	}
	return nil
}

// HasSetup reports whether the first call does work that later ones may skip; see [runtime.Call.Prepared].
func (k *Kernel) HasSetup() bool {
	return slices.ContainsFunc(k.Function.Launches, func(l runtime.Launch) bool { return l.Setup })
}

// Run calls the function on arrays in host memory, and returns its results.
func (k *Kernel) Run(ctx context.Context, args ...array.Array) (results []array.Array, err error) {
	memory, err := array.Upload(k.Device, k.Function, args)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, memory.Free()) }()
	call, err := memory.Call(k.Function)
	if err != nil {
		return nil, err
	}
	if err := k.Launch(ctx, call); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return memory.Download()
}
