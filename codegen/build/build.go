// Package build takes a module of any stage down to a later one, to code, and
// onto a device. Its functions leave the module that they are given alone, so
// several may work on one module at once.
package build

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/interp"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/passes"
)

// Interpreter is the Arch of programs for the interp device.
const Interpreter = interp.Arch

// Plain is the PerfConfig of the plain kernel: a thread an element, and no matrix instructions.
const Plain = "plain"

// Options say what to compile, and for what.
type Options struct {
	// Arch is a target's name, "host" or Interpreter. Empty means the module's own arch attribute.
	Arch string
	// Units is the number of compute units, multiprocessors or threads; 0 for the target's.
	Units int
	// CodeObjectVersion is for AMD targets; 0 for the default.
	CodeObjectVersion int
	// Function is the only function to compile; empty for all.
	Function string
	// PerfConfig forces a plan on every contraction.
	PerfConfig string
	// Constants are the arguments that never change between calls, and so may be repacked once.
	Constants []int
	// Plans returns the tuned plan for a problem's key, or "". It may be nil.
	Plans func(key string) string
}

// For returns the options that suit a device.
func For(device runtime.Info) Options {
	return Options{Arch: device.Arch, Units: device.Units, CodeObjectVersion: device.CodeObjectVersion}
}

// Ready returns nil if programs can be compiled for the device on this machine.
func Ready(ctx context.Context, device runtime.Info) error {
	if device.Arch == Interpreter {
		return nil
	}
	t, err := target.Lookup(device.Arch)
	if err != nil {
		return err
	}
	_, err = codegen.FindLLVM(ctx, t, codegen.Options{})
	return err
}

func (o Options) pass() togpu.Pass {
	return togpu.Pass{Arch: o.Arch, Units: o.Units, PerfConfig: o.PerfConfig, Constants: o.Constants, Function: o.Function, Plans: o.Plans}
}

func run(ctx context.Context, m ir.Module, pipeline ...passes.Pass) (ir.Module, error) {
	m = ir.Module{Op: m.Clone(nil)}
	for _, pass := range pipeline {
		if err := pass.Run(ctx, m.Op); err != nil {
			return ir.Module{}, err
		}
	}
	return m, ir.Verify(m.Op)
}

// Linalg returns m with its migraphx ops lowered to linalg on tensors.
func Linalg(ctx context.Context, m ir.Module) (ir.Module, error) { return run(ctx, m, tolinalg.Pass{}) }

// Kernels returns m at the gpu stage: kernels, and functions that launch them.
func Kernels(ctx context.Context, m ir.Module, o Options) (ir.Module, error) {
	if HasKernels(m) {
		return run(ctx, m)
	}
	return run(ctx, m, tolinalg.Pass{}, o.pass())
}

// HasKernels reports whether m is at the gpu stage already.
func HasKernels(m ir.Module) bool { return m.Attr("gpu.container_module") != nil }

// Problem is a contraction, and the plans that could serve it.
type Problem = togpu.Problem

// Problems returns the contractions that compiling m would plan.
func Problems(ctx context.Context, m ir.Module, o Options) ([]Problem, error) {
	linalg, err := Linalg(ctx, m)
	if err != nil || HasKernels(m) {
		return nil, err
	}
	return o.pass().Problems(linalg)
}

// Program compiles m. The functions' tensors have the shapes and strides of m's own types.
func Program(ctx context.Context, m ir.Module, o Options) (*runtime.Program, error) {
	if o.Arch == Interpreter {
		return Interpreted(m, m, o.Function)
	}
	kernels, err := Kernels(ctx, m, o)
	if err != nil {
		return nil, err
	}
	program, err := codegen.Compile(ctx, kernels, codegen.Options{CodeObjectVersion: o.CodeObjectVersion})
	if err != nil || HasKernels(m) {
		return program, err
	}
	for i := range program.Functions {
		compiled := &program.Functions[i]
		source, err := Entry(m, compiled.Name)
		if err != nil {
			return nil, err
		}
		if compiled.Args, compiled.Results, err = signature(source); err != nil {
			return nil, err
		}
	}
	return program, nil
}

// Interpreted returns the program in which the interpreter runs stage, which is m or a lowering of it.
// The functions' tensors are those of m. An empty function means all.
func Interpreted(m, stage ir.Module, function string) (*runtime.Program, error) {
	if HasKernels(stage) {
		return nil, stage.Errorf("holds kernels, which the interpreter does not run; use the device that they were built for, or sim")
	}
	program := &runtime.Program{Arch: Interpreter, Code: []byte(asm.String(stage.Op))}
	entries := functions(m)
	if function != "" {
		entry, err := Entry(m, function)
		if err != nil {
			return nil, err
		}
		entries = []fn.Func{entry}
	}
	for _, f := range entries {
		args, results, err := signature(f)
		if err != nil {
			return nil, err
		}
		program.Functions = append(program.Functions, runtime.Function{Name: f.SymbolName(), Args: args, Results: results})
	}
	return program, nil
}

// Kernel is one compiled function, loaded on a device.
type Kernel struct {
	runtime.Module
	Device   runtime.Device
	Function *runtime.Function
}

// Load compiles a function of m and loads it. The options must suit the device; see [For] and [Entry].
func Load(ctx context.Context, device runtime.Device, m ir.Module, o Options) (*Kernel, error) {
	entry, err := Entry(m, o.Function)
	if err != nil {
		return nil, err
	}
	o.Function = entry.SymbolName()
	if i := slices.IndexFunc(o.Constants, func(i int) bool { return i < 0 || i >= entry.Body().NumArgs() }); i >= 0 {
		return nil, fmt.Errorf("argument %d is declared constant, but @%s has %d arguments", o.Constants[i], o.Function, entry.Body().NumArgs())
	}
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
	return &Kernel{module, device, fn}, nil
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
		return nil, err
	}
	return memory.Download()
}
