package migraphxtest

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Each step here adds ops that use x, and returns their result, or nil if it does not suit x.

func (g *grapher) view(x *known) *known {
	shape := x.shape()
	axis := g.IntN(len(shape))
	var y *ir.Value
	switch g.IntN(4) {
	case 0:
		y = migraphx.NewTranspose(g.b, x.Value, g.Perm(len(shape))...)
	case 1:
		y = migraphx.NewReshape(g.b, x.Value, g.factors(affine.Product(shape), g.between(1, 4))...)
	case 2:
		start := g.IntN(shape[axis])
		y = migraphx.NewSlice(g.b, x.Value, []int{axis}, []int{start}, []int{g.between(start+1, shape[axis])})
	default:
		if shape[axis] == 1 {
			shape[axis] = g.between(2, 8)
		} else if len(shape) < 5 {
			shape = slices.Insert(shape, 0, 2)
		}
		y = migraphx.NewMultibroadcast(g.b, x.Value, shape...)
	}
	return g.derive(y, x.slip, x)
}

func (g *grapher) apply(def *ir.OpDef, slip float64, operands ...*known) *known {
	var values []*ir.Value
	for _, x := range operands {
		values = append(values, x.Value)
	}
	return g.derive(migraphx.NewElementwise(g.b, def, values[0], values[1:]...), slip, operands...)
}

func (g *grapher) arithmetic(x *known) *known {
	def := pick(g.drawer, migraphx.AddOp, migraphx.AddOp, migraphx.SubOp, migraphx.MulOp, migraphx.MaxOp,
		migraphx.ReluOp, migraphx.AbsOp, migraphx.NegOp, migraphx.ClipOp, migraphx.DivOp)
	operands, slip := []*known{x}, x.slip
	if def == migraphx.DivOp && ir.IsFloat(x.elem()) {
		return g.apply(def, slip, x, g.constant(x.elem(), x.shape(), pick(g.drawer, 2.0, -3)))
	}
	for len(operands) < def.Operands {
		y := g.operand(x.elem(), x.shape())
		if operands, slip = append(operands, y), slip+y.slip; def == migraphx.MulOp {
			slip = productSlip(x, y)
		}
	}
	return g.apply(def, slip, operands...)
}

func productSlip(x, y *known) float64 { return x.slip*y.peak + y.slip*x.peak + x.slip*y.slip }

func (g *grapher) jump(x *known) *known {
	y := g.operand(x.elem(), x.shape())
	if x.slip > 0 || y.slip > 0 {
		return nil
	}
	if def := pick(g.drawer, migraphx.FloorOp, migraphx.CeilOp, nil, nil, nil); def != nil {
		return g.apply(def, 0, x)
	}
	holds := g.apply(pick(g.drawer, migraphx.GreaterOp, migraphx.EqualOp), 0, x, y)
	return g.apply(migraphx.WhereOp, 0, g.derive(migraphx.NewConvert(g.b, holds.Value, si8), 0, holds), x, y)
}

// smooth applies a function whose slope is below 2 where it is used.
func (g *grapher) smooth(x *known) *known {
	const slope, ownError = 2, 1e-6
	if !ir.IsFloat(x.elem()) {
		return nil
	}
	if g.IntN(2) == 0 {
		return g.apply(pick(g.drawer, migraphx.TanhOp, migraphx.SigmoidOp, migraphx.ErfOp), slope*x.slip+ownError, x)
	}
	if x = g.apply(migraphx.AbsOp, x.slip, x); g.IntN(3) == 0 {
		x = g.apply(migraphx.NegOp, x.slip, x)
		return g.apply(migraphx.ExpOp, slope*x.slip+ownError, x)
	}
	x = g.apply(migraphx.AddOp, x.slip, x, g.constant(x.elem(), x.shape(), 1))
	return g.apply(pick(g.drawer, migraphx.SqrtOp, migraphx.RsqrtOp, migraphx.LogOp, migraphx.RecipOp), slope*x.slip+ownError*x.peak, x)
}

func (g *grapher) cast(x *known) *known {
	float := pick[ir.Type](g.drawer, ir.F32, ir.F16, ir.BF16)
	switch kind := g.IntN(4); {
	case kind == 0 || x.slip > 0:
		return g.derive(migraphx.NewConvert(g.b, x.Value, float), x.slip, x)
	case kind == 1 && !ir.IsFloat(x.elem()) && ir.Bits(x.elem()) == 8:
		return g.derive(migraphx.NewUnpack(g.b, x.Value, g.IntN(len(x.shape()))), 0, x)
	case !ir.IsFloat(x.elem()) || ir.Bits(x.elem()) == 8:
		scale := g.constant(float, x.shape(), 1.0/64)
		return g.derive(migraphx.NewDequantize(g.b, x.Value, scale.Value), 0, x, scale)
	}
	elem, scale := pick[ir.Type](g.drawer, si8, si8, ui8, ir.F8E4M3FN, ir.F8E4M3FNUZ), g.constant(x.elem(), x.shape(), 0.5)
	if bias := g.operand(elem, x.shape()); !ir.IsFloat(elem) {
		return g.derive(migraphx.NewQuantize(g.b, elem, x.Value, scale.Value, bias.Value), 0, x, scale, bias)
	}
	return g.derive(migraphx.NewQuantize(g.b, elem, x.Value, scale.Value), 0, x, scale)
}

// sumSlip bounds the error of a sum in f32. It is 0 if every partial sum is a float.
func sumSlip(terms int, peak, grain, slip float64) float64 {
	n := float64(terms)
	if slip == 0 && n*peak*epsilon(ir.F32) <= grain {
		return 0
	}
	return n*slip + n*n*(peak+slip)*epsilon(ir.F32)
}

func (g *grapher) contract(y *ir.Value, a, b *known) *known {
	op, _ := ir.As[migraphx.Contraction](y.Op())
	return g.derive(y, sumSlip(op.Terms(), a.peak*b.peak, a.grain*b.grain, productSlip(a, b)), a, b)
}

func isQuantized(t ir.Type) bool { return t == si8 || ir.IsFloat(t) && ir.Bits(t) == 8 }
func isWideFloat(t ir.Type) bool { return ir.IsFloat(t) && ir.Bits(t) > 8 }

func (g *grapher) dot(x *known) *known {
	shape := x.shape()
	batch := len(shape) - 2
	if batch < 0 || !isQuantized(x.elem()) && !isWideFloat(x.elem()) {
		return nil
	}
	a, b, other := x, x, g.sizes(1)[0]
	if g.IntN(3) == 0 {
		a = g.operand(x.elem(), append(shape[:batch], other, shape[batch]))
	} else {
		b = g.operand(x.elem(), append(shape[pick(g.drawer, 0, batch):batch], shape[batch+1], other))
	}
	if isQuantized(x.elem()) {
		return g.contract(migraphx.NewQuantDot(g.b, a.Value, b.Value), a, b)
	}
	return g.contract(migraphx.NewDot(g.b, a.Value, b.Value), a, b)
}

func (g *grapher) convolution(x *known) *known {
	image := x.shape()
	if len(image) < 3 || !isQuantized(x.elem()) && !isWideFloat(x.elem()) {
		return nil
	}
	w := migraphx.Window{Group: pick(g.drawer, 1, g.factors(image[1], 2)[0])}
	k := g.between(1, 4)
	filter, result := []int{w.Group * k, image[1] / w.Group}, []int{image[0], w.Group * k}
	for _, size := range image[2:] {
		stride, dilation, low, high := g.oftenLeast(1, 2), g.oftenLeast(1, 2), g.oftenLeast(0, 1), g.oftenLeast(0, 1)
		padded := size + low + high
		taps := g.between(1, min((padded-1)/dilation+1, 3))
		w.Stride, w.Dilation, w.PadLow, w.PadHigh = append(w.Stride, stride), append(w.Dilation, dilation), append(w.PadLow, low), append(w.PadHigh, high)
		filter, result = append(filter, taps), append(result, (padded-dilation*(taps-1)-1)/stride+1)
	}
	switch direction := pick(g.drawer, g.Directions...); {
	case isQuantized(x.elem()):
		f := g.operand(x.elem(), filter)
		return g.contract(migraphx.NewQuantConvolution(g.b, x.Value, f.Value, w), x, f)
	case direction == BackwardData:
		f := g.operand(x.elem(), slices.Concat([]int{image[1], k}, filter[2:]))
		w.PadLow, w.PadHigh = nil, nil
		return g.contract(migraphx.NewBackwardsData(g.b, x.Value, f.Value, w), x, f)
	case direction == BackwardWeight:
		dy := g.operand(x.elem(), result)
		return g.contract(migraphx.NewBackwardsWeight(g.b, x.Value, dy.Value, w, filter[2:]...), x, dy)
	}
	f := g.operand(x.elem(), filter)
	return g.contract(migraphx.NewConvolution(g.b, x.Value, f.Value, w), x, f)
}

func (g *grapher) reduce(x *known) *known {
	rank := len(x.shape())
	axes := g.Perm(rank)[:g.oftenLeast(1, rank)]
	def := pick(g.drawer, migraphx.ReduceSumOp, migraphx.ReduceMaxOp, migraphx.ReduceMeanOp, migraphx.SoftmaxOp)
	if def == migraphx.SoftmaxOp {
		if !isWideFloat(x.elem()) {
			return nil
		}
		ownError := (float64(x.shape()[axes[0]]) + 4*x.peak + 8) * epsilon(ir.F32)
		return g.derive(migraphx.NewSoftmax(g.b, x.Value, axes[0]), math.Expm1(2*x.slip)+ownError, x)
	}
	y := migraphx.NewReduce(g.b, def, x.Value, axes...)
	op, _ := ir.As[migraphx.Reduce](y.Op())
	switch slip := sumSlip(op.Terms(), x.peak, x.grain, x.slip); def {
	case migraphx.ReduceSumOp:
		return g.derive(y, slip, x)
	case migraphx.ReduceMeanOp:
		return g.derive(y, slip/float64(op.Terms()), x)
	}
	return g.derive(y, x.slip, x)
}
