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
		return undefined(t), nil
	case tensor.ExpandShape, tensor.CollapseShape, tensor.Cast:
		return g.reshape(s[op.Operand(0)], t), nil
	case tensor.ExtractSlice:
		source := s[op.Operand(0)]
		f := g.read(source, placeOf(view.Window(), ir.ShapeOf(t))(point))
		return arrayOf(t, f, source.ready), nil
	case tensor.InsertSlice:
		return g.insertSlice(s[view.Source()], s[view.Dest()], view.Window()), nil
	case tensor.Concat:
		whole := undefined(t)
		for i, w := range view.Windows() {
			whole = g.insertSlice(s[op.Operand(i)], whole, w)
		}
		return whole, nil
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

func undefined(t ir.Type) *array {
	a := arrayOf(t, Zero(ir.ElemOf(t)), 0)
	a.undefined = true
	return a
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

// place takes an index of a part to the index of that element in the whole.
type place func(index []affine.Expr) []affine.Expr

// placeOf returns the place of a slice, whose shape may lack dimensions of size 1.
func placeOf(slice tensor.Window, shape []int) place {
	return func(index []affine.Expr) []affine.Expr {
		if len(shape) != len(slice.Sizes) {
			index = reshapeIndex(index, shape, slice.Sizes)
		}
		whole := make([]affine.Expr, len(index))
		for i := range whole {
			whole[i] = index[i].Mul(slice.Steps[i]).Plus(slice.Offsets[i])
		}
		return whole
	}
}

// insertSlice makes a box within a formula another formula, as a pad is. Anything else is left to stores.
func (g *graph) insertSlice(source, dest *array, slice tensor.Window) *array {
	isBox := slices.Equal(source.shape, slice.Sizes) && !slices.ContainsFunc(slice.Steps, func(step int) bool { return step != 1 })
	if !isBox || dest.undefined || dest.formula == nil || source.formula == nil {
		return g.insert(source, dest, placeOf(slice, source.shape))
	}
	point := pointOf(dest.shape)
	overlaid := g.overlay(source, slice.Offsets, point, g.read(dest, point))
	return dest.withFormula(overlaid, max(source.ready, dest.ready))
}

// overlay returns the element at point of an array that holds source from corner on, and outside elsewhere.
func (g *graph) overlay(source *array, corner []int, point []affine.Expr, outside Formula) Formula {
	index, bounds := make([]affine.Expr, len(point)), make([]Bound, len(point))
	for i, low := range corner {
		index[i] = point[i].Plus(-low)
		bounds[i] = Bound{index[i], source.shape[i]}
	}
	return Guarded(bounds, g.read(source, index), outside)
}

// insert leaves the part to the tasks that compute it, which will store straight into the whole.
func (g *graph) insert(source, dest *array, at place) *array {
	var pieces []piece
	if !dest.undefined && affine.Product(source.shape) < affine.Product(dest.shape) {
		pieces = slices.Clone(g.piecesOf(dest))
	}
	inserted := g.piecesOf(source)
	if len(pieces) > 0 && inserted[0].task <= pieces[len(pieces)-1].task {
		inserted = g.recompute(source) // it must be written last
	}
	for _, p := range inserted {
		pieces = append(pieces, piece{p.task, at(p.index), p.value})
	}
	return dest.withPieces(pieces)
}

func (g *graph) pad(op tensor.Pad, s scope) (*array, error) {
	source, t := s[op.Operand(0)], op.Result(0).Type()
	point := pointOf(ir.ShapeOf(t))
	body := newPayload(g, s, point)
	subscripts := make([]Formula, len(point))
	for i := range point {
		subscripts[i] = Subscript{point[i]}
	}
	fill, err := body.block(op.Body(), subscripts)
	if err != nil {
		return nil, err
	}
	padded := g.overlay(source, op.Low(), point, fill[0])
	return arrayOf(t, padded, max(source.ready, body.ready)), nil
}
