package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
)

// runner is the state of one `convir run`.
type runner struct {
	*console
	checkFlags
	inputs, outputs *[]string
	verify, report  bool

	device  runtime.Device
	options build.Options
}

func run(ctx context.Context, c *console, args []string) error {
	var (
		r        = runner{console: c}
		problems problemFlags
		plans    planFlags
		device   deviceFlags
	)
	all := c.flags("[PROBLEM]... [--device D] [--input X.npy]... [--output Y.npy]... [--verify]",
		"conv.mlir --verify", "conv.mlir --input image.npy --input filter.npy --output y.npy", "conv.mlir --device sim:gfx942 --report")
	device.define(all)
	flags := all.section("Data")
	r.inputs = repeated(flags, "input", "a .npy `file` for each argument, in order (default: seeded random values)")
	r.outputs = repeated(flags, "output", "a .npy `file` for each result, in order (default: print the first elements)")
	flags.BoolVar(&r.report, "report", false, "describe the AMD kernels; on sim, with the bytes that they moved and their bank conflicts")
	all.section("Verification").BoolVar(&r.verify, "verify", false, "compare the results with the float64 interpreter, and print [1 1 1] for each that is right")
	r.define(all)
	plans.define(all)
	ignoreRunnerFlags(all.FlagSet)
	if err := problems.parse(c, all, args); err != nil {
		return err
	}
	r.verify = r.verify || r.thresholds != verify.Thresholds{}
	inputs, err := problems.read(c)
	if err != nil {
		return err
	}
	if hasHarness(inputs[0]) {
		return r.runHarness(ctx, inputs, device, plans)
	}
	if len(inputs) > 1 && len(*r.inputs)+len(*r.outputs) > 0 {
		return cmdline.Usagef("--input and --output need one problem, but there are %d; pick one with --only", len(inputs))
	}
	if r.device, err = device.open(ctx, c, inputs); err != nil {
		return err
	}
	defer r.device.Close()
	r.options = build.For(r.device.Info())
	if _, _, err := plans.apply(c, &r.options); err != nil {
		return err
	}
	chosen, err := problems.forArch(inputs, r.options.Arch)
	if err != nil {
		return err
	}
	failed := failures{console: c, of: len(chosen)}
	for _, p := range chosen {
		label := ""
		if len(chosen) > 1 {
			label = p.Name + ": "
		}
		if err := errors.Join(failed.note(p.Name, r.run(ctx, p, label)), ctx.Err()); err != nil {
			return err
		}
	}
	return failed.verdict()
}

func (r *runner) run(ctx context.Context, p tune.Problem, label string) error {
	if r.verify && !p.Verifiable() {
		return errors.New("compiled kernels have no reference to be verified against; verify the module that they came from")
	}
	options := r.options
	options.Function, options.InterpretLinalg = p.Function, r.verify
	kernel, err := r.load(ctx, p, options)
	if err != nil {
		return err
	}
	defer kernel.Close()
	fn := kernel.Function
	if n := len(*r.outputs); n > 0 && n != len(fn.Results) {
		return fmt.Errorf("@%s has %d results, but %d --output files were named", fn.Name, len(fn.Results), n)
	}
	if err := build.CheckMemory(r.device.Info(), fn); err != nil {
		return err
	}
	args, err := r.arguments(p.Module, fn)
	if err != nil {
		return err
	}
	var (
		results  []array.Array
		verdicts verify.Report
	)
	if r.verify {
		results, verdicts, err = verify.Once(ctx, kernel, p.Module, options, args, r.thresholds)
	} else {
		results, err = kernel.Run(ctx, args...)
	}
	if err != nil {
		return err
	}
	for i, result := range results {
		if len(*r.outputs) > 0 {
			if err := cmdline.WriteOutput((*r.outputs)[i], r.stdout, result.WriteNPY); err != nil {
				return err
			}
		}
		if r.verify {
			r.printf("%s%v\n", label, verdicts[i])
		} else if len(*r.outputs) == 0 {
			r.printf("%s%s\n", label, summary(result))
		}
		if r.verify && verdicts[i].OK() && verdicts[i].Compared < verdicts[i].Elements {
			r.notef("%s%s", label, verdicts[i].Coverage())
		}
	}
	if r.report {
		err = r.printReport(ctx, kernel.Program, r.device)
	}
	return errors.Join(verdicts.Err(), err)
}

func (r *runner) load(ctx context.Context, p tune.Problem, options build.Options) (*build.Kernel, error) {
	if p.Program != nil {
		return build.LoadProgram(r.device, p.Program, p.Function)
	}
	return build.Load(ctx, r.device, p.Module, options)
}

func (r *runner) arguments(m ir.Module, fn *runtime.Function) ([]array.Array, error) {
	paths := *r.inputs
	if len(paths) == 0 {
		return verify.RandomArgs(m, fn, r.seed)
	}
	if len(paths) != len(fn.Args) {
		return nil, fmt.Errorf("@%s takes %d arguments, but %d --input files were named", fn.Name, len(fn.Args), len(paths))
	}
	args := make([]array.Array, len(paths))
	for i, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if args[i], err = array.ReadNPY(file, fn.Args[i]); err != nil {
			return nil, fmt.Errorf("%s, for argument %d of @%s: %w", path, i, fn.Name, err)
		}
	}
	return args, nil
}

// summary shows a result's type and its first elements.
func summary(a array.Array) string {
	const shown = 8
	s := ir.Tensor(a.Elem, a.Shape...).String() + ":"
	for i := range min(a.Count(), shown) {
		if ir.IsFloat(a.Elem) {
			s += fmt.Sprintf(" %.6g", a.At(i).Float())
		} else {
			s += fmt.Sprintf(" %.0f", a.At(i).Number(a.Elem))
		}
	}
	if a.Count() > shown {
		s += " ..."
	}
	return s
}
