package migraphxtest

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Direction says which of a convolution's three arrays is the result.
type Direction int

// The directions.
const (
	Forward Direction = iota
	BackwardData
	BackwardWeight
)

// Options bound what Draw may choose. Each zero field stands for the default in its comment.
type Options struct {
	Directions []Direction // all three
	// Elems are the operands' types: f32, f16, bf16, si8 and two of fp8. Bytes are always drawn forward.
	Elems []ir.Type

	MaxRank     int // spatial dimensions: 3
	MaxBatch    int // 3
	MaxGroups   int // 3
	MaxChannels int // in and out, for each group: 4
	ChannelStep int // channels are a multiple of this: 1
	MaxImage    int // the size of a 2-D image's side; other ranks have about as many pixels: 7
	RowStep     int // the image's last side is a multiple of this, and often padded to keep its length: 1
	MaxTaps     int // along each dimension: 3

	Dense        bool // only dense layouts: no gaps, broadcasts or overlaps
	ChannelsLast bool // only that order
	NoEpilogue   bool // the convolution alone
	Dot          bool // a batched matrix product instead, with up to MaxChannels terms and columns, and MaxImage squared rows
}

// Shape is a convolution, whichever of its arrays is asked for.
type Shape struct {
	Window                migraphx.Window
	Image, Filter, Result []int
}

type drawer struct {
	*rand.Rand
	Options
	b *ir.Builder
}

func newDrawer(seed uint64, o Options) drawer {
	if o.Directions == nil {
		o.Directions = []Direction{Forward, BackwardData, BackwardWeight}
	}
	if o.Elems == nil {
		o.Elems = []ir.Type{ir.F32, ir.F32, ir.F16, ir.F16, ir.BF16, ir.BF16, si8, ir.F8E4M3FN, ir.F8E5M2FNUZ}
	}
	o.MaxRank, o.MaxBatch, o.MaxGroups = cmp.Or(o.MaxRank, 3), cmp.Or(o.MaxBatch, 3), cmp.Or(o.MaxGroups, 3)
	o.MaxChannels, o.ChannelStep = cmp.Or(o.MaxChannels, 4), cmp.Or(o.ChannelStep, 1)
	o.MaxImage, o.MaxTaps, o.RowStep = cmp.Or(o.MaxImage, 7), cmp.Or(o.MaxTaps, 3), cmp.Or(o.RowStep, 1)
	return drawer{Rand: rand.New(rand.NewPCG(seed, seed)), Options: o}
}

var si8, ui8 = ir.IntType{Bits: 8, Sign: ir.Signed}, ir.IntType{Bits: 8, Sign: ir.Unsigned}

// DrawShape returns the sizes and the window of a random convolution.
func DrawShape(seed uint64, o Options) Shape { return newDrawer(seed, o).shape() }

// Draw returns a random convolution as the function @main: rank, sizes, window, direction, types, layouts and epilogue.
//
// Its arguments are [Quarters], so a bare convolution needs no slack.
func Draw(seed uint64, o Options) (*Problem, error) {
	d := newDrawer(seed, o)
	f, b := newMain()
	d.b = b
	contraction := d.convolution
	if d.Dot {
		contraction = d.dot
	}
	y, slack := contraction(), 0.0
	if !d.NoEpilogue && d.IntN(2) == 0 {
		y, slack = d.epilogue(y), 2
	}
	y.SetType(d.layout(migraphx.TypeOf(y), false))
	if err := finish(f, b, y); err != nil {
		return nil, err
	}
	p, err := New(f, Quarters(seed))
	p.Slack = slack
	return p, err
}

func (d drawer) channels() int {
	return d.ChannelStep * d.between(1, max(d.MaxChannels/d.ChannelStep, 1))
}

func (d drawer) shape() Shape {
	rank, groups := d.between(1, d.MaxRank), d.oftenLeast(1, d.MaxGroups)
	n, c, k := d.between(1, d.MaxBatch), d.channels(), d.channels()
	s := Shape{migraphx.Window{Group: groups}, []int{n, groups * c}, []int{groups * k, c}, []int{n, groups * k}}
	w := &s.Window
	for axis := range rank {
		taps, stride, dilation := d.between(1, d.MaxTaps), d.oftenLeast(1, 3), d.oftenLeast(1, 3)
		low, high, span := d.oftenLeast(0, 3), d.oftenLeast(0, 3), dilation*(taps-1)+1
		if rank > 2 { // or padding alone would make the result large
			low, high = min(low, 2), min(high, 1)
		}
		size := max(d.between(1, max(2*d.MaxImage/rank, 2)), span-low-high)
		if axis == rank-1 && d.RowStep > 1 {
			if size = affine.RoundUp(max(size, span), d.RowStep); low < span && d.IntN(2) == 0 {
				high = span - 1 - low
			}
		}
		w.Stride, w.Dilation = append(w.Stride, stride), append(w.Dilation, dilation)
		w.PadLow, w.PadHigh = append(w.PadLow, low), append(w.PadHigh, high)
		s.Image, s.Filter, s.Result = append(s.Image, size), append(s.Filter, taps), append(s.Result, (size+low+high-span)/stride+1)
	}
	return s
}

func (d drawer) convolution() *ir.Value {
	s, elem, direction := d.shape(), d.Elems[d.IntN(len(d.Elems))], d.Directions[d.IntN(len(d.Directions))]
	var y *ir.Value
	switch {
	case ir.Bits(elem) == 8:
		return migraphx.NewQuantConvolution(d.b, d.argument(elem, s.Image), d.argument(elem, s.Filter), s.Window)
	case direction == BackwardData:
		y = migraphx.NewBackwardsData(d.b, d.argument(elem, s.Result), d.argument(elem, s.Filter), s.Window, s.Image[2:]...)
	case direction == BackwardWeight:
		y = migraphx.NewBackwardsWeight(d.b, d.argument(elem, s.Image), d.argument(elem, s.Result), s.Window, s.Filter[2:]...)
	default:
		y = migraphx.NewConvolution(d.b, d.argument(elem, s.Image), d.argument(elem, s.Filter), s.Window)
	}
	if d.IntN(4) == 0 {
		y.SetType(migraphx.TypeOf(y).WithElem(ir.F32))
	}
	return y
}

func (d drawer) dot() *ir.Value {
	batch, rows, terms, columns := d.oftenLeast(1, d.MaxBatch), d.between(1, d.MaxImage*d.MaxImage), d.channels(), d.channels()
	elem := d.Elems[d.IntN(len(d.Elems))]
	lhs, rhs := d.argument(elem, []int{batch, rows, terms}), d.argument(elem, []int{batch, terms, columns})
	if ir.Bits(elem) == 8 {
		return migraphx.NewQuantDot(d.b, lhs, rhs)
	}
	return migraphx.NewDot(d.b, lhs, rhs)
}

// epilogue adds a bias, and perhaps a residual and a relu. Integers are dequantized first, and perhaps quantized again.
func (d drawer) epilogue(y *ir.Value) *ir.Value {
	shape, quantized := migraphx.TypeOf(y).Shape(), !ir.IsFloat(migraphx.TypeOf(y).Elem())
	scale := func(x float64) *ir.Value {
		return migraphx.NewMultibroadcast(d.b, migraphx.NewLiteral(d.b, ir.Dense(ir.Tensor(ir.F32, 1), ir.FloatScalar(x))), shape...)
	}
	if quantized {
		y = migraphx.NewDequantize(d.b, y, scale(1.0/4096))
	}
	elem := migraphx.TypeOf(y).Elem()
	y = migraphx.NewElementwise(d.b, migraphx.AddOp, y, migraphx.NewBroadcast(d.b, d.argument(elem, shape[1:2]), 1, shape...))
	if d.IntN(2) == 0 {
		y = migraphx.NewElementwise(d.b, migraphx.AddOp, y, d.argument(elem, shape))
	}
	if d.IntN(2) == 0 {
		y = migraphx.NewElementwise(d.b, migraphx.ReluOp, y)
	}
	if quantized && d.IntN(2) == 0 {
		y = migraphx.NewQuantize(d.b, si8, y, scale(1.0/16))
	}
	return y
}

func (d drawer) argument(elem ir.Type, shape []int) *ir.Value {
	return d.b.Block().AddArg(d.layout(migraphx.Standard(elem, shape...), true))
}

// layout gives t new strides: mostly channels first or last, sometimes any order, and sometimes not dense.
func (d drawer) layout(t migraphx.Shaped, readOnly bool) migraphx.Shaped {
	shape, order := t.Shape(), d.Perm(t.Rank())
	switch kind := d.IntN(5); {
	case kind < 2 && !d.ChannelsLast || t.Rank() < 3:
		slices.Sort(order)
	case kind < 4 || d.ChannelsLast:
		slices.Sort(order)
		order = slices.Concat(order[:1], order[2:], order[1:2])
	}
	if d.Dense || d.IntN(3) > 0 {
		return t.InOrder(order...)
	}
	room := slices.Clone(shape)
	room[d.IntN(len(room))] += d.between(1, 3)
	strides := migraphx.Standard(t.Elem(), room...).InOrder(order...).Strides()
	switch kind := d.IntN(6); {
	case kind == 0: // no stride of 1
		for i := range strides {
			strides[i] *= 2
		}
	case kind == 1: // strides that do not divide
		strides[order[0]]++
	case kind == 2 && readOnly: // a broadcast
		strides[d.IntN(len(strides))] = 0
	case kind == 3 && readOnly: // an overlap
		strides[d.IntN(len(strides))] = d.between(1, 2)
	}
	return migraphx.Strided(t.Elem(), shape, strides)
}
