package tensor

import (
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// Canonicalize joins a reshape of a reshape into one, where one can do the work of both.
func (op ExpandShape) Canonicalize(r *rewrite.Rewriter) error { return joinReshapes(r, op.Op) }

// Canonicalize joins a reshape of a reshape into one, where one can do the work of both.
func (op CollapseShape) Canonicalize(r *rewrite.Rewriter) error { return joinReshapes(r, op.Op) }

func joinReshapes(r *rewrite.Rewriter, op *ir.Op) error {
	result := op.Result(0).Type().(ir.TensorType)
	for inner := op.Operand(0).Op(); inner != nil; inner = inner.Operand(0).Op() {
		if inner.Def() == EmptyOp {
			return r.Replace(NewEmpty(r.Builder, result))
		}
		if inner.Def() != ExpandShapeOp && inner.Def() != CollapseShapeOp {
			break
		}
		if joined := reshapeAtOnce(r.Builder, inner.Operand(0), result.Shape()); joined != nil {
			return r.Replace(joined)
		}
	}
	return r.Skip("does not follow a reshape that it can join")
}

// grouping returns the groups that collapse the shape wide to narrow, which has as many elements.
func grouping(wide, narrow []int) (groups [][]int, ok bool) {
	if len(wide) <= len(narrow) || slices.Contains(wide, 0) {
		return nil, false
	}
	next := 0
	for i, want := range narrow {
		first, size := next, 1
		for next < len(wide) && (next == first || size < want || i == len(narrow)-1) {
			size, next = size*wide[next], next+1
		}
		if next == first || size != want {
			return nil, false
		}
		groups = append(groups, shapes.Iota(first, next-first))
	}
	return groups, true
}

// Canonicalize joins a slice of a slice into one.
func (op ExtractSlice) Canonicalize(r *rewrite.Rewriter) error {
	inner, ok := ir.As[ExtractSlice](op.Source().Op())
	if !ok || slices.Contains(op.Window().Sizes, 0) {
		return r.Skip("does not follow another slice")
	}
	joined, outer := inner.Window(), op.Window()
	kept, _ := joined.Kept(shapes.Of(op.Source()))
	for i, d := range kept {
		joined.Offsets[d] += outer.Offsets[i] * joined.Steps[d]
		if joined.Sizes[d] = outer.Sizes[i]; outer.Sizes[i] > 1 {
			joined.Steps[d] *= outer.Steps[i]
		}
	}
	return r.Replace(r.Value(ExtractSliceOp, op.Result(0).Type(), shapes.SliceAttrs(joined, 1), inner.Source()))
}
