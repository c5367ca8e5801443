package linalg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

const (
	stridesAttr   = "strides"
	dilationsAttr = "dilations"
)

// The named contractions that are built by name. Dialect lists many more.
var (
	MatmulOp           = matmul("matmul", "Multiplies matrices", einsum{"mnk", "mk", "kn", "mn"})
	BatchMatmulOp      = matmul("batch_matmul", "Multiplies each pair of matrices", einsum{"bmnk", "bmk", "bkn", "bmn"})
	Conv2DNgchwGfchwOp = convolution("conv_2d_ngchw_gfchw", einsum{"ngfhwcHW", "ngchw", "gfcHW", "ngfhw"})
)

var contractionOps = []*ir.OpDef{
	MatmulOp, BatchMatmulOp,
	product("dot", "Multiplies vectors", einsum{"k", "k", "k", ""}),
	product("matvec", "Multiplies a matrix by a vector", einsum{"mk", "mk", "k", "m"}),
	product("vecmat", "Multiplies a vector by a matrix", einsum{"nk", "k", "kn", "n"}),

	product("conv_1d", "Convolves one channel", einsum{"wW", "w", "W", "w"}),
	product("conv_2d", "Convolves one channel", einsum{"hwHW", "hw", "HW", "hw"}),
	product("conv_3d", "Convolves one channel", einsum{"dhwDHW", "dhw", "DHW", "dhw"}),

	convolution("conv_1d_ncw_fcw", einsum{"nfwcW", "ncw", "fcW", "nfw"}),
	convolution("conv_1d_nwc_wcf", einsum{"nwfWc", "nwc", "Wcf", "nwf"}),
	convolution("conv_2d_nchw_fchw", einsum{"nfhwcHW", "nchw", "fcHW", "nfhw"}),
	convolution("conv_2d_nhwc_hwcf", einsum{"nhwfHWc", "nhwc", "HWcf", "nhwf"}),
	convolution("conv_2d_nhwc_fhwc", einsum{"nhwfHWc", "nhwc", "fHWc", "nhwf"}),
	convolution("conv_3d_ncdhw_fcdhw", einsum{"nfdhwcDHW", "ncdhw", "fcDHW", "nfdhw"}),
	convolution("conv_3d_ndhwc_dhwcf", einsum{"ndhwfDHWc", "ndhwc", "DHWcf", "ndhwf"}),

	Conv2DNgchwGfchwOp,
	convolution("conv_2d_ngchw_fgchw", einsum{"ngfhwcHW", "ngchw", "fgcHW", "ngfhw"}),
	convolution("conv_2d_nhwgc_gfhwc", einsum{"nhwgfHWc", "nhwgc", "gfHWc", "nhwgf"}),

	convolution("depthwise_conv_1d_ncw_cw", einsum{"nwcW", "ncw", "cW", "ncw"}),
	convolution("depthwise_conv_1d_nwc_wc", einsum{"nwcW", "nwc", "Wc", "nwc"}),
	convolution("depthwise_conv_1d_nwc_wcm", einsum{"nwcmW", "nwc", "Wcm", "nwcm"}),
	convolution("depthwise_conv_2d_nchw_chw", einsum{"nhwcHW", "nchw", "cHW", "nchw"}),
	convolution("depthwise_conv_2d_nhwc_hwc", einsum{"nhwcHW", "nhwc", "HWc", "nhwc"}),
	convolution("depthwise_conv_2d_nhwc_hwcm", einsum{"nhwcmHW", "nhwc", "HWcm", "nhwcm"}),
	convolution("depthwise_conv_3d_ncdhw_cdhw", einsum{"ndhwDHWc", "ncdhw", "cDHW", "ncdhw"}),
	convolution("depthwise_conv_3d_ndhwc_dhwc", einsum{"ndhwDHWc", "ndhwc", "DHWc", "ndhwc"}),
	convolution("depthwise_conv_3d_ndhwc_dhwcm", einsum{"ndhwmDHWc", "ndhwc", "DHWcm", "ndhwcm"}),
}

// NewConvolution adds the named convolution def, which adds to init. It returns the result, or nil if init is a memref.
func NewConvolution(b *ir.Builder, def *ir.OpDef, input, filter, init *ir.Value, strides, dilations []int) *ir.Value {
	list := func(values []int) ir.Attr {
		return ir.Dense(ir.Tensor(ir.I64, len(values)), ir.DenseInts(ir.I64, values...).Values()...)
	}
	return NewNamed(b, def, ir.Attrs{stridesAttr: list(strides), dilationsAttr: list(dilations)}, init, input, filter)
}

// einsum describes sum += x * y with a letter for each loop. A capital is the filter tap along
// the output position of that small letter; in x, the small letter stands for where the two meet.
type einsum struct{ loops, x, y, sum string }

// taps returns the capitals, in the order of the strides and dilations.
func (e einsum) taps() []rune {
	return slices.DeleteFunc([]rune(e.y), func(letter rune) bool { return letter > 'Z' })
}

func (e einsum) loop(letter rune) affine.Expr { return affine.Dim(strings.IndexRune(e.loops, letter)) }

// tapAlong returns which of the taps runs along an output position, or -1.
func (e einsum) tapAlong(letter rune) int { return slices.Index(e.taps(), letter-'a'+'A') }

func (e einsum) nest(strides, dilations []int) loopNest {
	var nest loopNest
	for i, letters := range []string{e.x, e.y, e.sum} {
		var subscripts []affine.Expr
		for _, letter := range letters {
			subscript := e.loop(letter)
			if d := e.tapAlong(letter); i == 0 && d >= 0 {
				subscript = subscript.Mul(strides[d]).Add(e.loop(e.taps()[d]).Mul(dilations[d]))
			}
			subscripts = append(subscripts, subscript)
		}
		nest.maps = append(nest.maps, affine.NewMap(len(e.loops), 0, subscripts...))
	}
	for _, letter := range e.loops {
		it := Reduction
		if strings.ContainsRune(e.sum, letter) {
			it = Parallel
		}
		nest.iterators = append(nest.iterators, it)
	}
	return nest
}

func (e einsum) ones() []int { return slices.Repeat([]int{1}, len(e.taps())) }

// describe returns the op's definition, with its formula and an example.
func (e einsum) describe(name, summary, more string) ir.OpDef {
	var formulas, types [3]string
	for i, letters := range []string{e.x, e.y, e.sum} {
		var subscripts []string
		var shape []int
		for _, letter := range letters {
			subscript, size := string(letter), 2+strings.IndexRune(e.loops, letter)%3
			if d := e.tapAlong(letter); i == 0 && d >= 0 {
				subscript, size = subscript+" + "+string(e.taps()[d]), size+1+strings.IndexRune(e.loops, e.taps()[d])%3
			}
			subscripts, shape = append(subscripts, subscript), append(shape, size)
		}
		formulas[i], types[i] = strings.Join(subscripts, ", "), ir.Tensor(ir.F32, shape...).String()
	}
	return ir.OpDef{
		Name: "linalg." + name,
		Doc: fmt.Sprintf("%s: `z[%s] += x[%s] * y[%s]`, in the element type of z.%s",
			summary, formulas[2], formulas[0], formulas[1], more),
		Example: fmt.Sprintf("%%r = linalg.%s ins(%%x, %%y : %s, %s) outs(%%z : %s) -> %[4]s", name, types[0], types[1], types[2]),
	}
}

func contraction(loops func(structured) (loopNest, error)) kind {
	return kind{inputs: 2, loops: loops, check: checkCast, payload: func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value {
		unsigned := attrs[castAttr] == castUnsigned
		return mulAdd(b, args, unsigned, unsigned)
	}}
}

func product(name, summary string, e einsum) *ir.OpDef {
	return defineNamed(e.describe(name, summary, ""), contraction(func(structured) (loopNest, error) {
		return e.nest(e.ones(), e.ones()), nil
	}))
}

func convolution(name string, e einsum) *ir.OpDef {
	def := e.describe(name, "Convolves", " The optional strides scale the output positions, and dilations the taps, which are in capitals.")
	def.Properties = []string{stridesAttr, dilationsAttr}
	return defineNamed(def, contraction(func(op structured) (loopNest, error) {
		steps := func(name string) ([]int, error) {
			if op.Attr(name) == nil {
				return e.ones(), nil
			}
			return shapes.List(op.Op, name, len(e.taps()), 1)
		}
		strides, badStrides := steps(stridesAttr)
		dilations, badDilations := steps(dilationsAttr)
		if err := cmp.Or(badStrides, badDilations); err != nil {
			return loopNest{}, err
		}
		return e.nest(strides, dilations), nil
	}))
}

func matmul(name, summary string, e einsum) *ir.OpDef {
	def := e.describe(name, summary, " The optional indexing_maps transpose or broadcast the inputs.")
	def.Properties = []string{mapsAttr, castAttr}
	plain := e.nest(nil, nil)
	k := contraction(func(op structured) (loopNest, error) {
		if op.Attr(mapsAttr) == nil {
			return e.nest(nil, nil), nil
		}
		maps, err := statedMaps(op.Op)
		for i, m := range maps[:min(len(maps), len(plain.maps))] {
			allowed, _ := plain.maps[i].Picked()
			if picked, ok := m.Picked(); !ok || slices.ContainsFunc(picked, func(d int) bool { return !slices.Contains(allowed, d) }) {
				return loopNest{}, fmt.Errorf("indexing map #%d is %v, which is no transpose or broadcast of %v", i, m, plain.maps[i])
			}
		}
		return loopNest{maps, slices.Clone(plain.iterators)}, err
	})
	k.defaults = ir.Attrs{mapsAttr: mapList(plain.maps)}
	return defineNamed(def, k)
}
