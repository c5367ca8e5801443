package fuse

import (
	"cmp"
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// nest is a linalg op with its operands' arrays: inputs, then inits.
type nest struct {
	op       *ir.Op
	scope    scope
	operands []*array
	maps     []affine.Map
	inputs   int
	loops    []Loop
}

// isRead reports whether the payload looks at operand i.
func (n nest) isRead(i int) bool { return n.op.Body().Arg(i).IsUsed() }

func (n nest) inits() []*array { return n.operands[n.inputs:] }

// markReduced finds the loops that must run in order, and reports whether each point of the others has output
// elements of its own. The maps decide: iterator types may call a loop parallel although its points write one element.
func (n nest) markReduced(iterators []linalg.Iterator) (regular bool) {
	point := (&Task{Loops: n.loops}).Point()
	var offsets []affine.Expr
	for slot, init := range n.inits() {
		offsets = append(offsets, affine.Linearize(n.maps[n.inputs+slot].Apply(point), init.shape))
	}
	for i, loop := range n.loops {
		n.loops[i].Reduced = !offsets[0].Uses(i) && (loop.Size > 1 || iterators[i] == linalg.Reduction)
	}
	if !slices.ContainsFunc(offsets, func(e affine.Expr) bool { return !n.separates(e) }) {
		return true
	}
	for i := range n.loops {
		n.loops[i].Reduced = slices.ContainsFunc(n.maps[n.inputs:], func(m affine.Map) bool { return !slices.Contains(m.Results(), affine.Dim(i)) })
	}
	return false
}

// separates reports whether an offset ignores the reduced loops, and is another for each point of the rest.
func (n nest) separates(offset affine.Expr) bool {
	type digit struct{ step, size int }
	var digits []digit
	for i, loop := range n.loops {
		step, linear := offset.Coef(i)
		if !linear || loop.Reduced && step != 0 {
			return false
		}
		if !loop.Reduced && loop.Size > 1 {
			digits = append(digits, digit{max(step, -step), loop.Size})
		}
	}
	slices.SortFunc(digits, func(a, b digit) int { return cmp.Compare(a.step, b.step) })
	reach := 0
	for _, d := range digits {
		if d.step <= reach {
			return false
		}
		reach += d.step * (d.size - 1)
	}
	return true
}

// invert returns the point at which the op meets that element of operand i, with the reduced
// loops at 0. It fails unless the operand's dimensions are just the parallel loops, in any order.
func (n nest) invert(i int, index []affine.Expr) (point []affine.Expr, ok bool) {
	point, found := make([]affine.Expr, len(n.loops)), make([]bool, len(n.loops))
	for d, subscript := range n.maps[i].Results() {
		if n.operands[i].shape[d] == 1 {
			continue
		}
		loop, plain := subscript.AsDim()
		if !plain || found[loop] {
			return nil, false
		}
		point[loop], found[loop] = index[d], true
	}
	for loop, l := range n.loops {
		if l.Size > 1 && found[loop] == l.Reduced {
			return nil, false
		}
	}
	return point, true
}
