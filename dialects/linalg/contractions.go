package linalg

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
)

// The named contractions that are built by name. Dialect lists many more.
var (
	MatmulOp           = matmul("matmul", "Multiplies matrices", einsum{"mnk", "mk", "kn", "mn"})
	BatchMatmulOp      = matmul("batch_matmul", "Multiplies each pair of matrices", einsum{"bmnk", "bmk", "bkn", "bmn"})
	Conv2DNgchwGfchwOp = convolution("conv_2d_ngchw_gfchw", einsum{"ngfhwcHW", "ngchw", "gfcHW", "ngfhw"})
)

var contractionOps = []*ir.OpDef{
	contractOp, MatmulOp, BatchMatmulOp,
	matmul("batch_reduce_matmul", "Multiplies each pair of matrices, and adds the products", einsum{"bmnk", "bmk", "bkn", "mn"}),
	product("dot", "Multiplies vectors", einsum{"k", "k", "k", ""}),
	product("matvec", "Multiplies a matrix by a vector", einsum{"mk", "mk", "k", "m"}),
	product("vecmat", "Multiplies a vector by a matrix", einsum{"nk", "k", "kn", "n"}),
	product("batch_matvec", "Multiplies each matrix by its vector", einsum{"bmk", "bmk", "bk", "bm"}),
	product("batch_vecmat", "Multiplies each vector by its matrix", einsum{"bnk", "bk", "bkn", "bn"}),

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

	einsum{"mnk", "mk", "kn", "mn"}.fixed("quantized_matmul", "Multiplies matrices", shiftedProducts),
	einsum{"bmnk", "bmk", "bkn", "bmn"}.fixed("quantized_batch_matmul", "Multiplies each pair of matrices", shiftedProducts),
	quantized("conv_2d_nchw_fchw_q", einsum{"nfhwcHW", "nchw", "fcHW", "nfhw"}),
	quantized("conv_2d_nhwc_hwcf_q", einsum{"nhwfHWc", "nhwc", "HWcf", "nhwf"}),
	quantized("conv_2d_nhwc_fhwc_q", einsum{"nhwfHWc", "nhwc", "fHWc", "nhwf"}),
	quantized("conv_3d_ndhwc_dhwcf_q", einsum{"ndhwfDHWc", "ndhwc", "DHWcf", "ndhwf"}),
	quantized("conv_2d_ngchw_gfchw_q", einsum{"ngfhwcHW", "ngchw", "gfcHW", "ngfhw"}),
	quantized("conv_2d_nhwgc_gfhwc_q", einsum{"nhwgfHWc", "nhwgc", "gfHWc", "nhwgf"}),
	quantized("depthwise_conv_2d_nhwc_hwc_q", einsum{"nhwcHW", "nhwc", "HWc", "nhwc"}),
	quantized("depthwise_conv_2d_nhwc_hwcm_q", einsum{"nhwcmHW", "nhwc", "HWcm", "nhwcm"}),
}

// NewConvolution adds the named convolution def, which adds to init. It returns the result, or nil if init is a memref.
func NewConvolution(b *ir.Builder, def *ir.OpDef, input, filter, init *ir.Value, strides, dilations []int) *ir.Value {
	list := func(values []int) ir.Attr {
		return ir.Dense(ir.Tensor(ir.I64, len(values)), ir.DenseInts(ir.I64, values...).Values()...)
	}
	return NewNamed(b, def, ir.Attrs{stridesAttr: list(strides), dilationsAttr: list(dilations)}, init, input, filter)
}

var products = update{
	formula: "z[%[3]s] += x[%[1]s] * y[%[2]s]",
	payload: func(b *ir.Builder, attrs ir.Attrs, args []*ir.Value) *ir.Value {
		unsigned := attrs[castAttr] == castUnsigned
		return mulAdd(b, args, unsigned, unsigned)
	},
}

var shiftedProducts = update{
	formula:    "z[%[3]s] += (x[%[1]s] - x0) * (y[%[2]s] - y0)",
	zeroPoints: true,
	payload: func(b *ir.Builder, _ ir.Attrs, args []*ir.Value) *ir.Value {
		sum := args[4]
		shifted := func(x, zero *ir.Value) *ir.Value {
			return either(arith.SubFOp, arith.SubIOp)(b, []*ir.Value{convert(b, x, sum.Type(), false), convert(b, zero, sum.Type(), false)})
		}
		return arith.Add(b, sum, arith.Mul(b, shifted(args[0], args[2]), shifted(args[1], args[3])))
	},
}

func product(name, summary string, e einsum) *ir.OpDef { return e.fixed(name, summary, products) }
func convolution(name string, e einsum) *ir.OpDef      { return e.sliding(name, "Convolves", products) }
func quantized(name string, e einsum) *ir.OpDef        { return e.sliding(name, "Convolves", shiftedProducts) }

func matmul(name, summary string, e einsum) *ir.OpDef {
	def := e.describe(name, summary, products)
	def.Doc += " The optional indexing_maps transpose or broadcast the inputs."
	def.Properties = []string{mapsAttr, castAttr}
	plain := e.nest(nil, nil)
	k := products.over(func(op structured) (loopNest, error) {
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

var contractOp = defineNamed(ir.OpDef{
	Name: "linalg.contract",
	Doc:  "Does `z += x * y` under any indexing_maps whose subscripts are single loops. The loops that z lacks are reduced.",
	Example: `%r = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (n, m)>]
  ins(%x, %y : tensor<4x2xf32>, tensor<3x4xf32>) outs(%z : tensor<3x2xf32>) -> tensor<3x2xf32>`,
	Properties: []string{mapsAttr, castAttr},
}, products.over(func(op structured) (loopNest, error) {
	maps, err := statedMaps(op.Op)
	if err != nil || len(maps) == 0 {
		return loopNest{}, err
	}
	var kept []int
	for i, m := range maps {
		var plain bool
		if kept, plain = m.Picked(); !plain {
			return loopNest{}, fmt.Errorf("indexing map #%d is %v, but each subscript must be a loop of its own", i, m)
		}
	}
	iterators := slices.Repeat([]Iterator{Reduction}, maps[len(maps)-1].NumDims)
	for _, loop := range kept {
		iterators[loop] = Parallel
	}
	return loopNest{maps, iterators}, nil
}))
