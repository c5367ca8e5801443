package cli

import (
	"context"
	"flag"

	"github.com/convir/convir/codegen/tune"
)

func tuneProblems(ctx context.Context, c *console, args []string) error {
	var t timingFlags
	if err := t.parse(c, flag.NewFlagSet(c.tool, flag.ContinueOnError), "[PROBLEM]... [--device D] [--budget TIME]", args); err != nil {
		return err
	}
	s, err := t.open(ctx, c, true)
	if err != nil {
		return err
	}
	defer s.close()
	if s.database == "none" {
		c.notef("winners will not be saved")
	} else {
		c.notef("saving winners in %s", s.database)
	}
	width := s.nameWidth()
	c.printf("# %s\n%-*s %11s %11s %7s %6s  %s\n", s.method(), width, "problem", "default us", "tuned us", "gain", "tried", "plan")
	return s.each(ctx, func(o tune.Outcome) {
		c.printf("%-*s %11s %11.2f %7s %6d  %s\n", width, o.Name, known("%.2f", o.Untuned), o.Microseconds, known("%.2fx", o.Untuned/o.Microseconds), o.Tried, o.Plan)
	})
}
