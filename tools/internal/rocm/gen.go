package rocm

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/tools/internal/cmdline"
)

const genUsage = `Usage: convir gen [FLAGS]                 generate a kernel from rocmlir-gen's flags
       convir gen MIOPENDRIVER-LINE       or from one problem, such as: convfp16 -n 8 -c 32 -F 1
       convir gen FILE [FLAGS]            add a test harness to a module; - is standard input`

// generator is one run of convir gen.
type generator struct {
	filter
	given map[string]bool // the flags that were set
	// sizing are the flags that describe a problem, and so mean nothing beside a file or a line.
	sizing []string
	// generated is nil if a module was read.
	generated problem.Problem

	operation, arch, perfConfig string
	units, chiplets, groups     int
	stock                       bool
	types                       typeFlags
	conv                        convFlags
	matrix                      matrixFlags

	tuningSpace      string
	tuningKey, clone bool
	harness          harnessFlags
}

// Gen is convir gen, which takes rocmlir-gen's flags.
func Gen(ctx context.Context, args []string, streams Streams) error {
	g := &generator{given: map[string]bool{}}
	g.register(g.filter.register("gen", streams))
	args, line := problem.SplitArgs(g.flags, args)
	if err := g.parseFlags(genUsage, args); err != nil {
		return err
	}
	g.flags.Visit(func(f *flag.Flag) { g.given[f.Name] = true })
	if err := g.harness.settle(); err != nil {
		return err
	}
	if g.units < 0 || g.chiplets < 0 {
		return cmdline.Usagef("--num_cu is %d and --num_chiplets is %d, but neither may be negative", g.units, g.chiplets)
	}
	m, err := g.module(line)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(g.sizing, func(name string) bool { return g.given[name] }); i >= 0 && (line != nil || g.file != "") {
		g.warn("-%s is ignored, since the problem comes from a file or a MIOpenDriver line", g.sizing[i])
	}
	if g.tuningKey || g.given["emit-tuning-space"] {
		return g.emitTuning(ctx, m)
	}
	if g.clone {
		if err := addCloneHarness(m, g.harness.function, g.arch); err != nil {
			return err
		}
	}
	if g.harness.wanted {
		if err := g.harness.addTo(m, g.arch); err != nil {
			return err
		}
	}
	return g.write(m)
}

func (g *generator) register(flags *flag.FlagSet) {
	sizing := flag.NewFlagSet("", flag.ContinueOnError)
	sizing.StringVar(&g.operation, "operation", "conv", "the `kernel`: conv, conv_bwd_data, conv_bwd_weight, gemm or attention")
	sizing.IntVar(&g.groups, "groupsize", 1, "the number of groups; for gemm and attention, the batch")
	sizing.BoolVar(&g.stock, "p", false, "take the sizes of a stock problem")
	alias(sizing, "groupsize", "g")
	g.types.register(sizing)
	g.conv.register(sizing)
	g.matrix.register(sizing)
	sizing.VisitAll(func(f *flag.Flag) {
		flags.Var(f.Value, f.Name, f.Usage)
		g.sizing = append(g.sizing, f.Name)
	})

	flags.StringVar(&g.arch, "arch", "", "the `target`, such as gfx942 or sm_90")
	flags.IntVar(&g.units, "num_cu", 0, "the compute units to plan for")
	flags.IntVar(&g.chiplets, "num_chiplets", 0, "recorded on the kernel and in the key; no plan depends on it")
	flags.StringVar(&g.perfConfig, "perf_config", "", "the `plan` that the kernel must follow")
	flags.StringVar(&g.tuningSpace, "emit-tuning-space", "", "print the plans of this `space` and stop: quick, full or exhaustive")
	flags.BoolVar(&g.tuningKey, "emit-tuning-key", false, "print the target, its compute units and chiplets, and the problem, and stop")
	flags.BoolVar(&g.clone, "clone-harness", false, "copy the function into a kernel module, and add a wrapper that calls it")
	for _, name := range steeringFlags {
		flags.BoolFunc(name, "", func(string) error {
			g.warn("-%s is ignored: the target and the plan decide the kernel", name)
			return nil
		})
	}
	g.harness.register(flags)
}

// steeringFlags, as in -mfma=off, steer rocMLIR's choice of kernel and leave the result alone.
var steeringFlags = []string{"mfma", "wmma", "dot", "atomic_add", "atomic_add_f16", "atomic_add_bf16", "atomic_fmax_f32", "disable-split-k-for-tuning"}

func (g *generator) warn(format string, args ...any) {
	fmt.Fprintf(g.Err, "convir gen: warning: "+format+"\n", args...)
}

// require names all the flags of a list that are missing. A stock problem needs none.
func (g *generator) require(names ...string) error {
	missing := slices.DeleteFunc(names, func(name string) bool { return g.given[name] || g.stock })
	if len(missing) == 0 {
		return nil
	}
	return cmdline.Usagef("--operation %s needs -%s; or give -p for a stock problem, or a file", g.operation, strings.Join(missing, ", -"))
}

// module returns the module that the pasted line, the file or the flags describe.
func (g *generator) module(line []string) (ir.Module, error) {
	var chip target.Target
	var err error
	if g.arch != "" {
		if chip, err = target.Lookup(g.arch); err != nil {
			return ir.Module{}, cmdline.Usagef("%v", err)
		}
	}
	switch {
	case line != nil && g.file != "":
		return ir.Module{}, cmdline.Usagef("%q is neither a flag of gen nor part of the MIOpenDriver line", g.file)
	case g.file != "":
		return g.fromFile(chip)
	case line != nil:
		problems, err := problem.ReadWords(line)
		if err != nil {
			return ir.Module{}, err
		}
		return g.fromLine(problems, chip)
	}
	p, err := g.fromFlags(chip)
	if err != nil {
		return ir.Module{}, err
	}
	return g.kernel(p)
}

func (g *generator) fromFile(chip target.Target) (ir.Module, error) {
	name, text, err := cmdline.ReadText(g.file, g.In)
	if err != nil {
		return ir.Module{}, err
	}
	if !problem.IsDriverText(string(text)) {
		return g.fromMLIR(name, text)
	}
	problems, err := problem.ReadLines(&ir.Source{Name: name, Text: string(text)})
	if err != nil {
		return ir.Module{}, err
	}
	return g.fromLine(problems, chip)
}

func (g *generator) fromMLIR(name string, text []byte) (ir.Module, error) {
	m, err := parseModule(name, text)
	if err != nil || g.perfConfig == "" {
		return m, err
	}
	// Ops that have lost the attribute's meaning would drop the plan without a word.
	planned := false
	for op := range m.Walk() {
		if _, ok := ir.As[migraphx.Contraction](op); ok {
			op.SetAttr(migraphx.PerfConfig, ir.StringAttr(g.perfConfig))
			planned = true
		}
	}
	if !planned {
		err = fmt.Errorf("%s has no migraphx convolution or dot to take --perf_config", name)
	}
	return m, err
}

func (g *generator) fromLine(problems []problem.Named, chip target.Target) (ir.Module, error) {
	if len(problems) > 1 {
		return ir.Module{}, problems[1].Loc.Errorf(
			"gen makes one kernel, but there are %d problems; give one line with -F 1, 2 or 4, or use convir run or bench", len(problems))
	}
	c := problems[0].For(chip)
	c.PerfConfig = g.perfConfig
	return g.kernel(c)
}

// convOperations are the values of --operation, by problem.Direction.
var convOperations = []string{"conv", "conv_bwd_data", "conv_bwd_weight"}

func (g *generator) fromFlags(chip target.Target) (problem.Problem, error) {
	types, err := g.types.resolve(chip)
	operation := strings.Replace(g.operation, "conv2d", "conv", 1) // the former spelling
	switch direction := slices.Index(convOperations, operation); {
	case err != nil:
		return nil, err
	case direction >= 0:
		return g.convolution(problem.Direction(direction), types)
	case operation == "gemm":
		return g.gemm(types)
	case operation == "attention":
		return g.attention(types)
	}
	return nil, oneOf("operation", operation, append(slices.Clone(convOperations), "gemm", "attention")...)
}

// kernel builds a problem, with the name and the attributes that rocmlir-gen gives a kernel.
func (g *generator) kernel(p problem.Problem) (ir.Module, error) {
	g.generated = p
	m, err := p.Module(ir.Location{})
	if err != nil {
		return m, err
	}
	f, operation := m.Body().First(), g.operation
	if c, ok := p.(problem.Conv); ok {
		if operation = convOperations[c.Direction]; c.Direction != problem.Forward {
			f.SetAttr(writtenAttr, ir.Int(ir.I64, slices.Index(sides, "output")-int(c.Direction)))
		}
	}
	f.SetAttr(ir.SymbolName, ir.StringAttr("rock_"+operation))
	f.SetAttr(kernelAttr, ir.UnitAttr{})
	if g.arch != "" {
		f.SetAttr(functionArchAttr, ir.StringAttr(g.arch))
		m.SetAttr(archAttr, ir.StringAttr(g.arch))
	}
	for name, n := range map[string]int{"rock.num_cu": g.units, "rock.num_chiplets": g.chiplets} {
		if n != 0 {
			f.SetAttr(name, ir.Int(ir.I64, n))
		}
	}
	return m, nil
}
