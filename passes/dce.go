package passes

import (
	"context"
	"slices"

	"github.com/convir/convir/ir"
)

// DCE removes the ops that have no effect and whose results are unused.
type DCE struct{}

// Info implements Pass.
func (DCE) Info() Info {
	return Info{Name: "dce", Title: "DCE", Summary: "Remove ops that have no effect and no use"}
}

// Run implements Pass.
func (DCE) Run(_ context.Context, root *ir.Op) error {
	removeDead(root)
	return nil
}

// removeDead goes backward, so that one sweep takes a whole dead chain. It reports whether it removed any op.
func removeDead(parent *ir.Op) (changed bool) {
	for _, block := range slices.Backward(blocksOf(parent)) {
		for op := block.Last(); op != nil; {
			previous := op.Prev()
			if !op.IsUsed() && !op.Has(ir.Terminator) && op.IsPure() {
				op.Erase()
				changed = true
			} else if removeDead(op) {
				changed = true
			}
			op = previous
		}
	}
	return changed
}
