// Package math is MLIR's dialect of mathematical functions on scalars, vectors and tensors.
//
// Build its ops with arith.Apply. The interpreter computes in float64 and rounds once.
package math

import (
	"cmp"
	"math"

	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops of math.
var Dialect = &ir.Dialect{
	Name: "math",
	Doc:  "Mathematical functions, on scalars and on each element of vectors and tensors.",
	Ops: []*ir.OpDef{
		AbsFOp, CeilOp, FloorOp, RoundOp, RoundEvenOp, TruncOp, CopySignOp, FmaOp,
		ExpOp, Exp2Op, LogOp, Log2Op, SqrtOp, RsqrtOp, TanhOp, ErfOp, PowFOp,
		AbsIOp, IPowIOp,
	},
}

// The ops on floats.
var (
	AbsFOp      = elementwise.UnaryFloat("math.absf", "Gives a float's magnitude.", math.Abs)
	CeilOp      = elementwise.UnaryFloat("math.ceil", "Rounds up to a whole number.", math.Ceil)
	FloorOp     = elementwise.UnaryFloat("math.floor", "Rounds down to a whole number.", math.Floor)
	RoundOp     = elementwise.UnaryFloat("math.round", "Rounds to the nearest whole number, ties away from zero.", math.Round)
	RoundEvenOp = elementwise.UnaryFloat("math.roundeven", "Rounds to the nearest whole number, ties to even.", math.RoundToEven)
	TruncOp     = elementwise.UnaryFloat("math.trunc", "Rounds toward zero to a whole number.", math.Trunc)
	CopySignOp  = elementwise.BinaryFloat("math.copysign", "Gives the first operand's magnitude with the second's sign.", math.Copysign)
	FmaOp       = elementwise.Define(elementwise.Float("math.fma", "Gives x * y + z, rounded once.", 3, fusedMultiplyAdd))

	ExpOp   = elementwise.UnaryFloat("math.exp", "Raises e to a power.", math.Exp)
	Exp2Op  = elementwise.UnaryFloat("math.exp2", "Raises 2 to a power.", math.Exp2)
	LogOp   = elementwise.UnaryFloat("math.log", "Gives the natural logarithm.", math.Log)
	Log2Op  = elementwise.UnaryFloat("math.log2", "Gives the logarithm to base 2.", math.Log2)
	SqrtOp  = elementwise.UnaryFloat("math.sqrt", "Gives the square root.", math.Sqrt)
	RsqrtOp = elementwise.UnaryFloat("math.rsqrt", "Gives one over the square root.", func(x float64) float64 { return 1 / math.Sqrt(x) })
	TanhOp  = elementwise.UnaryFloat("math.tanh", "Gives the hyperbolic tangent.", math.Tanh)
	ErfOp   = elementwise.UnaryFloat("math.erf", "Gives the error function.", math.Erf)
	PowFOp  = elementwise.BinaryFloat("math.powf", "Raises a float to a power.", math.Pow)
)

// The ops on signed integers.
var (
	AbsIOp = elementwise.Define(elementwise.Signed("math.absi", "Gives a signed integer's magnitude; the least integer stays as it is.", 1,
		func(x, _ int64) int64 { return max(x, -x) }))
	IPowIOp = elementwise.Define(elementwise.Signed("math.ipowi", "Raises a signed integer to a power. A negative power rounds toward zero.", 2, power))
)

func power(base, exponent int64) int64 {
	if exponent < 0 {
		if base != 1 && base != -1 {
			return 0
		}
		exponent &= 1
	}
	result := int64(1)
	for ; exponent > 0; exponent, base = exponent>>1, base*base {
		if exponent&1 == 1 {
			result *= base
		}
	}
	return result
}

func fusedMultiplyAdd(op *ir.Op) elementwise.Kernel {
	t := elementwise.Out(op)
	if t == ir.F64 {
		return func(x, y, z ir.Scalar) ir.Scalar { return ir.FloatScalar(math.FMA(x.Float(), y.Float(), z.Float())) }
	}
	round := elementwise.Rounder(t)
	return func(x, y, z ir.Scalar) ir.Scalar { return round(addToOdd(x.Float()*y.Float(), z.Float())) }
}

// addToOdd makes the last bit of an inexact sum odd, so that rounding it again
// to a narrower type gives what rounding the exact sum would.
func addToOdd(x, y float64) float64 {
	sum := x + y
	fromY := sum - x
	lost := (x - (sum - fromY)) + (y - fromY)
	if lost == 0 || math.IsNaN(lost) || math.Float64bits(sum)&1 == 1 {
		return sum
	}
	return math.Nextafter(sum, math.Inf(cmp.Compare(lost, 0)))
}
