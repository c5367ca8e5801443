package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// lowerElementwise makes one parallel linalg op.
func lowerElementwise(r *rewrite.Rewriter, op migraphx.Elementwise) error {
	operands := op.Operands()
	for i, v := range operands {
		operands[i] = r.Lowered(v)
	}
	if op.Def() == migraphx.ConvertOp {
		from, to := op.CastTypes()
		return r.Replace(convertAll(r.Builder, operands[0], from, to))
	}
	if def := named(op); def != nil {
		return r.Replace(linalg.NewNamed(r.Builder, def, nil, tensor.NewEmpty(r.Builder, op.Out().Logical()), operands...))
	}
	return r.Replace(mapElements(r.Builder, op.Out().Logical(), operands, func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return element(b, op, x[:len(operands)])
	}))
}

// floatOp is an op that linalg has a name for, and that is one op on a float.
type floatOp struct{ named, scalar *ir.OpDef }

var floatOps = map[*ir.OpDef]floatOp{
	migraphx.AddOp:   {linalg.AddOp, arith.AddFOp},
	migraphx.SubOp:   {linalg.SubOp, arith.SubFOp},
	migraphx.MulOp:   {linalg.MulOp, arith.MulFOp},
	migraphx.DivOp:   {linalg.DivOp, arith.DivFOp},
	migraphx.MaxOp:   {linalg.MaxOp, arith.MaximumFOp},
	migraphx.NegOp:   {linalg.NegFOp, arith.NegFOp},
	migraphx.PowOp:   {linalg.PowFOp, math.PowFOp},
	migraphx.AbsOp:   {linalg.AbsOp, math.AbsFOp},
	migraphx.CeilOp:  {linalg.CeilOp, math.CeilOp},
	migraphx.FloorOp: {linalg.FloorOp, math.FloorOp},
	migraphx.ExpOp:   {linalg.ExpOp, math.ExpOp},
	migraphx.LogOp:   {linalg.LogOp, math.LogOp},
	migraphx.SqrtOp:  {linalg.SqrtOp, math.SqrtOp},
	migraphx.RsqrtOp: {linalg.RsqrtOp, math.RsqrtOp},
	migraphx.TanhOp:  {linalg.TanhOp, math.TanhOp},
	migraphx.ErfOp:   {linalg.ErfOp, math.ErfOp},
}

// named returns the linalg op that does all that op does, or nil. Such ops neither broadcast nor widen.
func named(op migraphx.Elementwise) *ir.OpDef {
	t := op.Out().Logical()
	for i := range op.NumOperands() {
		if op.In(i).Logical() != t {
			return nil
		}
	}
	// These three are exact or rounded once in any type that has arithmetic of its own.
	isRing := slices.Contains([]*ir.OpDef{migraphx.AddOp, migraphx.SubOp, migraphx.MulOp}, op.Def())
	hasArithmetic := ir.Bits(t.Elem()) > 8 || t.Elem() == ir.I8
	if t.Elem() == wide(t.Elem()) || isRing && hasArithmetic {
		return floatOps[op.Def()].named
	}
	return nil
}

// element computes one element of op's result. Narrow floats go through f32, and are rounded once.
func element(b *ir.Builder, op migraphx.Elementwise, x []*ir.Value) *ir.Value {
	t := op.Out().Elem()
	switch op.Def() {
	case migraphx.WhereOp:
		return arith.Select(b, arith.CompareInts(b, arith.NE, x[0], arith.Zero(b, ir.I8)), x[1], x[2])
	case migraphx.QuantizeOp:
		return quantize(b, op, x)
	case migraphx.DequantizeOp:
		return dequantize(b, op, x)
	}
	if !ir.IsFloat(t) {
		return integerElement(b, op.Def(), t, x)
	}
	for i := range x {
		x[i] = widen(b, x[i])
	}
	return narrow(b, floatElement(b, op.Def(), x), t)
}

func floatElement(b *ir.Builder, def *ir.OpDef, x []*ir.Value) *ir.Value {
	t := x[0].Type()
	switch def {
	case migraphx.ReluOp, migraphx.ClipOp:
		return limit(b, t, x)
	case migraphx.GreaterOp:
		return arith.Convert(b, arith.CompareFloats(b, arith.OGT, x[0], x[1]), ir.I1, t)
	case migraphx.EqualOp:
		return arith.Convert(b, arith.CompareFloats(b, arith.OEQ, x[0], x[1]), ir.I1, t)
	case migraphx.RecipOp:
		return arith.Apply(b, arith.DivFOp, arith.Float(b, t, 1), x[0])
	case migraphx.SigmoidOp:
		one := arith.Float(b, t, 1)
		return arith.Apply(b, arith.DivFOp, one, arith.Add(b, one, arith.Apply(b, math.ExpOp, arith.Apply(b, arith.NegFOp, x[0]))))
	}
	return arith.Apply(b, floatOps[def].scalar, x...)
}

func integerElement(b *ir.Builder, def *ir.OpDef, t ir.Type, x []*ir.Value) *ir.Value {
	switch def {
	case migraphx.MaxOp, migraphx.ReluOp, migraphx.ClipOp:
		return limit(b, t, x)
	case migraphx.GreaterOp:
		return arith.Convert(b, arith.CompareInts(b, bySign(t, arith.SGT, arith.UGT), x[0], x[1]), ir.I1, t)
	case migraphx.EqualOp:
		return arith.Convert(b, arith.CompareInts(b, arith.EQ, x[0], x[1]), ir.I1, t)
	case migraphx.AddOp:
		return arith.Apply(b, arith.AddIOp, x...)
	case migraphx.SubOp:
		return arith.Apply(b, arith.SubIOp, x...)
	case migraphx.MulOp:
		return arith.Apply(b, arith.MulIOp, x...)
	case migraphx.DivOp:
		return quotient(b, t, x[0], x[1])
	case migraphx.PowOp:
		return power(b, t, x[0], x[1])
	case migraphx.NegOp:
		return negate(b, x[0])
	case migraphx.CeilOp, migraphx.FloorOp:
		return x[0]
	case migraphx.AbsOp:
		if migraphx.IsUnsigned(t) {
			return x[0]
		}
		return arith.Apply(b, math.AbsIOp, x[0])
	}
	return saturate(b, floatElement(b, def, []*ir.Value{arith.Convert(b, x[0], t, ir.F64)}), t)
}

// limit is relu for one operand, max for two, and clip for three.
func limit(b *ir.Builder, t ir.Type, x []*ir.Value) *ir.Value {
	switch len(x) {
	case 1:
		return maximum(b, t, x[0], arith.Zero(b, x[0].Type()))
	case 2:
		return maximum(b, t, x[0], x[1])
	}
	return minimum(b, t, maximum(b, t, x[0], x[1]), x[2])
}

func negate(b *ir.Builder, x *ir.Value) *ir.Value {
	return arith.Apply(b, arith.SubIOp, arith.Zero(b, x.Type()), x)
}

// quotient divides integers. The divisors that can trap, 0 and -1, multiply instead.
func quotient(b *ir.Builder, t ir.Type, x, y *ir.Value) *ir.Value {
	traps := arith.CompareInts(b, arith.EQ, y, arith.Zero(b, y.Type()))
	if !migraphx.IsUnsigned(t) {
		traps = arith.Apply(b, arith.OrIOp, traps, arith.CompareInts(b, arith.EQ, y, arith.Int(b, y.Type(), -1)))
	}
	divisor := arith.Select(b, traps, arith.Int(b, y.Type(), 1), y)
	return arith.Select(b, traps, arith.Apply(b, arith.MulIOp, x, y), arith.Apply(b, bySign(t, arith.DivSIOp, arith.DivUIOp), x, divisor))
}

// power raises an integer. math.ipowi reads its exponent as signed, and divides by a base of 0 if that is negative.
func power(b *ir.Builder, t ir.Type, base, exponent *ir.Value) *ir.Value {
	word := ir.IntType{Bits: max(ir.Bits(t), 32)}
	base, exponent = arith.Convert(b, base, t, word), arith.Convert(b, exponent, t, word)
	zero, one := arith.Zero(b, word), arith.Int(b, word, 1)
	var result *ir.Value
	if migraphx.IsUnsigned(t) {
		half := arith.Apply(b, math.IPowIOp, base, arith.Apply(b, arith.ShRUIOp, exponent, one))
		even := arith.CompareInts(b, arith.EQ, arith.Apply(b, arith.AndIOp, exponent, one), zero)
		result = arith.Mul(b, arith.Mul(b, half, half), arith.Select(b, even, one, base))
	} else {
		divides := arith.Mul(b, arith.CompareInts(b, arith.EQ, base, zero), arith.CompareInts(b, arith.SLT, exponent, zero))
		result = arith.Apply(b, math.IPowIOp, base, arith.Select(b, divides, one, exponent))
	}
	return arith.Convert(b, result, word, t)
}
