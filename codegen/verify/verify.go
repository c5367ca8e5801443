// Package verify checks a compiled function against the float64 interpreter.
//
// Each element has its own tolerance, which follows from the types, lengths and
// magnitudes that went into it: another order of summation passes, and a wrong
// element fails. docs/numerics.md gives the rules.
package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

// Checker judges any number of compilations of one function, on one set of arguments.
type Checker struct {
	Thresholds Thresholds

	reference *reference
	// onSigns is a second reference for a function with long sums, on arguments that leave no room for rounding.
	onSigns *reference
	// plain is nil if the reference covers every element.
	plain *build.Kernel
}

// NewChecker prepares to check the function of m that options name, whose signature fn gives, on device.
// m is in the migraphx dialect or linalg on tensors. Close the checker when done.
func NewChecker(ctx context.Context, device runtime.Device, m ir.Module, options build.Options, fn *runtime.Function, args []array.Array) (*Checker, error) {
	reference, err := newReference(ctx, m, fn, args)
	if err != nil {
		return nil, err
	}
	c := &Checker{reference: reference}
	if reference.longSums {
		signs, err := signsOf(args)
		if err == nil {
			c.onSigns, err = newReference(ctx, m, fn, signs)
		}
		if err != nil {
			return nil, err
		}
	}
	if !reference.whole() && device.Info().Arch != build.Interpreter && options.PerfConfig != build.Plain {
		options.Function, options.PerfConfig, options.Constants = fn.Name, build.Plain, nil
		// A bundle may be run where there is no LLVM. The sample must do there, and the report says so.
		if c.plain, err = build.Load(ctx, device, m, options); err != nil && !errors.Is(err, codegen.ErrNoLLVM) {
			return nil, fmt.Errorf("building the plain kernel to verify against: %w", err)
		}
	}
	return c, nil
}

// Check runs the kernel in poisoned memory, which holds the checker's arguments, and judges its results.
// The error is for a failure to run; see [Report.Err] for a failure to pass.
func (c *Checker) Check(ctx context.Context, kernel *build.Kernel, memory *array.Resident) ([]array.Array, Report, error) {
	results, report, err := c.check(ctx, c.reference, kernel, memory)
	if err != nil || c.onSigns == nil || c.Thresholds != (Thresholds{}) || report.Err() != nil {
		return results, report, err
	}
	if memory, err = array.Upload(memory.Device, kernel.Function, c.onSigns.args); err != nil {
		return nil, nil, err
	}
	_, again, err := c.check(ctx, c.onSigns, kernel, memory)
	for i, result := range again {
		if result.OnSigns = true; !result.OK() {
			report[i] = result
		}
	}
	return results, report, errors.Join(err, memory.Free())
}

func (c *Checker) check(ctx context.Context, r *reference, kernel *build.Kernel, memory *array.Resident) ([]array.Array, Report, error) {
	plainResults, err := c.secondOpinion(ctx, r, kernel, memory)
	if err != nil {
		return nil, nil, fmt.Errorf("running the plain kernel to verify against: %w", err)
	}
	runs, err := r.runAll(ctx, kernel, memory)
	if err != nil {
		return nil, nil, err
	}
	report := make(Report, len(runs[0]))
	for i := range report {
		var plain *array.Array
		if plainResults != nil {
			plain = &plainResults[i]
		}
		report[i] = r.results[i].judge(ctx, column(runs, i), plain, c.Thresholds)
	}
	return runs[0], report, ctx.Err()
}

// Close releases the plain kernel.
func (c *Checker) Close() error {
	if c.plain == nil {
		return nil
	}
	return c.plain.Close()
}

// secondOpinion returns the plain kernel's results, or nil if there is none or the kernel under test is that very one.
func (c *Checker) secondOpinion(ctx context.Context, r *reference, kernel *build.Kernel, memory *array.Resident) (_ []array.Array, err error) {
	if c.plain == nil || kernel.Program != nil && bytes.Equal(kernel.Program.Code, c.plain.Program.Code) {
		return nil, nil
	}
	if r.plain == nil {
		r.plain, err = run(ctx, c.plain, memory, poison(0))
	}
	return r.plain, err
}

// runAll returns the results of one run, or of two if the first left anything that looks like poison.
func (r *reference) runAll(ctx context.Context, kernel *build.Kernel, memory *array.Resident) ([][]array.Array, error) {
	first, err := run(ctx, kernel, memory, poison(0))
	if err != nil {
		return nil, err
	}
	for i, result := range first {
		if count, _ := poisoned([]array.Array{result}, 0, r.results[i].isGap); count > 0 {
			second, err := run(ctx, kernel, memory, poison(1))
			return [][]array.Array{first, second}, err
		}
	}
	return [][]array.Array{first}, nil
}

func run(ctx context.Context, kernel *build.Kernel, memory *array.Resident, poison byte) ([]array.Array, error) {
	call, err := memory.Call(kernel.Function)
	if err != nil {
		return nil, err
	}
	if size := kernel.Function.Workspace; size > 0 {
		if err := memory.Device.Fill(call.Workspace, poison, size); err != nil {
			return nil, err
		}
	}
	// With setup launches, it is the calls after the first that count.
	if kernel.HasSetup() {
		if err := kernel.Launch(ctx, call); err != nil {
			return nil, err
		}
		call.Prepared = true
	}
	if err := memory.FillResults(poison); err != nil {
		return nil, err
	}
	if err := kernel.Launch(ctx, call); err != nil {
		return nil, err
	}
	return memory.Download()
}

func column(runs [][]array.Array, i int) []array.Array {
	results := make([]array.Array, len(runs))
	for run := range runs {
		results[run] = runs[run][i]
	}
	return results
}

// Once checks one kernel, built from m under options, on args.
func Once(ctx context.Context, kernel *build.Kernel, m ir.Module, options build.Options, args []array.Array, t Thresholds) (results []array.Array, report Report, err error) {
	memory, err := array.Upload(kernel.Device, kernel.Function, args)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, memory.Free()) }()
	checker, err := NewChecker(ctx, kernel.Device, m, options, kernel.Function, args)
	if err != nil {
		return nil, nil, err
	}
	defer checker.Close()
	checker.Thresholds = t
	return checker.Check(ctx, kernel, memory)
}
