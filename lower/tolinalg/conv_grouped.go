package tolinalg

import (
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// groupedConvolution is the third step of a convolution. It sums
//
//	y[n, g, k, o] += image[n, g, c, o*stride + t*dilation] * filter[g, k, c, t]
//
// and merges g and k again.
func (p Pass) groupedConvolution(b *ir.Builder, op migraphx.Convolution, image, filter *ir.Value) *ir.Value {
	w, rank := op.Window(), op.SpatialRank()
	y := zeros(b, op, grouped(op.Out().Shape(), 1, w.Group))
	if rank == 2 && !p.RockHints {
		y = linalg.NewConvolution(b, linalg.Conv2DNgchwGfchwOp, image, filter, y, w.Stride, w.Dilation)
	} else {
		var nest linalg.Nest
		n, g, k, o := nest.Parallel(), nest.Parallel(), nest.Parallel(), nest.Parallels(rank)
		c, t := nest.Reduction(), nest.Reductions(rank)
		y = nest.MulAdd(b, linalg.At(image, n, g, c, o.Scale(w.Stride).Add(t.Scale(w.Dilation))), linalg.At(filter, g, k, c, t), linalg.At(y, n, g, k, o))
	}
	if p.RockHints {
		hintConvolution(y.Op(), w, "conv", "gkc")
	}
	return ungroupImage(b, tuned(y, op))
}
