package migraphx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// The ops that move elements and change none.
var (
	TransposeOp = define("migraphx.transpose", 1, func(op node) Transpose { return Transpose{op} },
		"Reorders dimensions: dimension i of the result is dimension `permutation[i]` of the operand.",
		"%r = migraphx.transpose %a {permutation = [1, 0]} : <2x3xf32, 3x1> -> <3x2xf32, 1x3>", "permutation")
	ReshapeOp = define("migraphx.reshape", 1, func(op node) Reshape { return Reshape{op} },
		"Gives the elements new sizes in the same logical row-major order. One entry of `dims` may be -1, to be inferred.",
		"%r = migraphx.reshape %a {dims = [3, -1]} : <2x6xf32, 6x1> -> <3x4xf32, 4x1>", "dims")
	SliceOp = define("migraphx.slice", 1, func(op node) Slice { return Slice{op} },
		"Keeps the half-open range from `starts` to `ends` along each of `axes`.",
		"%r = migraphx.slice %a {axes = [1], ends = [5], starts = [2]} : <2x6xf32, 6x1> -> <2x3xf32, 6x1>", "axes", "ends", "starts")
)

// restride returns the tensor of that shape whose elements lie in t at offset, strides apart.
func restride(t *eval.Tensor, shape, strides []int, offset int) *eval.Tensor {
	return &eval.Tensor{Elem: t.Elem, Shape: shape, At: func(i int) ir.Scalar { return t.At(offset + eval.Offset(i, shape, strides)) }}
}

// Transpose reorders dimensions.
type Transpose struct{ node }

// NewTranspose builds a migraphx.transpose.
func NewTranspose(b *ir.Builder, x *ir.Value, permutation ...int) *ir.Value {
	return build(b, TransposeOp, TypeOf(x).elem, ir.Attrs{"permutation": ir.IntArray(permutation...)}, x)
}

// Permutation returns the operand's dimension for each of the result's.
func (op Transpose) Permutation() []int { return op.IntsAttr("permutation") }

func (op Transpose) infer() ([]int, error) {
	shape := op.In(0).Shape()
	permutation, err := intsAttr(op.Op, "permutation")
	if err = cmp.Or(err, op.keepsElem()); err != nil {
		return nil, err
	}
	if !slices.Equal(slices.Sorted(slices.Values(permutation)), upTo(len(shape))) {
		return nil, fmt.Errorf("permutation %s must name each of the %d dimensions once", list(permutation), len(shape))
	}
	return pick(shape, permutation), nil
}

// Compute reads the operand through permuted strides.
func (op Transpose) Compute(operands ...*eval.Tensor) *eval.Tensor {
	return restride(operands[0], op.Out().Shape(), pick(eval.RowMajor(operands[0].Shape), op.Permutation()), 0)
}

// Reshape changes sizes and keeps the order of the elements.
type Reshape struct{ node }

// NewReshape builds a migraphx.reshape.
func NewReshape(b *ir.Builder, x *ir.Value, dims ...int) *ir.Value {
	return build(b, ReshapeOp, TypeOf(x).elem, ir.Attrs{"dims": ir.IntArray(dims...)}, x)
}

func (op Reshape) infer() ([]int, error) {
	dims, err := intsAttr(op.Op, "dims")
	if err = cmp.Or(err, op.keepsElem()); err != nil {
		return nil, err
	}
	shape, count := slices.Clone(dims), op.In(0).Len()
	open := slices.Index(shape, -1)
	if open >= 0 {
		shape[open] = 1
	}
	if anyBelow(shape, 1) {
		return nil, fmt.Errorf("dims %s must be positive, but for at most one -1", list(dims))
	}
	if open >= 0 {
		shape[open] = count / cappedProduct(shape...)
	}
	if cappedProduct(shape...) != count {
		return nil, fmt.Errorf("dims %s do not fit the operand's %d elements", list(dims), count)
	}
	return shape, nil
}

// Compute returns the operand's elements under the result's shape.
func (op Reshape) Compute(operands ...*eval.Tensor) *eval.Tensor {
	return &eval.Tensor{Elem: operands[0].Elem, Shape: op.Out().Shape(), At: operands[0].At}
}

// Slice keeps a box out of an array.
type Slice struct{ node }

// NewSlice builds a migraphx.slice.
func NewSlice(b *ir.Builder, x *ir.Value, axes, starts, ends []int) *ir.Value {
	attrs := ir.Attrs{"axes": ir.IntArray(axes...), "starts": ir.IntArray(starts...), "ends": ir.IntArray(ends...)}
	return build(b, SliceOp, TypeOf(x).elem, attrs, x)
}

// Offsets returns where the box starts in every dimension.
func (op Slice) Offsets() []int {
	offsets, starts := make([]int, op.In(0).Rank()), op.IntsAttr("starts")
	for i, axis := range op.IntsAttr("axes") {
		offsets[axis] = starts[i]
	}
	return offsets
}

func (op Slice) infer() ([]int, error) {
	shape := op.In(0).Shape()
	axes, noAxes := intsAttr(op.Op, "axes")
	starts, noStarts := intsAttr(op.Op, "starts")
	ends, noEnds := intsAttr(op.Op, "ends")
	if err := cmp.Or(noAxes, noStarts, noEnds, op.keepsElem(), checkAxes(axes, len(shape))); err != nil {
		return nil, err
	}
	if len(starts) != len(axes) || len(ends) != len(axes) {
		return nil, fmt.Errorf("axes, starts and ends must be equally long, but have %d, %d and %d entries", len(axes), len(starts), len(ends))
	}
	for i, axis := range axes {
		if starts[i] < 0 || starts[i] >= ends[i] || ends[i] > shape[axis] {
			return nil, fmt.Errorf("axis %d needs 0 <= start < end <= %d, but has start %d and end %d", axis, shape[axis], starts[i], ends[i])
		}
		shape[axis] = ends[i] - starts[i]
	}
	return shape, nil
}

// Compute reads the operand from the box's corner.
func (op Slice) Compute(operands ...*eval.Tensor) *eval.Tensor {
	strides, corner := eval.RowMajor(operands[0].Shape), 0
	for d, offset := range op.Offsets() {
		corner += offset * strides[d]
	}
	return restride(operands[0], op.Out().Shape(), strides, corner)
}
