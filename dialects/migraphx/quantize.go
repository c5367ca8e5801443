package migraphx

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

const zeroExtend = "zeroExtend"

// The ops that change the element type.
var (
	ConvertOp = withFlags(rule{formula: convertFormula, isCast: true, types: func(Elementwise) error { return nil }}.define("convert", 1,
		"Casts to the result's element type. A float becomes an integer by truncation and saturates, NaN giving 0. "+
			"Integers wrap. A float type without infinity saturates. With `zeroExtend`, signless integers count as unsigned.",
		"%r = migraphx.convert %a : <4xf32, 1> to <4xf16, 1>"), zeroExtend)
	QuantizeOp = rule{formula: quantizeFormula, types: quantizeTypes, broadcasts: true}.define("quantizelinear", ir.Variadic,
		"Divides by a scale, rounds half to even if the result is an integer, adds an optional bias, and saturates.",
		"%q = migraphx.quantizelinear %x, %scale : <4xf32, 1>, <1xf32, 1> -> <4xsi8, 1>")
	DequantizeOp = rule{formula: dequantizeFormula, types: dequantizeTypes, broadcasts: true}.define("dequantizelinear", ir.Variadic,
		"Subtracts an optional bias, the third operand, and multiplies by a scale.",
		"%x = migraphx.dequantizelinear %q, %scale : <4xsi8, 1>, <1xf32, 1> -> <4xf32, 1>")
	UnpackOp = define("migraphx.unpack", 1, func(op node) Unpack { return Unpack{op} },
		"Splits each byte into two elements along `axis`, the low four bits first, and extends them by the operand's signedness. "+
			"An operand of 4-bit elements is split already, and keeps its shape.",
		"%r = migraphx.unpack %a {axis = 1 : i64} : <2x4xui8, 4x1> -> <2x8xui8, 8x1>", "axis")
)

// NewConvert builds a migraphx.convert to elem.
func NewConvert(b *ir.Builder, x *ir.Value, elem ir.Type) *ir.Value {
	return build(b, ConvertOp, elem, nil, x)
}

// NewQuantize builds a migraphx.quantizelinear to elem, with at most one bias.
func NewQuantize(b *ir.Builder, elem ir.Type, x, scale *ir.Value, bias ...*ir.Value) *ir.Value {
	return build(b, QuantizeOp, elem, nil, append([]*ir.Value{x, scale}, bias...)...)
}

// NewDequantize builds a migraphx.dequantizelinear to the scale's element type, with at most one bias.
func NewDequantize(b *ir.Builder, x, scale *ir.Value, bias ...*ir.Value) *ir.Value {
	return build(b, DequantizeOp, TypeOf(scale).elem, nil, append([]*ir.Value{x, scale}, bias...)...)
}

// CastTypes returns the element types between which a migraphx.convert casts.
func (op Elementwise) CastTypes() (from, to ir.Type) {
	read := func(elem ir.Type) ir.Type {
		if t, ok := elem.(ir.IntType); ok && t.Sign == ir.Signless && op.Attr(zeroExtend) != nil {
			return ir.IntType{Bits: t.Bits, Sign: ir.Unsigned}
		}
		return elem
	}
	return read(op.In(0).elem), read(op.Out().elem)
}

func convertFormula(op Elementwise) Formula {
	from, to := op.CastTypes()
	if from != op.In(0).elem || to != op.Out().elem {
		return func(x, _, _ ir.Scalar) ir.Scalar { return ir.Fit(op.Out().elem, convert(from, to, ir.Fit(from, x))) }
	}
	return func(x, _, _ ir.Scalar) ir.Scalar { return convert(from, to, x) }
}

func quantizeFormula(op Elementwise) Formula {
	to := op.Out().elem
	if float, ok := to.(ir.FloatType); ok {
		return func(x, scale, bias ir.Scalar) ir.Scalar {
			return roundFinite(float, x.Float()/scale.Float()+bias.Float())
		}
	}
	return func(x, scale, bias ir.Scalar) ir.Scalar {
		return fromNumber(to, math.RoundToEven(x.Float()/scale.Float())+bias.Number(to))
	}
}

func dequantizeFormula(op Elementwise) Formula {
	from, biasType := op.In(0).elem, op.In(op.NumOperands()-1).elem // a missing bias is 0 in any type
	return func(x, scale, bias ir.Scalar) ir.Scalar {
		return ir.FloatScalar((x.Number(from) - bias.Number(biasType)) * scale.Float())
	}
}

func quantizeTypes(op Elementwise) error {
	if err := checkScaleAndBias(op); err != nil {
		return err
	}
	return cmp.Or(sameElem("input and scale", op.Operand(0), op.Operand(1)), sameElem("bias and result", append(op.Operands()[2:], op.Result(0))...))
}

func dequantizeTypes(op Elementwise) error {
	if err := checkScaleAndBias(op); err != nil {
		return err
	}
	return sameElem("scale and result", op.Operand(1), op.Result(0))
}

func checkScaleAndBias(op Elementwise) error {
	if n := op.NumOperands(); n != 2 && n != 3 {
		return fmt.Errorf("needs an input, a scale and at most one bias, but has %d operand(s)", n)
	}
	input := op.In(0).Shape()
	for i, role := range []string{"scale", "bias"}[:op.NumOperands()-1] {
		if shape := op.In(1 + i).Shape(); !slices.EqualFunc(shape, input, func(a, b int) bool { return a == b || a == 1 }) {
			return fmt.Errorf("%s of shape %s cannot be broadcast to the input's, %s: it needs the same rank, and sizes that are equal or 1", role, list(shape), list(input))
		}
	}
	return floatElem("scale", op.Operand(1))
}

// Unpack splits bytes into 4-bit integers.
type Unpack struct{ node }

// NewUnpack builds a migraphx.unpack whose result has x's element type.
func NewUnpack(b *ir.Builder, x *ir.Value, axis int) *ir.Value {
	return build(b, UnpackOp, TypeOf(x).elem, ir.Attrs{"axis": ir.Int(ir.I64, axis)}, x)
}

// Axis returns the dimension that doubles.
func (op Unpack) Axis() int { return op.IntAttr("axis") }

// IsPacked reports whether the operand holds two elements in each byte.
func (op Unpack) IsPacked() bool { return ir.Bits(op.In(0).elem) == 8 }

func (op Unpack) infer() ([]int, error) {
	for _, elem := range []ir.Type{op.In(0).elem, op.Out().elem} {
		if bits := ir.Bits(elem); ir.IsFloat(elem) || bits != 8 && bits != 4 {
			return nil, fmt.Errorf("works on integers of 8 or 4 bits, not %v", elem)
		}
	}
	shape := op.In(0).Shape()
	axis, err := intAttr(op.Op, "axis")
	if err = cmp.Or(err, checkAxes([]int{axis}, len(shape))); err != nil {
		return nil, err
	}
	if op.IsPacked() {
		shape[axis] *= 2
	}
	return shape, nil
}

// Compute picks a half of each byte.
func (op Unpack) Compute(operands ...*eval.Tensor) *eval.Tensor {
	x, to, packed := operands[0], op.Out().elem, op.IsPacked()
	nibble := ir.IntType{Bits: 4, Sign: op.In(0).elem.(ir.IntType).Sign}
	inner := affine.Product(x.Shape[op.Axis()+1:])
	return eval.Lazy(op.Out(), func(i int) ir.Scalar {
		if !packed {
			return ir.Fit(to, x.At(i))
		}
		along := i / inner
		return ir.Fit(to, ir.Fit(nibble, x.At(along/2*inner+i%inner)>>(along%2*4)))
	})
}
