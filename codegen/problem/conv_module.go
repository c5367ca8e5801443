package problem

import (
	"slices"
	"strings"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// Module builds the convolution. The arguments are those of filter, input and output that the direction reads, in that order.
func (c Conv) Module(at ir.Location) (ir.Module, error) {
	return build(at, c.Check(), func(f function) *ir.Value {
		input, filter, output := c.tensors()
		read := func(t grouped) *ir.Value { return f.reshape(f.arg(t.stored()), t.merged()...) }
		window := migraphx.Window{Stride: c.strides(), Dilation: c.dilations(), PadLow: c.lows(), PadHigh: c.highs(), Group: c.Groups}

		var y *ir.Value
		var result grouped
		switch {
		case c.Direction == BackwardData:
			w := read(filter)
			y, result = migraphx.NewBackwardsData(f.Builder, read(output), w, window, c.sizes()...), input
		case c.Direction == BackwardWeight:
			y, result = migraphx.NewBackwardsWeight(f.Builder, read(input), read(output), window, c.taps()...), filter
		case c.forwardOnly():
			w := read(filter)
			y, result = migraphx.NewQuantConvolution(f.Builder, read(input), w, window), output
		default:
			w := read(filter)
			y, result = migraphx.NewConvolution(f.Builder, read(input), w, window), output
		}
		y = f.finishSum(y, result.Elem, c.PerfConfig)
		if c.BiasReLU {
			y = f.biasReLU(y)
		}
		return f.storeAs(y, result.stored())
	})
}

func (t grouped) groupDim() int { return strings.IndexByte(string(t.axes), 'G') }

// merged returns the shape that the migraphx ops take, in which the groups are part of a channel dimension.
func (t grouped) merged() []int {
	g := t.groupDim()
	return slices.Replace(slices.Clone(t.shape), g, g+2, t.shape[g]*t.shape[g+1])
}

// stored returns the tensor's type as an argument or result. The group stays
// a dimension of its own only if no single stride can describe the channels.
func (t grouped) stored() migraphx.Shaped {
	g, strides := t.groupDim(), t.Layout.strides(t.axes, t.shape)
	switch {
	case t.shape[g] == 1 || strides[g] == t.shape[g+1]*strides[g+1]:
		return migraphx.Strided(t.Elem, t.merged(), slices.Delete(strides, g, g+1))
	case t.shape[g+1] == 1:
		return migraphx.Strided(t.Elem, t.merged(), slices.Delete(strides, g+1, g+2))
	}
	return migraphx.Strided(t.Elem, t.shape, strides)
}
