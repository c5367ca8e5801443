package migraphx

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// The ops of two operands. All but max repeat an operand's dimensions of size 1.
var (
	AddOp = arithmetic("add", "Adds. Integers wrap.",
		func(a, b float64) float64 { return a + b }, func(_ ir.Type, a, b ir.Scalar) ir.Scalar { return a + b })
	SubOp = arithmetic("sub", "Subtracts. Integers wrap.",
		func(a, b float64) float64 { return a - b }, func(_ ir.Type, a, b ir.Scalar) ir.Scalar { return a - b })
	MulOp = arithmetic("mul", "Multiplies. Integers wrap.",
		func(a, b float64) float64 { return a * b }, func(_ ir.Type, a, b ir.Scalar) ir.Scalar { return a * b })
	DivOp = arithmetic("div", "Divides. Integers round toward zero, and give 0 when divided by 0.",
		func(a, b float64) float64 { return a / b }, quotient)
	PowOp = arithmetic("pow", "Raises to a power. Integers wrap, and a negative exponent gives 0 unless the base is 1 or -1.", math.Pow, power)

	GreaterOp = comparison("greater", "Gives 1 where the first operand is greater and 0 elsewhere, NaN included, in the operands' type.",
		func(t ir.Type, a, b ir.Scalar) bool { return less(t, b, a) })
	EqualOp = comparison("equal", "Gives 1 where the operands are equal and 0 elsewhere, NaN included, in the operands' type.",
		func(t ir.Type, a, b ir.Scalar) bool {
			if ir.IsFloat(t) {
				return a.Float() == b.Float()
			}
			return a == b
		})
	MaxOp = uniform("max", 2, "Takes the greater operand. NaN propagates, and +0 is above -0.", rule{types: notBoolean},
		func(t ir.Type, a, b, _ ir.Scalar) ir.Scalar { return maximum(t, a, b) })
)

// The ops of one operand. Those that have no meaning of their own for integers compute in f64 and convert back.
var (
	AbsOp = exact("abs", "Takes the magnitude. The least integer stays as it is.", math.Abs, magnitude)
	NegOp = exact("neg", "Negates. Integers wrap.", func(x float64) float64 { return -x },
		func(_ ir.Type, a ir.Scalar) ir.Scalar { return -a })
	CeilOp  = exact("ceil", "Rounds up to a whole number.", math.Ceil, func(_ ir.Type, a ir.Scalar) ir.Scalar { return a })
	FloorOp = exact("floor", "Rounds down to a whole number.", math.Floor, func(_ ir.Type, a ir.Scalar) ir.Scalar { return a })
	ReluOp  = exact("relu", "Replaces negative elements with zero. NaN propagates.", func(x float64) float64 { return max(x, 0) },
		func(t ir.Type, a ir.Scalar) ir.Scalar { return maximum(t, a, 0) })

	ExpOp     = function("exp", "Gives e to the power x.", Elementwise.keepsElem, math.Exp)
	LogOp     = function("log", "Gives the natural logarithm.", Elementwise.keepsElem, math.Log)
	SqrtOp    = function("sqrt", "Gives the square root.", Elementwise.keepsElem, math.Sqrt)
	RsqrtOp   = function("rsqrt", "Gives 1 / sqrt(x).", Elementwise.keepsElem, func(x float64) float64 { return 1 / math.Sqrt(x) })
	RecipOp   = function("recip", "Gives 1 / x.", Elementwise.keepsElem, func(x float64) float64 { return 1 / x })
	TanhOp    = function("tanh", "Gives the hyperbolic tangent.", Elementwise.keepsElem, math.Tanh)
	SigmoidOp = function("sigmoid", "Gives 1 / (1 + exp(-x)), for floats.", Elementwise.keepsFloat, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) })
	ErfOp     = function("erf", "Gives the error function, for floats.", Elementwise.keepsFloat, math.Erf)
)

// The ops of three operands.
var (
	ClipOp = uniform("clip", 3, "Limits the first operand to the range between the other two: min(max(x, low), high).", rule{types: Elementwise.keepsElem},
		func(t ir.Type, x, low, high ir.Scalar) ir.Scalar { return minimum(t, maximum(t, x, low), high) })
	WhereOp = rule{types: whereTypes, formula: func(Elementwise) Formula { return choose }}.define("where", 3,
		"Takes the second operand where the first, a byte, is not zero, and the third elsewhere.",
		"%r = migraphx.where %c, %a, %b : <4xsi8, 1>, <4xf32, 1>, <4xf32, 1> -> <4xf32, 1>")
)

// uniform defines an op whose operands and result have one element type t.
func uniform(name string, operands int, doc string, r rule, formula func(t ir.Type, a, b, c ir.Scalar) ir.Scalar) *ir.OpDef {
	r.formula = func(op Elementwise) Formula {
		t := op.Out().elem
		return func(a, b, c ir.Scalar) ir.Scalar { return formula(t, a, b, c) }
	}
	const array = "<2x4xf32, 4x1>"
	names, types := []string{"%a", "%b", "%c"}[:operands], slices.Repeat([]string{array}, operands)
	return r.define(name, operands, doc, fmt.Sprintf("%%r = migraphx.%s %s : %s -> %s", name, strings.Join(names, ", "), strings.Join(types, ", "), array))
}

func arithmetic(name, doc string, float func(a, b float64) float64, integer func(t ir.Type, a, b ir.Scalar) ir.Scalar) *ir.OpDef {
	return uniform(name, 2, doc, rule{types: Elementwise.keepsElem, broadcasts: true}, func(t ir.Type, a, b, _ ir.Scalar) ir.Scalar {
		if ir.IsFloat(t) {
			return ir.FloatScalar(float(a.Float(), b.Float()))
		}
		return ir.Fit(t, integer(t, a, b))
	})
}

func comparison(name, doc string, holds func(t ir.Type, a, b ir.Scalar) bool) *ir.OpDef {
	return uniform(name, 2, doc, rule{types: Elementwise.keepsElem, broadcasts: true}, func(t ir.Type, a, b, _ ir.Scalar) ir.Scalar {
		if holds(t, a, b) {
			return convert(ir.I1, t, 1)
		}
		return 0
	})
}

func exact(name, doc string, float func(float64) float64, integer func(ir.Type, ir.Scalar) ir.Scalar) *ir.OpDef {
	return uniform(name, 1, doc, rule{types: Elementwise.keepsElem}, func(t ir.Type, a, _, _ ir.Scalar) ir.Scalar {
		if ir.IsFloat(t) {
			return ir.FloatScalar(float(a.Float()))
		}
		return ir.Fit(t, integer(t, a))
	})
}

func function(name, doc string, types func(Elementwise) error, f func(float64) float64) *ir.OpDef {
	return uniform(name, 1, doc, rule{types: types}, func(t ir.Type, a, _, _ ir.Scalar) ir.Scalar { return fromNumber(t, f(a.Number(t))) })
}

func magnitude(t ir.Type, a ir.Scalar) ir.Scalar {
	if less(t, a, 0) {
		return -a
	}
	return a
}

func choose(condition, a, b ir.Scalar) ir.Scalar {
	if condition != 0 {
		return a
	}
	return b
}

func notBoolean(op Elementwise) error {
	if ir.Bits(op.In(0).elem) == 1 {
		return errors.New("does not take elements of one bit")
	}
	return op.keepsElem()
}

func whereTypes(op Elementwise) error {
	return cmp.Or(elemAmong("condition", []ir.Type{ir.I8, si8, ui8}, op.Operand(0)),
		sameElem("choices and result", op.Operand(1), op.Operand(2), op.Result(0)))
}
