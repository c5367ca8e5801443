package fuse

import (
	"errors"
	"slices"

	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

var errNoKernel = errors.New("cannot become part of a kernel; lower it to linalg on tensors first")

// value returns the array of an op with one result that is not a linalg op.
func (g *graph) value(op *ir.Op, s scope) (*array, error) {
	if op.NumResults() != 1 {
		return nil, errNoKernel
	}
	t := op.Result(0).Type()
	point := pointOf(ir.ShapeOf(t))
	if dense, ok := ir.ConstantOf(op.Result(0)).(ir.DenseAttr); ok {
		return literal(dense), nil
	}
	switch view := op.Def().View(op).(type) {
	case tensor.Empty:
		a := arrayOf(t, Zero(ir.ElemOf(t)), 0)
		a.undefined = true
		return a, nil
	case tensor.ExpandShape, tensor.CollapseShape:
		return g.reshape(s[op.Operand(0)], t), nil
	case tensor.ExtractSlice:
		source := s[op.Operand(0)]
		f := g.read(source, sliceIndex(point, ir.ShapeOf(t), view.Window()))
		return arrayOf(t, f, source.ready), nil
	case tensor.InsertSlice:
		return g.insert(s[op.Operand(0)], s[op.Operand(1)], view.Window(), t), nil
	case tensor.Pad:
		return g.pad(view, s)
	}
	// What is left is a scalar op, or one that maps a scalar op over whole tensors.
	body := newPayload(g, s, point)
	f, err := body.op(op)
	if err != nil {
		return nil, err
	}
	return arrayOf(t, f[0], body.ready), nil
}

func literal(dense ir.DenseAttr) *array {
	t := dense.Type
	if dense.IsSplat() {
		return arrayOf(t, Constant{ir.ScalarAttr{Type: t.Elem(), Value: dense.At(0)}}, 0)
	}
	return arrayIn(&Buffer{Elem: t.Elem(), Len: affine.Product(t.Shape()), Literal: &dense, Constant: true}, t, 0)
}

func (g *graph) reshape(source *array, t ir.Type) *array {
	shape := ir.ShapeOf(t)
	result := arrayOf(t, nil, source.ready)
	if source.formula != nil {
		result.formula = Substitute(source.formula, reshapeIndex(pointOf(shape), shape, source.shape))
		result.undefined = source.undefined
		return result
	}
	for _, p := range source.pieces {
		result.pieces = append(result.pieces, piece{p.task, reshapeIndex(p.index, source.shape, shape), p.value})
	}
	return result
}

func reshapeIndex(index []affine.Expr, from, to []int) []affine.Expr {
	return affine.Delinearize(affine.Linearize(index, from), to)
}

// sliceIndex takes an index of a slice, whose shape may lack dimensions of size 1, to an index of the whole.
func sliceIndex(index []affine.Expr, shape []int, slice tensor.Window) []affine.Expr {
	if len(shape) != len(slice.Sizes) {
		index = reshapeIndex(index, shape, slice.Sizes)
	}
	whole := make([]affine.Expr, len(index))
	for i := range whole {
		whole[i] = index[i].Mul(slice.Steps[i]).Plus(slice.Offsets[i])
	}
	return whole
}

// insert leaves the slice to the tasks that compute it, which will store straight into the whole.
func (g *graph) insert(source, dest *array, slice tensor.Window, t ir.Type) *array {
	var pieces []piece
	if !dest.undefined {
		pieces = slices.Clone(g.piecesOf(dest))
	}
	inserted := g.piecesOf(source)
	if len(pieces) > 0 && inserted[0].task <= pieces[len(pieces)-1].task {
		inserted = g.recompute(source) // it must be written last
	}
	for _, p := range inserted {
		pieces = append(pieces, piece{p.task, sliceIndex(p.index, source.shape, slice), p.value})
	}
	return arrayOfPieces(t, pieces)
}

func (g *graph) pad(op tensor.Pad, s scope) (*array, error) {
	source, t := s[op.Operand(0)], op.Result(0).Type()
	point := pointOf(ir.ShapeOf(t))
	body := newPayload(g, s, point)
	subscripts := make([]Formula, len(point))
	index := make([]affine.Expr, len(point))
	bounds := make([]Bound, len(point))
	for i, low := range op.Low() {
		subscripts[i], index[i] = Subscript{point[i]}, point[i].Plus(-low)
		bounds[i] = Bound{index[i], source.shape[i]}
	}
	fill, err := body.block(op.Body(), subscripts)
	if err != nil {
		return nil, err
	}
	padded := Guarded(bounds, g.read(source, index), fill[0])
	return arrayOf(t, padded, max(source.ready, body.ready)), nil
}
