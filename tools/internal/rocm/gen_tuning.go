package rocm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/tools/internal/cmdline"
)

// chiplets has the targets whose usual part is more than one die.
var chiplets = map[string]int{"gfx942": 8, "gfx950": 8}

// The number of plans in the smaller tuning spaces. The cost model's favourites come first.
const (
	quickPlans = 8
	fullPlans  = 64
)

func (g *generator) emitTuning(ctx context.Context, m ir.Module) error {
	arch := cmp.Or(g.arch, togpu.ArchOf(m))
	if arch == "" {
		return cmdline.Usagef("a tuning space or key needs --arch")
	}
	chip, err := target.Lookup(arch)
	if err != nil {
		return err
	}
	problems, err := build.Problems(ctx, m, build.Options{Arch: arch, Units: g.units, Function: g.harness.function})
	if err != nil {
		return err
	}
	if len(problems) == 0 {
		return errors.New("the module has no convolution or dot to tune")
	}
	var lines []string
	if g.tuningKey {
		device := fmt.Sprintf("%s\t%d\t%d\t", arch, cmp.Or(g.units, chip.Units), cmp.Or(g.chiplets, chiplets[chip.Name], 1))
		for _, p := range problems {
			if !slices.Contains(lines, device+p.Key) {
				lines = append(lines, device+p.Key)
			}
		}
		if g.generated != nil {
			lines = []string{device + g.generated.Key()}
		}
	} else if lines, err = tuningSpace(problems, g.tuningSpace); err != nil {
		return err
	}
	return cmdline.WriteOutput(g.output, g.Out, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
		return err
	})
}

// tuningSpace returns the plans that suit all the problems, since --perf_config gives them all the same one.
func tuningSpace(problems []build.Problem, space string) ([]string, error) {
	plans := problems[0].Candidates
	for _, p := range problems[1:] {
		plans = slices.DeleteFunc(plans, func(plan string) bool { return !slices.Contains(p.Candidates, plan) })
	}
	most := map[string]int{"quick": quickPlans, "full": fullPlans, "exhaustive": len(plans)}[space]
	return plans[:min(most, len(plans))], oneOf("emit-tuning-space", space, "quick", "full", "exhaustive")
}
