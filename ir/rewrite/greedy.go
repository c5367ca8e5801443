package rewrite

import (
	"context"
	"slices"

	"github.com/convir/convir/ir"
)

const maxSweeps = 64

// Greedy applies patterns to the ops inside root until none applies.
func Greedy(ctx context.Context, root *ir.Op, patterns ...Pattern) error {
	for range maxSweeps {
		if err := ctx.Err(); err != nil {
			return err
		}
		changed := false
		for _, op := range slices.Collect(root.Walk())[1:] {
			if !root.Holds(op) {
				continue // erased earlier in this sweep
			}
			applied, _, err := (&Rewriter{Builder: ir.Before(op), op: op}).try(patterns)
			if err != nil {
				return err
			}
			changed = changed || applied
		}
		if !changed {
			return nil
		}
	}
	return root.Errorf("still changes after %d sweeps: some patterns undo each other", maxSweeps)
}
