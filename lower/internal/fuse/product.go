package fuse

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// recognizeProduct looks for the step acc + a*b. The task then sums from zero
// in 32 bits, and the formula returned gives the op's result from that sum.
func (t *Task) recognizeProduct(inputs []affine.Map) (result Formula, ok bool) {
	if len(t.Step) != 1 {
		return nil, false
	}
	elem := t.Step[0].Type()
	var sum ir.Type = ir.I32
	add, multiply, widen := arith.AddIOp, arith.MulIOp, arith.ExtSIOp
	if ir.IsFloat(elem) {
		sum, add, multiply, widen = ir.F32, arith.AddFOp, arith.MulFOp, arith.ExtFOp
	}
	term, _ := t.termOf(add)
	factors := argsOf(term, multiply)
	if factors == nil || ir.Bits(elem) > 32 || ir.Bits(elem) < 8 {
		return nil, false
	}
	a, b := factors[0], factors[1]
	if x, y := argsOf(a, widen), argsOf(b, widen); x != nil && y != nil && x[0].Type() == y[0].Type() && ir.Bits(x[0].Type()) >= 8 {
		a, b = x[0], y[0]
	}
	result = Carried{0, sum}
	init := t.Init[0]
	if t.PerfConfig != "" || t.reuses(a, b) {
		t.Product = &Product{a, b, sum, t.windows(inputs)}
	}
	t.Init, t.Step = []Formula{Zero(sum)}, []Formula{Add(result, Op(multiply, sum, Resize(a, sum), Resize(b, sum)))}
	if init != Zero(elem) {
		result = Add(Resize(init, sum), result)
	}
	return Resize(result, elem), true
}

// reuses reports whether several outputs share elements of a factor. If none do, as in
// a sum of squares, tiles would gain nothing and the task is better served as a [Fold].
func (t *Task) reuses(a, b Formula) bool {
	for i, loop := range t.Loops {
		if !loop.Reduced && loop.Size > 1 && (!Uses(a, i) || !Uses(b, i)) {
			return true
		}
	}
	return false
}

func argsOf(f Formula, def *ir.OpDef) []Formula {
	if apply, ok := f.(Apply); ok && apply.Def == def {
		return apply.Args.Slice()
	}
	return nil
}

// windows finds the subscripts that add one parallel loop to one reduced loop.
func (t *Task) windows(inputs []affine.Map) []Window {
	var windows []Window
	for _, m := range inputs {
		for _, subscript := range m.Apply(t.Point()) {
			terms := subscript.Terms()
			if len(terms) != 2 || terms[0].Kind != affine.KindDim || terms[1].Kind != affine.KindDim {
				continue
			}
			parallel, reduced := terms[0], terms[1]
			if t.Loops[parallel.Pos].Reduced {
				parallel, reduced = reduced, parallel
			}
			taken := slices.ContainsFunc(windows, func(w Window) bool { return w.Parallel == parallel.Pos || w.Reduced == reduced.Pos })
			if !taken && !t.Loops[parallel.Pos].Reduced && t.Loops[reduced.Pos].Reduced && parallel.Coef > 0 {
				windows = append(windows, Window{parallel.Pos, reduced.Pos, parallel.Coef, reduced.Coef})
			}
		}
	}
	return windows
}
