package migraphx

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

var (
	convFloats     = slices.Concat(wideFloats, fp8s)
	convProperties = []string{"dilation", "group", "padding", "padding_mode", PerfConfig, "stride"}
)

const exampleWindow = "{dilation = [1], group = 2 : i64, padding = [1, 0], stride = [2]}"

// The convolutions.
var (
	ConvolutionOp = define("migraphx.convolution", 2,
		func(op node) Convolution { return Convolution{conv{contraction{op, convFloats, convFloats}}} },
		"Cross-correlates an input [N, C, in...] with a filter [K, C/group, taps...] into [N, K, out...]. "+
			"`padding` lists all lows, then all highs, and is filled with zeros. Products are summed in f32.",
		"%y = migraphx.convolution %x, %w "+exampleWindow+" : <1x4x8xf32, 32x8x1>, <6x2x3xf32, 6x3x1> -> <1x6x4xf32, 24x4x1>",
		convProperties...)
	QuantConvolutionOp = define("migraphx.quant_convolution", 2,
		func(op node) Convolution { return Convolution{conv{contraction{op, quantInputs, quantResults}}} },
		"A convolution of int8 or fp8 operands, summed in i32 or f32. It has no scale or zero point.",
		"%y = migraphx.quant_convolution %x, %w "+exampleWindow+" : <1x4x8xsi8, 32x8x1>, <6x2x3xsi8, 6x3x1> -> <1x6x4xsi32, 24x4x1>",
		convProperties...)
	BackwardsDataOp = define("migraphx.backwards_data_convolution", 2,
		func(op node) BackwardsData { return BackwardsData{conv{contraction{op, wideFloats, wideFloats}}} },
		"The gradient of a convolution with respect to its input; ONNX's ConvTranspose. It takes a gradient [N, C, in...] and a filter "+
			"[C, K/group, taps...], and cuts `padding` off the result. The optional `convir.output_padding` lengthens each "+
			"spatial dimension by less than its stride, for an input whose end the forward convolution never reached.",
		"%dx = migraphx.backwards_data_convolution %dy, %w "+exampleWindow+" : <1x6x4xf32, 24x4x1>, <6x2x3xf32, 6x3x1> -> <1x4x8xf32, 32x8x1>",
		convProperties...)
	BackwardsWeightOp = define("convir.backwards_weight_convolution", 2,
		func(op node) BackwardsWeight { return BackwardsWeight{conv{contraction{op, wideFloats, wideFloats}}} },
		"The gradient of a convolution with respect to its filter: from the input [N, C, in...] and the gradient [N, K, out...] "+
			"to [K, C/group, taps...]. The attributes are those of the forward convolution.",
		"%dw = convir.backwards_weight_convolution %x, %dy "+exampleWindow+" : <1x4x8xf32, 32x8x1>, <1x6x4xf32, 24x4x1> -> <6x2x3xf32, 6x3x1>",
		convProperties...)
)

// conv is what the three directions share.
type conv struct{ contraction }

// SpatialRank returns the number of dimensions after batch and channel.
func (op conv) SpatialRank() int { return op.In(0).Rank() - 2 }

func (op conv) check() error {
	switch first, second := op.In(0).Rank(), op.In(1).Rank(); {
	case first < 3:
		return fmt.Errorf("input needs a batch, a channel and at least one spatial dimension, but has rank %d", first)
	case second != first:
		return fmt.Errorf("operands must have one rank, but have %d and %d", first, second)
	}
	if err := op.contraction.check(); err != nil {
		return err
	}
	return op.checkWindow()
}

// Convolution is a forward convolution, quantized or not.
type Convolution struct{ conv }

// NewConvolution builds a migraphx.convolution whose result has x's element type.
func NewConvolution(b *ir.Builder, x, filter *ir.Value, w Window) *ir.Value {
	return build(b, ConvolutionOp, TypeOf(x).elem, w.completed(TypeOf(x)).attrs(), x, filter)
}

// NewQuantConvolution builds a migraphx.quant_convolution whose result has 32-bit elements of x's kind.
func NewQuantConvolution(b *ir.Builder, x, filter *ir.Value, w Window) *ir.Value {
	return build(b, QuantConvolutionOp, widened(x), w.completed(TypeOf(x)).attrs(), x, filter)
}

// Input returns the image, [N, C, in...].
func (op Convolution) Input() *ir.Value { return op.Operand(0) }

// Filter returns the weights, [K, C/group, taps...].
func (op Convolution) Filter() *ir.Value { return op.Operand(1) }

// Terms returns the number of products in one sum.
func (op Convolution) Terms() int { return affine.Product(op.In(1).Shape()[1:]) }

func (op Convolution) infer() ([]int, error) {
	if err := op.check(); err != nil {
		return nil, err
	}
	return op.Window().forward(op.In(0).Shape(), op.In(1).Shape())
}

// Compute returns y[n, k, o] = sum over c, t of x[n, g*C/G + c, o*stride + t*dilation - low] * w[k, c, t].
func (op Convolution) Compute(operands ...*eval.Tensor) *eval.Tensor {
	x, w, win := operands[0], operands[1], op.Window()
	channels, filters := w.Shape[1], w.Shape[0]/win.Group
	return op.slide(x, w, sliding{
		axisA: 1, axisB: 1, run: channels,
		start: func(n, k int) (a, b [2]int) { return [2]int{n, k / filters * channels}, [2]int{k, 0} },
		meets: func(d, o, t int) int { return o*win.Stride[d] + t*win.Dilation[d] - win.PadLow[d] },
	})
}

// BackwardsData is the gradient of a convolution with respect to its input.
type BackwardsData struct{ conv }

// NewBackwardsData builds a migraphx.backwards_data_convolution. Strides leave a choice of spatial
// sizes that the forward input may have had: give them as image, or none for the smallest.
func NewBackwardsData(b *ir.Builder, gradient, filter *ir.Value, w Window, image ...int) *ir.Value {
	w = w.completed(TypeOf(gradient))
	in, taps := TypeOf(gradient).Shape(), TypeOf(filter).Shape()
	attrs, rank := w.attrs(), len(image)
	if !slices.ContainsFunc([]int{len(in) - 2, len(taps) - 2, len(w.Stride), len(w.Dilation), len(w.PadLow), len(w.PadHigh)},
		func(n int) bool { return n != rank }) {
		// What the high padding can make up for needs no attribute that upstream lacks.
		high, extra := make([]int, rank), make([]int, rank)
		for d, size := range image {
			unreached := size + w.PadLow[d] + w.PadHigh[d] - w.Stride[d]*(in[2+d]-1) - w.span(d, taps[2+d])
			taken := max(min(unreached, w.PadHigh[d], w.Stride[d]-1), 0)
			high[d], extra[d] = w.PadHigh[d]-taken, max(min(unreached, w.Stride[d]-1)-taken, 0)
		}
		w.PadHigh = high
		if attrs = w.attrs(); slices.ContainsFunc(extra, func(n int) bool { return n != 0 }) {
			attrs[outputPadding] = ir.IntArray(extra...)
		}
	}
	result := build(b, BackwardsDataOp, TypeOf(gradient).elem, attrs, gradient, filter)
	if t := TypeOf(result); rank > 0 && t.Rank() > 2 {
		result.SetType(Standard(t.elem, append(t.Shape()[:2], image...)...))
	}
	return result
}

// Gradient returns the gradient of the forward result, [N, C, in...].
func (op BackwardsData) Gradient() *ir.Value { return op.Operand(0) }

// Filter returns the weights, [C, K/group, taps...].
func (op BackwardsData) Filter() *ir.Value { return op.Operand(1) }

// Terms returns the greatest number of products in one sum.
func (op BackwardsData) Terms() int {
	filter, w := op.In(1).Shape(), op.Window()
	terms := filter[0] / w.Group
	for d, taps := range filter[2:] {
		terms *= affine.CeilDiv(taps, w.Stride[d]/affine.GCD(w.Stride[d], w.Dilation[d]))
	}
	return terms
}

func (op BackwardsData) infer() ([]int, error) {
	if err := op.check(); err != nil {
		return nil, err
	}
	w, extra := op.Window(), make([]int, op.SpatialRank())
	if op.Attr(outputPadding) != nil {
		if err := op.checkSteps(outputPadding, 1, 0); err != nil {
			return nil, err
		}
		extra = op.IntsAttr(outputPadding)
	}
	for d := range extra {
		if extra[d] >= w.Stride[d] {
			return nil, fmt.Errorf("%s %s must be below the stride %s", outputPadding, list(extra), list(w.Stride))
		}
	}
	return w.backward(op.In(0).Shape(), op.In(1).Shape(), extra)
}

// Compute returns dx[n, g*K/G + k, o] = sum of dy[n, c, i] * w[c, k, t] over the c of group g and the i, t with i*stride + t*dilation - low = o.
func (op BackwardsData) Compute(operands ...*eval.Tensor) *eval.Tensor {
	dy, w, win := operands[0], operands[1], op.Window()
	channels, filters := w.Shape[0]/win.Group, w.Shape[1]
	return op.slide(dy, w, sliding{
		axisA: 1, axisB: 0, run: channels,
		start: func(n, k int) (a, b [2]int) {
			c := k / filters * channels
			return [2]int{n, c}, [2]int{c, k % filters}
		},
		meets: func(d, o, t int) int {
			if reach := o + win.PadLow[d] - t*win.Dilation[d]; reach%win.Stride[d] == 0 {
				return reach / win.Stride[d]
			}
			return -1
		},
	})
}

// BackwardsWeight is the gradient of a convolution with respect to its filter.
type BackwardsWeight struct{ conv }

// NewBackwardsWeight builds a convir.backwards_weight_convolution for a filter with these spatial sizes.
func NewBackwardsWeight(b *ir.Builder, x, gradient *ir.Value, w Window, taps ...int) *ir.Value {
	w = w.completed(TypeOf(x))
	shape := append([]int{1, 1}, taps...)
	if in, out := TypeOf(x).Shape(), TypeOf(gradient).Shape(); len(in) > 1 && len(out) > 1 {
		shape[0], shape[1] = out[1], max(in[1]/w.Group, 1)
	}
	return b.Value(BackwardsWeightOp, Standard(TypeOf(x).elem, shape...), w.attrs(), x, gradient)
}

// Input returns the forward convolution's image, [N, C, in...].
func (op BackwardsWeight) Input() *ir.Value { return op.Operand(0) }

// Gradient returns the gradient of its result, [N, K, out...].
func (op BackwardsWeight) Gradient() *ir.Value { return op.Operand(1) }

// Terms returns the number of products in one sum.
func (op BackwardsWeight) Terms() int { return op.In(1).Len() / op.In(1).Shape()[1] }

// infer takes the filter as declared, since strides leave a choice, and checks that it leads to the gradient's shape.
func (op BackwardsWeight) infer() ([]int, error) {
	if err := op.check(); err != nil {
		return nil, err
	}
	image, gradient, filter := op.In(0).Shape(), op.In(1).Shape(), op.Out().Shape()
	if len(filter) != len(image) {
		return nil, fmt.Errorf("result must have the operands' rank %d, but has %d", len(image), len(filter))
	}
	want, err := op.Window().forward(image, filter)
	if err == nil && !slices.Equal(gradient, want) {
		return nil, fmt.Errorf("gradient has shape %s, but convolving the input with a filter of shape %s gives %s", list(gradient), list(filter), list(want))
	}
	return filter, err
}

// Compute returns dw[k, c, t] = sum over n, o of x[n, g*C/G + c, o*stride + t*dilation - low] * dy[n, k, o].
func (op BackwardsWeight) Compute(operands ...*eval.Tensor) *eval.Tensor {
	x, dy, win := operands[0], operands[1], op.Window()
	channels, filters := x.Shape[1]/win.Group, dy.Shape[1]/win.Group
	return op.slide(x, dy, sliding{
		axisA: 0, axisB: 0, run: x.Shape[0],
		start: func(k, c int) (a, b [2]int) { return [2]int{0, k/filters*channels + c}, [2]int{0, k} },
		meets: func(d, t, o int) int { return o*win.Stride[d] + t*win.Dilation[d] - win.PadLow[d] },
	})
}
