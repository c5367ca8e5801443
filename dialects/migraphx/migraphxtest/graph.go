package migraphxtest

import (
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// known is a value of a graph with its elements, which are computed as the graph grows.
type known struct {
	*ir.Value
	elements *eval.Tensor
	peak     float64 // the greatest magnitude
	grain    float64 // the greatest power of two, up to 1, that divides every element
	slip     float64 // how far rounding may take a sound lowering from the elements; 0 if it must hit them
}

func (k *known) elem() ir.Type { return k.elements.Elem }
func (k *known) shape() []int  { return slices.Clone(k.elements.Shape) }

type grapher struct {
	drawer
	fill Fill
	pool []*known
}

// DrawGraph returns a random function @main of migraphx ops: views, elementwise ops, quantization,
// contractions and reductions, with calls, several results and odd strides.
//
// Most values are exact at every stage. Only those go through ops with jumps, such as floor or greater.
func DrawGraph(seed uint64) (*Problem, error) {
	g := &grapher{drawer: newDrawer(seed, Options{}), fill: Quarters(seed)}
	f, b := newMain()
	g.b = b
	g.keep(g.input(pick[ir.Type](g.drawer, ir.F32, ir.F32, ir.F16, ir.BF16, si8), g.sizes(g.between(1, 4))))
	for range g.between(2, 12) {
		x := g.pool[len(g.pool)-1]
		if g.IntN(4) == 0 {
			x = pick(g.drawer, g.pool...)
		}
		step := pick(g.drawer, g.view, g.view, g.arithmetic, g.arithmetic, g.jump, g.smooth, g.cast, g.dot, g.convolution, g.reduce)
		g.keep(step(x))
	}
	var results []*ir.Value
	var slips []float64
	for _, x := range slices.Backward(g.pool) {
		if migraphx.TypeOf(x.Value).Writable() == nil && (results == nil || g.IntN(6) == 0) {
			results, slips = append(results, x.Value), append(slips, x.slip)
		}
	}
	if err := finish(f, b, results...); err != nil {
		return nil, err
	}
	p, err := New(f, g.fill)
	p.slips = slips
	return p, err
}

// keep offers x to later ops, unless it is too large or too vague to tell a right result from a wrong one.
func (g *grapher) keep(x *known) {
	const maxElements, maxPeak, maxRelativeSlip = 3000, 400, 0.05
	if x != nil && x.elements.Len() <= maxElements && (!ir.IsFloat(x.elem()) || x.peak <= maxPeak && x.slip <= maxRelativeSlip*x.peak) {
		g.pool = append(g.pool, x)
	}
}

func measure(v *ir.Value, elements *eval.Tensor) *known {
	values := elements.Values()
	k := &known{Value: v, elements: eval.Stored(migraphx.TypeOf(v), values), grain: 1}
	for _, s := range values {
		x := s.Number(elements.Elem)
		for k.peak = max(k.peak, math.Abs(x)); math.Abs(math.Mod(x, k.grain)) > 0; {
			k.grain /= 2
		}
	}
	return k
}

func (g *grapher) input(elem ir.Type, shape []int) *known {
	v := g.argument(elem, shape)
	t := migraphx.TypeOf(v)
	return measure(v, eval.Stored(t, Logical(t, g.fill.flat(v.Index(), t))))
}

// constant returns an array that holds x everywhere.
func (g *grapher) constant(elem ir.Type, shape []int, x float64) *known {
	one := g.derive(migraphx.NewLiteral(g.b, ir.Dense(ir.Tensor(elem, 1), ir.FloatScalar(x))), 0)
	return g.derive(migraphx.NewMultibroadcast(g.b, one.Value, shape...), 0, one)
}

// operand returns an array of that type: an earlier value, a broadcast, a literal or a new argument.
func (g *grapher) operand(elem ir.Type, shape []int) *known {
	fitting := slices.DeleteFunc(slices.Clone(g.pool), func(k *known) bool { return k.elem() != elem || !slices.Equal(k.shape(), shape) })
	switch kind := g.IntN(6); {
	case kind < 3 && len(fitting) > 0:
		return pick(g.drawer, fitting...)
	case kind == 3:
		axis := g.IntN(len(shape))
		line := g.input(elem, shape[axis:axis+1])
		return g.derive(migraphx.NewBroadcast(g.b, line.Value, axis, shape...), 0, line)
	case kind == 4:
		t := migraphx.Standard(elem, shape...)
		return g.derive(migraphx.NewLiteral(g.b, ir.Dense(ir.Tensor(elem, shape...), Logical(t, g.fill.flat(g.Int(), t))...)), 0)
	}
	return g.input(elem, shape)
}

// derive evaluates the op that was just built. Before its result is rounded, it is at most slip away from the truth.
func (g *grapher) derive(v *ir.Value, slip float64, operands ...*known) *known {
	op, _ := ir.As[migraphx.Computation](v.Op())
	tensors := make([]*eval.Tensor, len(operands))
	for i, x := range operands {
		tensors[i] = x.elements
	}
	k := measure(v, op.Compute(tensors...))
	if t, ok := k.elem().(ir.FloatType); ok {
		if slip > 0 || slices.ContainsFunc(k.elements.Values(), func(s ir.Scalar) bool { return t.Round(s.Float()) != s.Float() }) {
			k.slip = slip + epsilon(t)*(k.peak+slip) + t.Decode(1)
		}
	}
	if len(operands) > 0 && g.IntN(3) == 0 {
		v.SetType(g.layout(migraphx.TypeOf(v), false))
		if g.IntN(4) == 0 {
			k.Value = g.outline(v.Op())
		}
	}
	return k
}

func epsilon(t ir.FloatType) float64 { return math.Ldexp(1, -t.MantissaBits()) }

// outline moves op to a function of its own, and returns the result of a call.
func (g *grapher) outline(op *ir.Op) *ir.Value {
	name := fmt.Sprintf("part%d", g.Uint32())
	callee := fn.NewFunc(ir.Before(op.Parent()), name, ir.Function(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results())))
	call := fn.NewCall(g.b, name, ir.TypesOf(op.Results()), op.Operands()...)
	op.SetOperands(callee.Body().Args()...)
	callee.Body().Append(op)
	fn.NewReturn(ir.AtEnd(callee.Body(), op.Loc), op.Result(0))
	return call.Result(0)
}
