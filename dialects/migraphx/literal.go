package migraphx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// LiteralOp defines migraphx.literal.
var LiteralOp = define("migraphx.literal", 0, func(op node) Literal { return Literal{op} },
	"A constant. A single value fills any shape; a list needs the result's shape and row-major strides.",
	"%r = migraphx.literal(dense<[1.000000e+00, 2.500000e+00]> : tensor<2xf32>) : <2xf32, 1>", "value")

// Literal is a constant array.
type Literal struct{ node }

// NewLiteral builds a migraphx.literal of value's shape and element type.
func NewLiteral(b *ir.Builder, value ir.DenseAttr) *ir.Value {
	return b.Value(LiteralOp, Standard(value.Type.Elem(), value.Type.Shape()...), ir.Attrs{"value": value})
}

// Value returns the constant as a tensor of the result's shape and element type.
func (op Literal) Value() ir.DenseAttr {
	written, out := op.Attr("value").(ir.DenseAttr), op.Out()
	t := ir.Tensor(out.elem, out.Shape()...)
	if written.IsSplat() && Signless(written.Type.Elem()) != Signless(out.elem) {
		return ir.Dense(t, convert(written.Type.Elem(), out.elem, written.At(0)))
	}
	written.Type = t // the bits are the same
	return written
}

func (op Literal) infer() ([]int, error) {
	value, ok := op.Attr("value").(ir.DenseAttr)
	switch out := op.Out(); {
	case !ok:
		return nil, errors.New("needs the attribute 'value', a dense<...> constant")
	case value.IsSplat():
		return out.Shape(), nil
	case Signless(value.Type.Elem()) != Signless(out.elem):
		return nil, fmt.Errorf("value has elements of %v, but the result has %v", value.Type.Elem(), out.elem)
	case !slices.Equal(out.Strides(), eval.RowMajor(out.Shape())):
		return nil, fmt.Errorf("result must have the row-major strides %s, but has %s", list(eval.RowMajor(out.Shape())), list(out.Strides()))
	}
	return value.Type.Shape(), nil
}

// Compute returns the constant.
func (op Literal) Compute(...*eval.Tensor) *eval.Tensor { return eval.Lazy(op.Out(), op.Value().At) }
