package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/tools/internal/sheet"
)

func tuneProblems(ctx context.Context, c *console, args []string) error {
	var t timingFlags
	flags := c.flags("[PROBLEM]... [--device D] [--budget TIME]", "layers.txt --budget 5s", "conv.mlir --tuning-db plans.tsv --verbose")
	if err := t.parse(c, flags, args); err != nil {
		return err
	}
	s, err := t.open(ctx, c, true)
	if err != nil {
		return err
	}
	defer s.close()
	if s.runner.Search.Database == nil {
		c.notef("winners will not be saved")
	} else {
		c.notef("saving winners in %s", s.database)
	}
	width := len(slices.MaxFunc(append(s.names(), "problem"), func(a, b string) int { return len(a) - len(b) }))
	c.printf("# %s\n%-*s %11s %11s %7s %6s  %s\n", s.method(), width, "problem", "default us", "tuned us", "gain", "tried", "plan")
	err = s.measure(ctx, len(s.problems), func(name string, o tune.Outcome) {
		c.printf("%-*s %11s %11.2f %7s %6d  %s\n", width, name, sheet.Known("%.2f", o.Untuned), o.Microseconds, sheet.Known("%.2fx", o.Untuned/o.Microseconds), o.Tried, o.Plan)
	})
	return cmp.Or(err, s.verdict())
}
