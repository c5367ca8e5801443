package migraphx

import (
	"math"

	"github.com/convir/convir/ir"
)

// The signed integer types that MIGraphX sends.
var (
	si8  = ir.IntType{Bits: 8, Sign: ir.Signed}
	ui8  = ir.IntType{Bits: 8, Sign: ir.Unsigned}
	si32 = ir.IntType{Bits: 32, Sign: ir.Signed}
)

// Signless returns an element type without its signedness.
func Signless(elem ir.Type) ir.Type {
	if t, ok := elem.(ir.IntType); ok {
		return ir.IntType{Bits: t.Bits}
	}
	return elem
}

// IsUnsigned reports whether an element type is an integer that is never negative. Signless ones but i1 count as signed.
func IsUnsigned(elem ir.Type) bool {
	t, ok := elem.(ir.IntType)
	return ok && (t.Sign == ir.Unsigned || t == ir.I1)
}

// IntRange returns the least and the greatest value of an integer type.
func IntRange(t ir.IntType) (least, greatest ir.Scalar) {
	if IsUnsigned(t) {
		return 0, math.MaxUint64 >> (64 - t.Bits)
	}
	greatest = math.MaxInt64 >> (64 - t.Bits)
	return ^greatest, greatest
}

// HasInfinity reports whether a float type can hold one.
func HasInfinity(t ir.FloatType) bool { return math.IsInf(t.Round(math.Inf(1)), 1) }

func isNumber(t ir.Type) bool {
	_, integer := t.(ir.IntType)
	return integer || ir.IsFloat(t)
}

// fromNumber returns x as an element of type t: as it is for a float; truncated and saturated for an integer, NaN giving 0.
func fromNumber(t ir.Type, x float64) ir.Scalar {
	integer, ok := t.(ir.IntType)
	if !ok {
		return ir.FloatScalar(x)
	}
	switch least, greatest := IntRange(integer); {
	case math.IsNaN(x):
		return 0
	case x <= least.Number(t):
		return least
	case x >= greatest.Number(t):
		return greatest
	case x < 0:
		return ir.IntScalar(int64(x))
	}
	return ir.Scalar(x)
}

// roundFinite returns the finite value of t nearest to x, or NaN.
func roundFinite(t ir.FloatType, x float64) ir.Scalar {
	return ir.FloatScalar(t.Round(min(max(x, -t.Max()), t.Max())))
}

// convert is the formula of migraphx.convert.
func convert(from, to ir.Type, s ir.Scalar) ir.Scalar {
	switch float, toFloat := to.(ir.FloatType); {
	case toFloat && HasInfinity(float):
		return ir.FloatScalar(float.Round(s.Number(from)))
	case toFloat:
		return roundFinite(float, s.Number(from))
	case ir.IsFloat(from):
		return fromNumber(to, s.Float())
	}
	return ir.Fit(to, s)
}

func less(t ir.Type, a, b ir.Scalar) bool {
	switch {
	case ir.IsFloat(t):
		return a.Float() < b.Float()
	case IsUnsigned(t):
		return a < b
	}
	return a.Int() < b.Int()
}

func maximum(t ir.Type, a, b ir.Scalar) ir.Scalar {
	switch {
	case ir.IsFloat(t):
		return ir.FloatScalar(max(a.Float(), b.Float()))
	case less(t, a, b):
		return b
	}
	return a
}

func minimum(t ir.Type, a, b ir.Scalar) ir.Scalar {
	switch {
	case ir.IsFloat(t):
		return ir.FloatScalar(min(a.Float(), b.Float()))
	case less(t, a, b):
		return a
	}
	return b
}

// quotient divides integers, rounding toward zero. Division by zero gives zero.
func quotient(t ir.Type, a, b ir.Scalar) ir.Scalar {
	switch {
	case b == 0:
		return 0
	case IsUnsigned(t):
		return a / b
	}
	return ir.IntScalar(a.Int() / b.Int())
}

// power raises an integer. A negative exponent leaves something only of 1 and -1.
func power(t ir.Type, base, exponent ir.Scalar) ir.Scalar {
	if less(t, exponent, 0) && base != 1 && base.Int() != -1 {
		return 0
	}
	result := ir.Scalar(1)
	for ; exponent != 0; exponent, base = exponent>>1, base*base {
		if exponent&1 != 0 {
			result *= base
		}
	}
	return result
}
