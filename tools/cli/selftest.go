package cli

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/bench"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
)

//go:embed selftest.txt
var selftestLines string

// quickCall is the microseconds within which hardware runs any of the small problems. An emulated GPU does not, and is spared the large ones.
const quickCall = 2000

func selftest(ctx context.Context, c *console, args []string) error {
	flags := flag.NewFlagSet(c.tool, flag.ContinueOnError)
	var chosen deviceFlags
	chosen.define(flags)
	if err := c.parseFlagsOnly(flags, "[--device D]", args); err != nil {
		return err
	}
	device, err := chosen.open(ctx, c, nil)
	if err != nil {
		return err
	}
	defer device.Close()
	small, large, err := selftestProblems(device.Info().Arch)
	if err != nil {
		return err
	}
	s := &timing{console: c, device: device, runner: bench.NewRunner(device), problems: slices.Concat(small, large)}
	c.printf("%s\ndevice: %s\nLLVM: %s\n\n", cmdline.Version("convir"), describe(device.Info()), describeLLVM(ctx))
	out := &sheet{console: c, format: "table"}
	out.begin(s.method(), s.nameWidth())

	failed, slowest := 0, 0.0
	measure := func(problems []bench.Problem) error {
		return bench.Each(ctx, s.runner, problems,
			func(ctx context.Context, trial *bench.Trial) (bench.Measurement, error) { return trial.Measure(ctx) },
			func(p bench.Problem, m bench.Measurement, err error) error {
				if err != nil {
					failed++
					c.printf("%s: FAILED: %v\n", p.Name, err)
				} else {
					slowest = max(slowest, m.Microseconds)
					out.add(m)
				}
				return c.stdout.err
			})
	}
	if err = measure(small); err == nil && s.runner.Meaningful() && !s.runner.OnHost() && slowest < quickCall {
		err = measure(large)
	}
	if err != nil {
		return err
	}
	c.printf("\n%d verified, %d failed\n", len(out.rows), failed)
	if failed > 0 {
		return errors.New("the self-test failed; please report it, with all of the output above")
	}
	return nil
}

// selftestProblems returns the built-in set. A name that ends in "bias-relu" gets that epilogue.
func selftestProblems(arch string) (small, large []bench.Problem, err error) {
	lines, err := problem.ReadLines(&ir.Source{Name: "selftest.txt", Text: selftestLines})
	if err != nil {
		return nil, nil, err
	}
	for _, line := range lines {
		line.BiasReLU = strings.HasSuffix(line.Name, "bias-relu")
		p, err := fromLine(line, arch)
		if err != nil {
			return nil, nil, err
		}
		if strings.HasPrefix(p.Name, "large/") {
			large = append(large, p)
		} else {
			small = append(small, p)
		}
	}
	return small, large, nil
}
