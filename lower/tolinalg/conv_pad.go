package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
)

// padImage is the first step of a convolution: it surrounds the spatial
// dimensions, the last of x, with zeros, so that every window lies inside.
func padImage(b *ir.Builder, x *ir.Value, low, high []int) *ir.Value {
	untouched := make([]int, len(shapeOf(x))-len(low))
	return tensor.PadWithZeros(b, x, slices.Concat(untouched, low), slices.Concat(untouched, high))
}
