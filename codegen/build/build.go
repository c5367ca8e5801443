// Package build takes a module of any stage down to a later one, to code, and
// onto a device. Its functions leave the module that they are given alone, so
// several may work on one module at once.
package build

import (
	"cmp"
	"context"
	"fmt"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/interp"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/gpu"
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
	// InterpretLinalg has the interpreter run the module's lowering to linalg. The module
	// itself is what a verifier takes for the reference, so verifying that would prove nothing.
	InterpretLinalg bool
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

// check stands before all work on m, which may have been built by hand.
func check(ctx context.Context, m ir.Module) error {
	if m.Op == nil {
		return errNoModule
	}
	return cmp.Or(ctx.Err(), ir.Verify(m.Op))
}

func run(ctx context.Context, m ir.Module, pipeline ...passes.Pass) (ir.Module, error) {
	if err := check(ctx, m); err != nil {
		return ir.Module{}, err
	}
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
		built, _ := target.Lookup(togpu.ArchOf(m)) // the back end reports one that is unknown
		if asked, err := target.Lookup(o.Arch); err == nil && built.Name != "" && built.Name != asked.Name {
			return ir.Module{}, m.Errorf("holds kernels for %s, which cannot be compiled for %s", built.Name, asked.Name)
		}
		return run(ctx, m)
	}
	if o.Function != "" || len(o.Constants) > 0 {
		entry, err := Entry(m, o.Function)
		if err != nil {
			return ir.Module{}, err
		}
		for _, i := range o.Constants {
			if n := entry.Body().NumArgs(); i < 0 || i >= n {
				return ir.Module{}, fmt.Errorf("argument %d is declared constant, but @%s has %d arguments", i, entry.SymbolName(), n)
			}
		}
	}
	return run(ctx, m, tolinalg.Pass{}, o.pass())
}

// HasKernels reports whether m is at the gpu stage already.
func HasKernels(m ir.Module) bool { return m.Op != nil && m.Attr(gpu.ContainerAttr) != nil }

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
		return interpreted(ctx, m, o)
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

// interpreted returns the program that the interpreter runs. The functions' tensors are those of m.
func interpreted(ctx context.Context, m ir.Module, o Options) (*runtime.Program, error) {
	if HasKernels(m) {
		return nil, m.Errorf("holds kernels, which the interpreter does not run; use the device that they were built for, or sim")
	}
	if err := check(ctx, m); err != nil {
		return nil, err
	}
	stage := m
	if o.InterpretLinalg {
		var err error
		if stage, err = Linalg(ctx, m); err != nil {
			return nil, err
		}
	}
	program := &runtime.Program{Arch: Interpreter, Code: []byte(asm.String(stage.Op))}
	entries := functions(m)
	if o.Function != "" {
		entry, err := Entry(m, o.Function)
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
