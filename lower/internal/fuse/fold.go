package fuse

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
)

// Fold is a reduction whose terms may be combined in any order and grouping.
type Fold struct {
	Combine *ir.OpDef
	Term    Formula
	// Neutral is the term that changes nothing.
	Neutral Formula
}

// AsFold returns the task's reduction as a Fold. Floats below 32 bits have none: their sums depend too much on the order.
func (t *Task) AsFold() (Fold, bool) {
	if len(t.Step) != 1 {
		return Fold{}, false
	}
	step, _ := t.Step[0].(Apply)
	term, ok := t.termOf(step.Def)
	if !ok || ir.Bits(step.Elem) < 8 || ir.IsFloat(step.Elem) && ir.Bits(step.Elem) < 32 || step.Elem == ir.Index {
		return Fold{}, false
	}
	least := ir.Scalar(1) << (ir.Bits(step.Elem) - 1)
	neutral, ok := map[*ir.OpDef]ir.Scalar{
		arith.AddFOp: ir.FloatScalar(math.Copysign(0, -1)), arith.MulFOp: ir.FloatScalar(1),
		arith.MaximumFOp: ir.FloatScalar(math.Inf(-1)), arith.MinimumFOp: ir.FloatScalar(math.Inf(1)),
		arith.MaxNumFOp: ir.FloatScalar(math.NaN()), arith.MinNumFOp: ir.FloatScalar(math.NaN()),
		arith.AddIOp: 0, arith.MulIOp: 1, arith.OrIOp: 0, arith.XOrIOp: 0, arith.AndIOp: math.MaxUint64,
		arith.MaxSIOp: least, arith.MinSIOp: least - 1, arith.MaxUIOp: 0, arith.MinUIOp: math.MaxUint64,
	}[step.Def]
	return Fold{step.Def, term, Constant{ir.ScalarAttr{Type: step.Elem, Value: ir.Fit(step.Elem, neutral)}}}, ok
}

// termOf returns x if the task's one step is combine(carried, x), in either order, and x is free of what is carried.
func (t *Task) termOf(combine *ir.OpDef) (Formula, bool) {
	args := argsOf(t.Step[0], combine)
	carried := slices.Index(args, Formula(Carried{0, t.Step[0].Type()}))
	if len(args) != 2 || carried < 0 || slices.Contains(Parts(args[1-carried]), args[carried]) {
		return nil, false
	}
	return args[1-carried], true
}
