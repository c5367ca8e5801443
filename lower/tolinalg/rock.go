package tolinalg

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
)

// hintConvolution adds the attributes by which rocMLIR recognizes a generic as a convolution. They do not change its meaning.
func hintConvolution(generic *ir.Op, w migraphx.Window, direction, filterOrder string) {
	generic.SetAttr("stride", ir.IntArray(w.Stride...))
	generic.SetAttr("dilation", ir.IntArray(w.Dilation...))
	generic.SetAttr("pad", ir.IntArray(slices.Concat(w.PadLow, w.PadHigh)...))
	generic.SetAttr("group", ir.Int(ir.I64, w.Group))
	const axes = "hwd" // rocMLIR has no name for a higher rank
	if rank := len(w.Stride); rank <= len(axes) {
		name := fmt.Sprintf("%s%dd_ngc%s_%s%[3]s", direction, rank, axes[:rank], filterOrder)
		generic.SetAttr("conv_op", ir.OpaqueAttr("#rock<LinalgConvType "+name+">"))
	}
}

// scatterAsRock is rocMLIR's form of backward data. It adds each product into a result that still has its padding, and crops that:
//
//	dx[n, g, k, i*stride + t*dilation] += dy[n, g, c, i] * filter[g, c, k, t]
//
// The loops i are called parallel, yet where windows overlap they are right only if run in order.
func scatterAsRock(b *ir.Builder, op migraphx.BackwardsData, dy, filter *ir.Value) *ir.Value {
	w, rank, padded := op.Window(), op.SpatialRank(), op.Out().Shape()
	for d := range rank {
		padded[2+d] += w.PadLow[d] + w.PadHigh[d]
	}
	dx := zeros(b, op, grouped(padded, 1, w.Group))

	var nest linalg.Nest
	n, g, i, k := nest.Parallel(), nest.Parallel(), nest.Parallels(rank), nest.Parallel()
	c, t := nest.Reduction(), nest.Reductions(rank)
	dx = nest.MulAdd(b, linalg.At(dy, n, g, c, i), linalg.At(filter, g, c, k, t), linalg.At(dx, n, g, k, i.Scale(w.Stride).Add(t.Scale(w.Dilation))))
	hintConvolution(dx.Op(), w, "convbwd", "gck")
	return slice(b, ungroupImage(b, tuned(dx, op)), tensor.Window{Offsets: slices.Concat([]int{0, 0}, w.PadLow), Sizes: op.Out().Shape()})
}
