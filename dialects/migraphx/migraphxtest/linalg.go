package migraphxtest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// whole is a tensor or a scalar of whole numbers, none greater in magnitude than bound.
type whole struct {
	*ir.Value
	bound float64
}

func (x whole) shape() []int { return ir.ShapeOf(x.Type()) }

const (
	argumentBound = 4
	exactBound    = 1 << 24 // f32 holds every whole number up to this
)

type linalgDrawer struct {
	drawer
	elem ir.Type
	pool []whole
}

// DrawLinalg returns a random function @main of linalg on tensors, as another front end might write it:
// named contractions, slices, pads, joins and arbitrary generics. All its numbers are whole, so it needs no slack.
func DrawLinalg(seed uint64) (*Problem, error) {
	d := &linalgDrawer{drawer: newDrawer(seed, Options{})}
	f, b := newMain()
	d.b, d.elem = b, pick[ir.Type](d.drawer, ir.F32, ir.I32)
	d.pool = []whole{d.input(d.elem, d.sizes(d.between(0, 3)))}
	for range d.between(1, 5) {
		for _, x := range pick(d.drawer, d.contraction, d.contraction, d.generic, d.generic, d.generic, d.insertion, d.concatenation)() {
			if x.bound <= exactBound {
				d.pool = append(d.pool, x)
			}
		}
	}
	var results []*ir.Value
	for _, x := range slices.Backward(d.pool) {
		if results == nil || d.IntN(2) == 0 {
			results = append(results, x.Value)
		}
	}
	if err := finish(f, b, results...); err != nil {
		return nil, err
	}
	return New(f, func(_, _ int, elem ir.Type) ir.Scalar {
		n := d.between(-argumentBound, argumentBound)
		if ir.IsFloat(elem) {
			return ir.FloatScalar(float64(n))
		}
		return ir.IntScalar(int64(n))
	})
}

func (d *linalgDrawer) input(elem ir.Type, shape []int) whole {
	return whole{d.b.Block().AddArg(ir.Tensor(elem, shape...)), argumentBound}
}

// operand returns a tensor of that shape: a new argument, a fill, or an earlier value made to fit.
func (d *linalgDrawer) operand(shape []int) whole {
	switch d.IntN(6) {
	case 0, 1:
		return d.input(d.elem, shape)
	case 2:
		n := d.IntN(3)
		return whole{linalg.NewFill(d.b, arith.Int(d.b, d.elem, n), tensor.NewEmpty(d.b, ir.Tensor(d.elem, shape...))), float64(n)}
	}
	x := d.pool[max(d.IntN(len(d.pool)+2)-2, d.IntN(len(d.pool)))]
	if len(x.shape()) == len(shape) {
		return d.resize(x, shape)
	}
	x.Value = tensor.Reshape(d.b, x.Value, affine.Product(x.shape()))
	x = d.resize(x, []int{affine.Product(shape)})
	return whole{tensor.Reshape(d.b, x.Value, shape...), x.bound}
}

// resize slices the dimensions of x that are too long, and pads those that are too short.
func (d *linalgDrawer) resize(x whole, shape []int) whole {
	sizes, low, high := x.shape(), make([]int, len(shape)), make([]int, len(shape))
	for i, size := range shape {
		sizes[i] = min(sizes[i], size)
		low[i] = d.between(0, size-sizes[i])
		high[i] = size - sizes[i] - low[i]
	}
	if !slices.Equal(sizes, x.shape()) {
		x.Value = tensor.NewExtractSlice(d.b, x.Value, d.window(sizes, x.shape()))
	}
	if !slices.Equal(sizes, shape) {
		x = whole{tensor.NewPad(d.b, x.Value, low, high, arith.Int(d.b, d.elem, d.IntN(2))), max(x.bound, 1)}
	}
	return x
}

// window places a slice of these sizes in a shape.
func (d drawer) window(sizes, shape []int) tensor.Window {
	w := tensor.Window{Sizes: sizes}
	for i, size := range sizes {
		step := d.oftenLeast(1, max((shape[i]-1)/max(size-1, 1), 1))
		w.Steps, w.Offsets = append(w.Steps, step), append(w.Offsets, d.IntN(shape[i]-(size-1)*step))
	}
	return w
}

func (d *linalgDrawer) insertion() []whole {
	source := pick(d.drawer, d.pool...)
	shape := source.shape()
	for i := range shape {
		shape[i] += d.oftenLeast(0, min(shape[i], 4))
	}
	dest := d.operand(shape)
	return []whole{{tensor.NewInsertSlice(d.b, source.Value, dest.Value, d.window(source.shape(), shape)), max(source.bound, dest.bound)}}
}

func (d *linalgDrawer) concatenation() []whole {
	first := pick(d.drawer, d.pool...)
	joined := first.shape()
	if len(joined) == 0 {
		return nil
	}
	dim, parts, bound := d.IntN(len(joined)), []*ir.Value{first.Value}, first.bound
	for range d.between(0, 2) {
		shape := first.shape()
		shape[dim] = d.between(1, 4)
		part := d.operand(shape)
		parts, bound, joined[dim] = append(parts, part.Value), max(bound, part.bound), joined[dim]+shape[dim]
	}
	return []whole{{d.b.Value(tensor.ConcatOp, ir.Tensor(d.elem, joined...), ir.Attrs{"dim": ir.Int(ir.I64, dim)}, parts...), bound}}
}

var contractionName = regexp.MustCompile(`matmul|matvec|vecmat|\.dot|conv_|pooling_[a-z]+_[a-z]+$`)

// contraction adds one of the named ops that multiply and add, or pool, on inputs that may be narrower than the sum.
func (d *linalgDrawer) contraction() []whole {
	def := pick(d.drawer, slices.DeleteFunc(slices.Clone(linalg.Dialect.Ops), func(def *ir.OpDef) bool { return !contractionName.MatchString(def.Name) })...)
	if d.IntN(4) == 0 {
		def = pick(d.drawer, linalg.MatmulOp, linalg.BatchMatmulOp)
	}
	var zeroPoints []*ir.Value
	if strings.HasSuffix(def.Name, "_q") || strings.Contains(def.Name, "quantized") {
		zeroPoints = []*ir.Value{arith.Int(d.b, d.elem, d.between(-1, 1)), arith.Int(d.b, d.elem, d.between(-1, 1))}
	}
	attrs := ir.Attrs{}
	build := func(sum, x, y whole) *ir.Value {
		return linalg.NewNamed(d.b, def, attrs, sum.Value, append([]*ir.Value{x.Value, y.Value}, zeroPoints...)...)
	}
	// The op tells its maps whatever its operands are, and the maps tell their shapes.
	probe := func() []affine.Map {
		op, _ := ir.As[linalg.Structured](build(d.pool[0], d.pool[0], d.pool[0]).Op())
		defer op.Generic().Erase()
		return op.Maps()
	}
	if slices.Contains(def.Properties, "strides") {
		rank := len(slices.DeleteFunc(probe()[0].Results(), func(e affine.Expr) bool { return len(e.Terms()) == 1 }))
		for _, name := range []string{"strides", "dilations"} {
			attrs[name] = ir.Dense(ir.Tensor(ir.I64, rank), ir.DenseInts(ir.I64, d.factors(d.between(1, 4), rank)...).Values()...)
		}
	}
	maps := probe()
	loops := d.loopSizes(maps[0].NumDims)
	x, y, sum := d.operand(spanned(maps[0], loops)), d.operand(spanned(maps[1], loops)), d.operand(spanned(maps[len(maps)-1], loops))
	if narrow := map[ir.Type]ir.Type{ir.F32: ir.F16, ir.I32: ir.I8}[d.elem]; d.IntN(3) == 0 {
		x, y = d.input(narrow, x.shape()), d.input(narrow, y.shape())
	}
	terms := float64(affine.Product(loops) / affine.Product(sum.shape()))
	return []whole{{build(sum, x, y), sum.bound + terms*(x.bound+1)*(y.bound+1)}}
}

func (d drawer) loopSizes(count int) []int {
	if count <= 4 {
		return d.sizes(count)
	}
	return d.factors(pick(d, 96, 360, 512, 1080), count)
}

// spanned returns the least shape that holds all that m takes from loops of these sizes.
func spanned(m affine.Map, loops []int) []int {
	point := make([]affine.Expr, len(loops))
	for i, size := range loops {
		point[i] = affine.Loop(i, size)
	}
	var shape []int
	for _, e := range m.Apply(point) {
		_, last, _ := e.Range()
		shape = append(shape, last+1)
	}
	return shape
}
