package rocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

const driverUsage = `Usage: convir driver [FILE] [FLAGS]

Lowers a module by rocmlir-driver's pipelines. The kernel pipeline acts on the
nested kernel modules, or on the whole module if it has none. A list is a set:
its stages run in a fixed order.`

// The stages that each list may name. The host's from partition on have nothing to do, since convir run launches the kernels.
var (
	kernelStages = []string{"migraphx", "migraphx-linalg", "highlevel", "applicability", "gpu", "rocdl", "binary", "full"}
	hostStages   = []string{"migraphx", "migraphx-linalg", "highlevel", "partition", "xmodel", "mhal", "runner"}
)

// driver is one run of convir driver.
type driver struct {
	filter
	arch         string
	host, kernel stages
	dump         bool
}

// Driver is convir driver, which takes rocmlir-driver's flags.
func Driver(ctx context.Context, args []string, streams Streams) error {
	d := &driver{}
	if err := d.configure(args, streams); err != nil {
		return err
	}
	name, text, err := cmdline.ReadText(d.file, d.In)
	if err != nil {
		return err
	}
	m, err := parseModule(name, text)
	if err != nil {
		return err
	}
	var warned bool
	ctx = passes.WithWarnings(ctx, func(warning *ir.Diagnostic) {
		warned = true
		fmt.Fprintln(d.Err, warning)
	})
	if err := d.lower(ctx, m); err != nil {
		return err
	}
	if warned && d.kernel.any("applicability") {
		return errors.New("the perf_config cannot be used as it stands")
	}
	return d.write(m)
}

func (d *driver) configure(args []string, streams Streams) error {
	flags := d.register("driver", streams)
	kernel := flags.String("kernel-pipeline", "", "a `list` from "+strings.Join(kernelStages, ", "))
	host := flags.String("host-pipeline", "", "a `list` from "+strings.Join(hostStages, ", "))
	complete := flags.Bool("c", false, "--kernel-pipeline=full --host-pipeline=runner")
	arch := flags.String("arch", "", "the `target`; by default the module's own")
	targets := flags.String("targets", "", "one `target`, which overrides --arch")
	level := flags.String("gO", "3", "an optimisation `level` from 0 to 3; kernels are always optimised")
	flags.Bool("verify-passes", true, "")     // always done
	flags.Bool("disable-fast-math", true, "") // there is none
	flags.BoolVar(&d.dump, "dump-pipelines", false, "list the passes on standard error")
	if err := d.parseFlags(driverUsage, args); err != nil {
		return err
	}
	if *complete {
		*kernel, *host = *kernel+",full", *host+",runner"
	}
	d.kernel, d.host, d.arch = split(*kernel), split(*host), cmp.Or(*targets, *arch)
	if strings.Contains(d.arch, ",") {
		return cmdline.Usagef("--targets names several targets, but a module is lowered for one; run the driver once for each")
	}
	if _, err := target.Lookup(d.arch); err != nil && d.arch != "" {
		return cmdline.Usagef("%v", err)
	}
	if d.kernel.any("applicability") && len(d.kernel) > 1 {
		return cmdline.Usagef("applicability must be alone in --kernel-pipeline")
	}
	return cmp.Or(d.kernel.check("kernel-pipeline", kernelStages), d.host.check("host-pipeline", hostStages), oneOf("gO", *level, "0", "1", "2", "3"))
}

func (d *driver) lower(ctx context.Context, m ir.Module) error {
	kernels := kernelModules(m)
	retarget(m, d.arch) // for the commands further down the pipe
	arch := togpu.ArchOf(m)
	for _, k := range kernels {
		k.Detach() // out of the host pipeline's reach
	}
	if err := d.run(ctx, "Host", d.host, m, ""); err != nil {
		return err
	}
	if kernels == nil {
		return d.run(ctx, "Kernel", d.kernel, m, cmp.Or(d.arch, arch))
	}
	for _, k := range kernels {
		if err := d.run(ctx, "Kernel", d.kernel, k, cmp.Or(d.arch, togpu.ArchOf(k), arch)); err != nil {
			return err
		}
		m.Body().Append(k.Op)
	}
	return nil
}

func (d *driver) run(ctx context.Context, side string, s stages, m ir.Module, arch string) error {
	var pipeline passes.Pipeline
	add := func(wanted bool, steps ...passes.Pass) {
		if wanted {
			pipeline = append(pipeline, steps...)
		}
	}
	toCode := s.any("rocdl", "binary", "full")
	toKernels := toCode || s.any("applicability", "gpu")
	switch {
	case !build.HasKernels(m):
		add(toKernels || s.any("migraphx", "migraphx-linalg"), tolinalg.Pass{})
		add(s.any("highlevel"), passes.Canonicalize{Dialects: dialects.All()}, passes.CSE{})
		add(toKernels, togpu.Pass{Arch: arch})
	case toKernels && !sameTarget(arch, togpu.ArchOf(m)):
		return m.Errorf("holds kernels for %s, which cannot be lowered again for %s", togpu.ArchOf(m), arch)
	}
	add(toCode, compile{})
	if d.dump && len(s) > 0 {
		fmt.Fprintf(d.Err, "%s pipeline:\nbuiltin.module(%v)\n", side, pipeline)
	}
	return pipeline.Run(ctx, m.Op)
}

func sameTarget(a, b string) bool {
	first, _ := target.Lookup(a)
	second, _ := target.Lookup(b)
	return first.Name == second.Name
}

// stages is the set that a pipeline flag names.
type stages []string

func split(list string) stages {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func (s stages) any(names ...string) bool {
	return slices.ContainsFunc(s, func(stage string) bool { return slices.Contains(names, stage) })
}

func (s stages) check(flag string, known []string) error {
	for _, stage := range s {
		if err := oneOf(flag, stage, known...); err != nil {
			return err
		}
	}
	return nil
}

// compile takes kernels through LLVM. The module stays as it is, and the code goes to the cache, where convir run finds it.
type compile struct{}

func (compile) Info() passes.Info {
	return passes.Info{Name: "compile-kernels", Summary: "Compile the kernels into the cache"}
}

func (compile) Run(ctx context.Context, op *ir.Op) error {
	_, err := codegen.Compile(ctx, ir.Module{Op: op}, codegen.Options{})
	return err
}
