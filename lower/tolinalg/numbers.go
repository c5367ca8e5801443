package tolinalg

import (
	"math"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// Values are signless here, so these functions take the migraphx element type beside them.

// wide returns the type in which floats of type t are computed.
func wide(t ir.Type) ir.FloatType {
	if t == ir.F64 {
		return ir.F64
	}
	return ir.F32
}

// widen extends a narrow float to f32.
func widen(b *ir.Builder, x *ir.Value) *ir.Value {
	return arith.Convert(b, x, x.Type(), wide(x.Type()))
}

// narrow rounds a float to the type t.
func narrow(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value { return arith.Convert(b, x, x.Type(), t) }

// bySign picks what suits the element type t.
func bySign[T *ir.OpDef | arith.IntPredicate](t ir.Type, signed, unsigned T) T {
	if migraphx.IsUnsigned(t) {
		return unsigned
	}
	return signed
}

func maximum(b *ir.Builder, t ir.Type, x, y *ir.Value) *ir.Value {
	if ir.IsFloat(t) {
		return arith.Apply(b, arith.MaximumFOp, x, y)
	}
	return arith.Apply(b, bySign(t, arith.MaxSIOp, arith.MaxUIOp), x, y)
}

func minimum(b *ir.Builder, t ir.Type, x, y *ir.Value) *ir.Value {
	if ir.IsFloat(t) {
		return arith.Apply(b, arith.MinimumFOp, x, y)
	}
	return arith.Apply(b, bySign(t, arith.MinSIOp, arith.MinUIOp), x, y)
}

// clamp limits a float, and keeps a NaN.
func clamp(b *ir.Builder, x *ir.Value, low, high float64) *ir.Value {
	t := x.Type()
	return minimum(b, t, maximum(b, t, x, arith.Float(b, t, low)), arith.Float(b, t, high))
}

// convert is migraphx.convert on one element.
func convert(b *ir.Builder, x *ir.Value, from, to ir.Type) *ir.Value {
	switch float, toFloat := to.(ir.FloatType); {
	case from == to:
		return x
	case toFloat && !migraphx.HasInfinity(float):
		return saturate(b, arith.Convert(b, x, from, wide(from)), to)
	case toFloat && ir.Bits(to) == 8:
		return narrow(b, arith.Convert(b, x, from, wide(from)), to)
	case !toFloat && ir.IsFloat(from):
		return saturate(b, widen(b, x), to)
	}
	return arith.Convert(b, x, from, to)
}

// saturate converts an f32 or f64 to a finite value of type t. As an integer it is truncated, and NaN gives 0.
func saturate(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	float := x.Type().(ir.FloatType)
	if to, ok := t.(ir.FloatType); ok {
		limit := min(to.Max(), float.Max())
		return narrow(b, clamp(b, x, -limit, limit), to)
	}
	least, greatest := migraphx.IntRange(t.(ir.IntType))
	high := greatest.Number(t)
	exact := ir.Bits(t) <= float.MantissaBits()
	if !exact { // the greatest integer may be no float, so stop at the float below its successor
		high = float.Decode(float.Encode(math.Exp2(math.Round(math.Log2(high)))) - 1)
	}
	number := arith.Select(b, arith.CompareFloats(b, arith.Unordered, x, x), arith.Zero(b, float), x)
	n := arith.Convert(b, clamp(b, number, least.Number(t), high), float, t)
	if exact {
		return n
	}
	return arith.Select(b, arith.CompareFloats(b, arith.OGT, x, arith.Float(b, float, high)), arith.Splat(b, n.Type(), greatest), n)
}

// convertAll is migraphx.convert on a tensor.
func convertAll(b *ir.Builder, x *ir.Value, from, to ir.Type) *ir.Value {
	if migraphx.Signless(from) == migraphx.Signless(to) {
		return x
	}
	return mapElements(b, ir.Tensor(migraphx.Signless(to), shapeOf(x)...), []*ir.Value{x}, func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return convert(b, x[0], from, to)
	})
}
