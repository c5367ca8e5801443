package tolinalg

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/ir/rewrite"
)

// maxPhases bounds the ops that one backward convolution becomes.
const maxPhases = 1 << 14

// lowerBackwardsData gathers. Results that lie a whole number of strides apart
// form a phase: they use the same taps, and are an unstrided convolution of the gradient.
func (p Pass) lowerBackwardsData(r *rewrite.Rewriter, op migraphx.BackwardsData) error {
	b, w := r.Builder, op.Window()
	dy, filter := groupImage(b, r.Lowered(op.Gradient()), w.Group), groupFilter(b, r.Lowered(op.Filter()), w.Group)
	if p.RockHints {
		return finish(r, op, scatterAsRock(b, op, dy, filter))
	}
	shape := grouped(op.Out().Shape(), 1, w.Group)
	counts := make([]int, op.SpatialRank())
	for d := range counts {
		counts[d] = min(w.Stride[d], shape[3+d])
	}
	total := affine.Product(counts)
	if total > maxPhases {
		return fmt.Errorf("has %d stride phases (%s), above the limit of %d", total, ir.FormatShape(counts), maxPhases)
	}
	if total == 1 {
		return finish(r, op, ungroupImage(b, newPhase(op, make([]int, len(counts))).gather(b, op, dy, filter)))
	}
	dx := tensor.NewEmpty(b, ir.Tensor(op.Accumulator(), shape...))
	for i := range total {
		first := eval.RowMajor(counts)
		for d := range first {
			first[d] = i / first[d] % counts[d]
		}
		dx = tensor.NewInsertSlice(b, newPhase(op, first).gather(b, op, dy, filter), dx, spatialWindow(first, nil, w.Stride))
	}
	return finish(r, op, ungroupImage(b, dx))
}

// spatialWindow is a window that moves only along the spatial dimensions of a grouped array.
func spatialWindow(offsets, sizes, steps []int) tensor.Window {
	return tensor.Window{Offsets: slices.Concat([]int{0, 0, 0}, offsets), Sizes: sizes, Steps: slices.Concat([]int{1, 1, 1}, steps)}
}

// phase describes the results first + o*stride. Each list has an entry for each spatial dimension.
type phase struct {
	results                 []int // how many there are
	firstTap, tapStep, taps []int // the slice of the filter that reaches them
	origin, step            []int // tap t of that slice meets the gradient at origin + o - t*step
}

func newPhase(op migraphx.BackwardsData, first []int) phase {
	var p phase
	w, image, filter := op.Window(), op.Out().Shape()[2:], op.In(1).Shape()[2:]
	for d, stride := range w.Stride {
		// A tap reaches the phase if tap*dilation and reach are equal modulo the stride.
		reach, common := first[d]+w.PadLow[d], affine.GCD(stride, w.Dilation[d])
		tapStep, step := stride/common, w.Dilation[d]/common
		tap, taps := reach/common%tapStep*inverse(step, tapStep)%tapStep, 0
		if reach%common == 0 {
			taps = affine.CeilDiv(filter[d]-tap, tapStep)
		}
		p.results = append(p.results, affine.CeilDiv(image[d]-first[d], stride))
		p.firstTap, p.tapStep, p.taps = append(p.firstTap, tap), append(p.tapStep, tapStep), append(p.taps, taps)
		p.origin, p.step = append(p.origin, (reach-tap*w.Dilation[d])/stride), append(p.step, step)
	}
	return p
}

// inverse returns the x with x*n = 1 modulo m, for coprime n and m.
func inverse(n, m int) int {
	return int(new(big.Int).ModInverse(big.NewInt(int64(n)), big.NewInt(int64(m))).Int64())
}

// gather sums dx[n, g, k, o] += dy[n, g, c, origin + o - t*step] * filter[g, c, k, t], padding dy as far as that needs.
func (p phase) gather(b *ir.Builder, op migraphx.BackwardsData, dy, filter *ir.Value) *ir.Value {
	rank, in, channels := op.SpatialRank(), shapeOf(dy), shapeOf(filter)[:3]
	dx := zeros(b, op, slices.Concat(in[:2], channels[2:], p.results))
	if slices.Contains(p.taps, 0) {
		return dx
	}
	low, high, origin := make([]int, rank), make([]int, rank), make([]int, rank)
	for d := range rank {
		low[d], high[d] = max((p.taps[d]-1)*p.step[d]-p.origin[d], 0), max(p.origin[d]+p.results[d]-in[3+d], 0)
		origin[d] = p.origin[d] + low[d]
	}
	dy = padImage(b, dy, low, high)
	filter = slice(b, filter, spatialWindow(p.firstTap, slices.Concat(channels, p.taps), p.tapStep))

	var nest linalg.Nest
	n, g, k, o := nest.Parallel(), nest.Parallel(), nest.Parallel(), nest.Parallels(rank)
	c, t := nest.Reduction(), nest.Reductions(rank)
	return tuned(nest.MulAdd(b, linalg.At(dy, n, g, c, o.Sub(t.Scale(p.step)).Shift(origin)), linalg.At(filter, g, c, k, t), linalg.At(dx, n, g, k, o)), op)
}
