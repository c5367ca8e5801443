package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/bundle"
	"github.com/convir/convir/codegen/report"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/tools/internal/cmdline"
)

func compile(ctx context.Context, c *console, args []string) error {
	all := c.flags("[PROBLEM] --arch ARCH [--emit STAGE] [-o OUT]",
		"conv.mlir --arch gfx942 --emit asm", "conv.mlir --arch gfx1100 --report", "conv.mlir --arch sm_90 --emit bundle -o conv.bundle")
	var (
		flags    = all.section("Output")
		problems problemFlags
		plans    planFlags
		options  build.Options
		arch     = flags.String("arch", "", "the `target`, such as gfx942, sm_90 or host (default: the module's arch attribute)")
		emit     = choice(flags, "emit", "the `stage` to write: %s", "llvm", "linalg", "gpu", "asm", "object", "launch", "bundle")
		reported = flags.Bool("report", false, "describe the AMD kernels: plan, registers, LDS, occupancy and main loop; code is then written only with -o")
		output   = flags.String("o", "", "the output `file` (default: standard output)")
	)
	count(flags, &options.CodeObjectVersion, "code-object-version", "the AMDGPU code object `version`: 4, 5 or 6 (default 5)")
	count(all.section("Plans"), &options.Units, "num_cu", "the `number` of compute units to plan for (default: a typical part's)")
	plans.define(all)
	if err := problems.parse(c, all, args); err != nil {
		return err
	}
	if _, err := target.Lookup(*arch); err != nil && *arch != "" {
		return cmdline.Usagef("%v", err)
	}
	inputs, err := problems.read(c)
	if err != nil {
		return err
	}
	if len(inputs) > 1 {
		return fmt.Errorf("the input holds %d problems, and compile takes one; pick it with --only", len(inputs))
	}
	if in := inputs[0]; in.Program == nil && in.line == nil {
		if _, err := build.Entry(in.Module, in.Function); err != nil && (in.Function != "" || errors.Is(err, build.ErrNoFunction)) {
			return err
		}
	}
	options.Arch, options.Function = *arch, problems.function
	if *emit != "linalg" || *reported {
		if options.Arch, err = archOf(inputs[0], *arch); err != nil {
			return err
		}
	}
	if _, _, err := plans.apply(c, &options); err != nil {
		return err
	}
	chosen, err := problems.forArch(inputs, options.Arch)
	if err != nil {
		return err
	}
	if *reported {
		program, err := programOf(ctx, chosen[0], options)
		if err == nil {
			err = c.printReport(ctx, program, nil)
		}
		if err != nil || *output == "" {
			return err
		}
	}
	return cmdline.WriteOutput(*output, c.stdout, func(w io.Writer) error { return emitStage(ctx, w, *emit, chosen[0], options) })
}

// archOf returns the name of the target that was asked for, or else of the one that the input names.
func archOf(in input, asked string) (string, error) {
	switch {
	case asked != "":
	case in.Program != nil:
		asked = in.Program.Arch
	case in.Module.Op != nil:
		asked = togpu.ArchOf(in.Module)
	}
	if asked == "" {
		return "", cmdline.Usagef("the input names no target, so --arch is needed: gfx942, sm_90 or host, for example")
	}
	chip, err := target.Lookup(asked)
	return chip.Name, err
}

func emitStage(ctx context.Context, w io.Writer, stage string, p tune.Problem, options build.Options) error {
	if stage == "object" || stage == "launch" || stage == "bundle" {
		return emitProgram(ctx, w, stage, p, options)
	}
	if p.Module.Op == nil {
		return errors.New("the bundle holds no source, so it gives only its object and its launch plan")
	}
	var (
		m   ir.Module
		err error
	)
	if stage == "linalg" {
		m, err = build.Linalg(ctx, p.Module)
	} else {
		m, err = build.Kernels(ctx, p.Module, options)
	}
	switch backEnd := (codegen.Options{CodeObjectVersion: options.CodeObjectVersion}); {
	case err != nil:
		return err
	case stage == "llvm":
		return codegen.WriteLLVM(w, m, backEnd)
	case stage == "asm":
		return codegen.WriteAssembly(ctx, w, m, backEnd)
	}
	return asm.Print(w, m.Op, asm.PrintOptions{AssumeVerified: true})
}

// programOf compiles the problem, unless it is a bundle for that very target.
func programOf(ctx context.Context, p tune.Problem, options build.Options) (*runtime.Program, error) {
	switch {
	case p.Program != nil && p.Program.Arch == options.Arch:
		return p.Program, nil
	case p.Module.Op == nil:
		return nil, p.Program.WrongArch(options.Arch)
	}
	return build.Program(ctx, p.Module, options)
}

// printReport describes a program's kernels. If they have run on a device, that adds what it counted.
func (c *console) printReport(ctx context.Context, program *runtime.Program, device runtime.Device) error {
	r, err := report.New(ctx, program)
	if err != nil {
		return err
	}
	if device != nil {
		r.AddCounts(device)
	}
	c.printf("%v", r)
	return nil
}

func emitProgram(ctx context.Context, w io.Writer, stage string, p tune.Problem, options build.Options) (err error) {
	if p.Program, err = programOf(ctx, p, options); err != nil {
		return err
	}
	data := p.Program.Code
	switch stage {
	case "launch":
		data, err = bundle.Plan(p.Program)
	case "bundle":
		b := bundle.Bundle{Program: p.Program}
		if p.Verifiable() {
			b.Source = []byte(asm.String(p.Module.Op))
		}
		data, err = b.Encode()
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
