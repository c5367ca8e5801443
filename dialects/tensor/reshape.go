package tensor

import (
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// ExpandShape splits dimensions. Its methods Source and Groups say of what, and how.
type ExpandShape struct{ shapes.Reshape }

// CollapseShape merges dimensions. Its methods Source and Groups say of what, and how.
type CollapseShape struct{ shapes.Reshape }

// ExpandShapeOp defines tensor.expand_shape.
var ExpandShapeOp = ir.DefineFamily(ir.OpDef{
	Name:       "tensor.expand_shape",
	Doc:        "Splits each dimension into a group of dimensions. The elements keep their row-major order.",
	Example:    "%r = tensor.expand_shape %x [[0], [1, 2]] output_shape [4, 2, 3] : tensor<4x6xf32> into tensor<4x2x3xf32>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{shapes.GroupsAttr, shapes.OutputShapeAttr},
}, func(op *ir.Op) ExpandShape { return ExpandShape{shapes.Reshape{Op: op}} })

// CollapseShapeOp defines tensor.collapse_shape.
var CollapseShapeOp = ir.DefineFamily(ir.OpDef{
	Name:       "tensor.collapse_shape",
	Doc:        "Merges each group of dimensions into one. The elements keep their row-major order.",
	Example:    "%r = tensor.collapse_shape %x [[0], [1, 2]] : tensor<4x2x3xf32> into tensor<4x6xf32>",
	Traits:     ir.Pure,
	Operands:   1,
	Results:    1,
	Properties: []string{shapes.GroupsAttr},
}, func(op *ir.Op) CollapseShape { return CollapseShape{shapes.Reshape{Op: op}} })

// NewExpandShape adds a tensor.expand_shape to shape, in which groups[d] are the parts of the source's dimension d.
func NewExpandShape(b *ir.Builder, source *ir.Value, groups [][]int, shape []int) *ir.Value {
	attrs := shapes.ReshapeAttrs(groups, ir.DenseInts(ir.I64, shape...))
	return b.Value(ExpandShapeOp, ir.Tensor(shapes.Elem(source), shape...), attrs, source)
}

// NewCollapseShape adds a tensor.collapse_shape, whose dimension d is made of the source's dimensions groups[d].
func NewCollapseShape(b *ir.Builder, source *ir.Value, groups [][]int) *ir.Value {
	result := ir.Tensor(shapes.Elem(source), shapes.Collapsed(shapes.Of(source), groups)...)
	return b.Value(CollapseShapeOp, result, shapes.ReshapeAttrs(groups, nil), source)
}

// SplitDim splits dimension dim of x into parts, and what is left for each part.
func SplitDim(b *ir.Builder, x *ir.Value, dim, parts int) *ir.Value {
	shape := shapes.Of(x)
	shape = slices.Replace(shape, dim, dim+1, parts, shape[dim]/parts)
	return NewExpandShape(b, x, joining(len(shape), dim, dim+1), shape)
}

// MergeDims merges the dimensions of x from first to last, both included.
func MergeDims(b *ir.Builder, x *ir.Value, first, last int) *ir.Value {
	return NewCollapseShape(b, x, joining(len(shapes.Of(x)), first, last))
}

// joining returns the groups of rank dimensions in which only first to last are together.
func joining(rank, first, last int) [][]int {
	dims := shapes.Iota(0, rank)
	return slices.Replace(slices.Collect(slices.Chunk(dims, 1)), first, last+1, dims[first:last+1])
}

// Reshape gives x any shape of as many elements. It takes one op where the longer shape only
// splits the dimensions of the shorter, none where they are equal, and else goes by way of one dimension.
func Reshape(b *ir.Builder, x *ir.Value, shape ...int) *ir.Value {
	if reshaped := reshapeAtOnce(b, x, shape); reshaped != nil {
		return reshaped
	}
	return NewExpandShape(b, MergeDims(b, x, 0, len(shapes.Of(x))-1), [][]int{shapes.Iota(0, len(shape))}, shape)
}

// reshapeAtOnce returns nil if no single op gives x that shape.
func reshapeAtOnce(b *ir.Builder, x *ir.Value, shape []int) *ir.Value {
	from := shapes.Of(x)
	if slices.Equal(from, shape) {
		return x
	}
	if groups, ok := grouping(from, shape); ok {
		return NewCollapseShape(b, x, groups)
	}
	if groups, ok := grouping(shape, from); ok {
		return NewExpandShape(b, x, groups, shape)
	}
	return nil
}

// Verify checks that each group has as many elements as the dimension that it splits.
func (op ExpandShape) Verify() error { return shapes.VerifyExpand[ir.TensorType](op.Reshape) }

// Verify checks that each group has as many elements as the dimension that it becomes.
func (op CollapseShape) Verify() error { return shapes.VerifyCollapse[ir.TensorType](op.Reshape) }

// Eval gives the source's elements.
func (op ExpandShape) Eval(f *eval.Frame) error { return evalSameOrder(f, op.Op) }

// Eval gives the source's elements.
func (op CollapseShape) Eval(f *eval.Frame) error { return evalSameOrder(f, op.Op) }

func evalSameOrder(f *eval.Frame, op *ir.Op) error {
	setLazy(f, op, f.Get(op.Operand(0)).Tensor.At)
	return nil
}

// NameOf implements asm.Namer.
func (ExpandShape) NameOf(*ir.Value) string { return "expanded" }

// NameOf implements asm.Namer.
func (CollapseShape) NameOf(*ir.Value) string { return "collapsed" }
