package migraphxtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

var (
	edgeFloats = [...]float64{0, math.Copysign(0, -1), 1, -1, 0.5, 1.5, 2.5, -2.5, 3, 0.3125, -7, 127.5, -128.5, 256, 65504,
		1 << 31, -1 << 31, 1 << 32, 1 << 63, 1 << 64, math.Inf(1), math.Inf(-1), math.NaN()}
	edgeIntegers = [len(edgeFloats)]int64{0, 1, -1, 2, -2, 3, 7, -8, 100, 127, -128, 200, 32767, -32768, 40000,
		math.MaxInt32, math.MinInt32, 1 << 40, math.MaxInt64, math.MinInt64, 5, -3, 64}
)

// Edges returns a problem for each elementwise op on each of these element types, and for each conversion between them.
// The operands hold every pair of zeros, ties, extremes, infinities and NaN. Only ops that round more than once have slack.
func Edges(elems ...ir.Type) ([]*Problem, error) {
	var problems []*Problem
	var failure error
	add := func(def *ir.OpDef, slack float64, result ir.Type, operands ...ir.Type) {
		p, err := edgeProblem(def, result, operands)
		if failure = cmp.Or(failure, err); err == nil {
			p.Slack, problems = slack, append(problems, p)
		}
	}
	for _, t := range elems {
		for _, def := range []*ir.OpDef{
			migraphx.AbsOp, migraphx.NegOp, migraphx.CeilOp, migraphx.FloorOp, migraphx.ReluOp, migraphx.ExpOp, migraphx.LogOp,
			migraphx.SqrtOp, migraphx.RsqrtOp, migraphx.RecipOp, migraphx.TanhOp, migraphx.AddOp, migraphx.SubOp, migraphx.MulOp,
			migraphx.DivOp, migraphx.PowOp, migraphx.MaxOp, migraphx.GreaterOp, migraphx.EqualOp, migraphx.ClipOp,
		} {
			add(def, 0, t, slices.Repeat([]ir.Type{t}, def.Operands)...)
		}
		if ir.IsFloat(t) {
			add(migraphx.SigmoidOp, 1, t, t)
			add(migraphx.ErfOp, 0, t, t)
		}
		for _, to := range elems {
			add(migraphx.ConvertOp, 0, to, t)
		}
		add(migraphx.WhereOp, 0, t, si8, t, t)
		// In f64 the division is the formula's own. In f32 only a small quotient is sure to round to the same integer.
		divided := ir.F64
		if !ir.IsFloat(t) && ir.Bits(t) <= 8 {
			divided = ir.F32
		}
		add(migraphx.QuantizeOp, 0, t, divided, divided)
		add(migraphx.QuantizeOp, 0, t, divided, divided, t)
		add(migraphx.DequantizeOp, 1, ir.F32, t, ir.F32)
		add(migraphx.DequantizeOp, 1, ir.F32, t, ir.F32, t)
	}
	return problems, failure
}

func edgeProblem(def *ir.OpDef, result ir.Type, operands []ir.Type) (*Problem, error) {
	const n = len(edgeFloats)
	length := n
	if len(operands) > 1 {
		length *= n
	}
	f, b := newMain()
	for _, elem := range operands {
		f.Body().AddArg(migraphx.Standard(elem, length))
	}
	if err := finish(f, b, b.Value(def, migraphx.Standard(result, length), nil, f.Body().Args()...)); err != nil {
		return nil, err
	}
	return New(f, func(arg, i int, elem ir.Type) ir.Scalar {
		at := [...]int{i, i / n, i/n + 3*i}[arg] % n
		if ir.IsFloat(elem) {
			return ir.FloatScalar(edgeFloats[at])
		}
		return ir.IntScalar(edgeIntegers[at])
	})
}
