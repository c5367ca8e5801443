package opt

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

// config is what a command line asks for.
type config struct {
	known []passes.Pass
	// answer, if set, prints help or the like, and there is nothing else to do.
	answer func(io.Writer)

	input, output string
	parse         asm.Options
	print         asm.PrintOptions
	pipeline      passes.Pipeline
	before, after selection

	split, verifyDiagnostics, onlyExpected         bool
	verifyEach, verifyRoundTrip                    bool
	onlyChanged, moduleScope, timing, dumpPipeline bool
}

// selection is the passes around which IR is dumped.
type selection struct {
	all   bool
	names []string
}

func (s *selection) has(pass passes.Pass) bool {
	return s.all || slices.Contains(s.names, pass.Info().Name)
}

func (t Tool) configure(args []string) (*config, error) {
	c := &config{known: append(passes.Standard(t.Dialects), t.Passes...), parse: asm.Options{Dialects: t.Dialects}}
	flags := flag.NewFlagSet(t.Name, flag.ContinueOnError)
	c.addFlags(flags)
	t.addQuestions(flags, c)
	var pipelines []string
	flags.Func("pass-pipeline", "run this `pipeline`, such as 'builtin.module(func.func(cse),canonicalize)'", func(text string) error {
		pipelines = append(pipelines, text)
		return nil
	})
	if err := c.addPasses(flags); err != nil {
		return nil, err
	}

	files, err := cmdline.Parse(flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		c.answer = func(w io.Writer) { t.printHelp(w, flags, c.known) }
	case err != nil:
		return nil, err
	case len(files) > 1:
		return nil, cmdline.Usagef("there can be one input file, not '%s'", strings.Join(files, "' and '"))
	case len(pipelines) > 1, len(pipelines) == 1 && len(c.pipeline) > 0:
		return nil, cmdline.Usagef("--pass-pipeline cannot be used with a pass's own flag, or twice")
	case len(pipelines) == 1:
		if c.pipeline, err = passes.ParsePipeline(pipelines[0], c.known); err != nil {
			return nil, cmdline.Usagef("%v", err)
		}
	}
	if len(files) == 1 {
		c.input = files[0]
	}
	return c, nil
}

func (c *config) addFlags(flags *flag.FlagSet) {
	flags.StringVar(&c.output, "o", "", "write to this `file`, and only if all went well")
	flags.BoolVar(&c.parse.AllowUnregistered, "allow-unregistered-dialect", false, "accept ops, types and attributes of unknown dialects")
	flags.BoolVar(&c.split, "split-input-file", false, "treat each part between lines of '"+asm.SplitMarker+"' as a file")
	flags.BoolFunc("verify-diagnostics", "check diagnostics against expected-* comments; =only-expected lets others pass", func(mode string) error {
		if !slices.Contains([]string{"true", "all", "only-expected"}, mode) {
			return errors.New("must be 'all' or 'only-expected'")
		}
		c.verifyDiagnostics, c.onlyExpected = true, mode == "only-expected"
		return nil
	})
	flags.BoolVar(&c.verifyEach, "verify-each", true, "verify the IR after each pass")
	flags.BoolVar(&c.verifyRoundTrip, "verify-roundtrip", false, "check that the result reads back the same from both forms")
	flags.BoolVar(&c.dumpPipeline, "dump-pass-pipeline", false, "print the pipeline before it runs")
	flags.BoolVar(&c.print.Generic, "mlir-print-op-generic", false, "print every op in generic form")
	flags.BoolVar(&c.print.DebugInfo, "mlir-print-debuginfo", false, "print locations")
	flags.BoolVar(&c.print.NoAliases, "mlir-print-local-scope", false, "print maps and locations in place, without aliases")
	flags.BoolVar(&c.onlyChanged, "mlir-print-ir-after-change", false, "dump the IR after a pass only if it changed")
	flags.BoolVar(&c.moduleScope, "mlir-print-ir-module-scope", false, "dump the whole module, even around a nested pass")
	flags.BoolVar(&c.timing, "mlir-timing", false, "report the time that each step took")
	flags.Bool("mlir-disable-threading", false, "do nothing: passes run on one thread")
	for when, s := range map[string]*selection{"before": &c.before, "after": &c.after} {
		flags.BoolVar(&s.all, "mlir-print-ir-"+when+"-all", false, "dump the IR "+when+" each pass")
		flags.Func("mlir-print-ir-"+when, "dump the IR "+when+" these `passes`, with commas between", func(list string) error {
			for name := range strings.SplitSeq(list, ",") {
				if _, err := passes.Find(c.known, name); err != nil {
					return err
				}
				s.names = append(s.names, name)
			}
			return nil
		})
	}
}

// addPasses gives each pass a flag, without a usage text since the help lists passes apart.
func (c *config) addPasses(flags *flag.FlagSet) error {
	for _, pass := range c.known {
		name := pass.Info().Name
		if flags.Lookup(name) != nil {
			return fmt.Errorf("two of this tool's passes or flags are named '%s'", name)
		}
		flags.BoolFunc(name, "", func(options string) error {
			if options == "true" { // what a flag without a value is set to
				options = ""
			}
			configured, err := passes.Configure(pass, options)
			c.pipeline = append(c.pipeline, configured)
			return err
		})
	}
	return nil
}
