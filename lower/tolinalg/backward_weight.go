package tolinalg

import (
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir/rewrite"
)

// lowerBackwardsWeight is the forward convolution's product with other loops reduced:
//
//	dw[g, k, c, t] += image[n, g, c, o*stride + t*dilation] * dy[n, g, k, o]
func lowerBackwardsWeight(r *rewrite.Rewriter, op migraphx.BackwardsWeight) error {
	b, w, rank := r.Builder, op.Window(), op.SpatialRank()
	image := groupImage(b, padImage(b, r.Lowered(op.Input()), w.PadLow, w.PadHigh), w.Group)
	dy := groupImage(b, r.Lowered(op.Gradient()), w.Group)
	dw := zeros(b, op, grouped(op.Out().Shape(), 0, w.Group))

	var nest linalg.Nest
	g, k, c, t := nest.Parallel(), nest.Parallel(), nest.Parallel(), nest.Parallels(rank)
	n, o := nest.Reduction(), nest.Reductions(rank)
	dw = nest.MulAdd(b, linalg.At(image, n, g, c, o.Scale(w.Stride).Add(t.Scale(w.Dilation))), linalg.At(dy, n, g, k, o), linalg.At(dw, g, k, c, t))
	return finish(r, op, ungroupFilter(b, tuned(dw, op)))
}
