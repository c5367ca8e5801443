package cli

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/tools/internal/cmdline"
	"github.com/convir/convir/tools/internal/sheet"
)

//go:embed selftest.txt
var selftestLines string

// quickCall is the microseconds within which hardware runs any of the small problems. An emulated GPU does not, and is spared the large ones.
const quickCall = 2000

func selftest(ctx context.Context, c *console, args []string) error {
	flags := c.flags("[--device D]\n\nVerifies and times built-in problems, and prints a report for a bug tracker.")
	var chosen deviceFlags
	chosen.define(flags)
	if err := flags.parseAlone(c.stdout, args); err != nil {
		return err
	}
	device, err := chosen.open(ctx, c, nil)
	if err != nil {
		return err
	}
	small, large, err := selftestProblems(device.Info().Arch)
	s := newTiming(c, device, slices.Concat(small, large), defaultPatience)
	defer s.close()
	if err != nil {
		return err
	}
	c.stderr = c.stdout // failures belong in the report
	c.printf("%s\ndevice: %s\nLLVM: %s\n\n", cmdline.Version("convir"), describe(device.Info()), describeLLVM(ctx))
	out, slowest := &sheet.Sheet{W: c.stdout}, 0.0
	out.Begin(s.method(), s.names())
	show := func(name string, o tune.Outcome) {
		slowest = max(slowest, o.Microseconds)
		out.Add(name, o)
	}
	s.runner.Rough = true // the small ones are there to be verified
	if err = s.measure(ctx, len(small), show); err == nil && s.onGPU() && out.Rows() > 0 && slowest < quickCall {
		s.runner.Rough = false
		err = s.measure(ctx, len(s.problems), show)
	}
	if err != nil {
		return err
	}
	c.printf("\n%d verified, %d failed\n", out.Rows(), s.count)
	if s.count > 0 {
		return errors.New("the self-test failed; please report it, with all of the output above")
	}
	return nil
}

// selftestProblems returns the built-in set. A name that ends in "bias-relu" gets that epilogue.
func selftestProblems(arch string) (small, large []tune.Problem, err error) {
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
