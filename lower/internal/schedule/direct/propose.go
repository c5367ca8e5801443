package direct

import (
	"cmp"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// maxDepth is the most channels in a group that are worth trying without matrix instructions.
const maxDepth = 4

// sides returns the tile as a plan gives it.
func (t *tiling) sides() (height, width int) {
	last := len(t.tile) - 1
	return affine.Product(t.tile[:last]), t.tile[last]
}

// inPhase returns the most pixels along an axis that one thread can visit.
func (a axis) inPhase() int { return affine.CeilDiv(a.pixels, a.dilation) }

// tilings yields the tiles worth trying.
func (s *stencil) tilings() iter.Seq[*tiling] {
	last, widest := len(s.axes)-1, s.Target.VectorBytes/ir.Bytes(s.Elem())
	vectors, heights, widths := []int{1}, []int{1}, evenCuts(s.axes[last].inPhase(), 2, 4, 8, 14)
	if s.isChannelsLast() {
		vectors = slices.DeleteFunc([]int{1, 2, 4, 8}, func(v int) bool { return v > widest })
	} else {
		widths = slices.Compact(slices.Sorted(slices.Values(append(widths, 2, 4, widest))))
	}
	if last > 0 && s.axes[last-1].taps > 1 {
		heights = evenCuts(s.axes[last-1].inPhase(), 1, 2, 4)
	}
	return func(yield func(*tiling) bool) {
		if s.depth.Len() > maxDepth {
			return
		}
		for sizes := range combinations([][]int{vectors, heights, widths}) {
			single, err := newTiling(s, sizes[0], sizes[1], sizes[2], 1)
			if err != nil {
				continue
			}
			all := affine.CeilDiv(s.axes[single.slide].inPhase(), single.tile[single.slide])
			for _, steps := range evenCuts(all, 1, 4, 8, 16, 32, 64) {
				if t, err := newTiling(s, sizes[0], sizes[1], sizes[2], steps); err == nil && !yield(t) {
					return
				}
			}
		}
	}
}

// blocks returns the blocks worth trying for a tile: a few widths that waste no channels, at a few sizes.
func (t *tiling) blocks() []block {
	widths := []int{1}
	if t.isChannelsLast() {
		const lineBytes = 128
		line := lineBytes / (t.vector * ir.Bytes(t.Elem()))
		widths = evenCuts(t.vectors(), line/2, line, 2*line, 64)
	}
	var blocks []block
	for sizes := range combinations([][]int{widths, {128, 256}}) {
		blocks = append(blocks, block{t, sizes[0], min(max(sizes[1]/sizes[0], 1), t.tiles())})
	}
	return blocks
}

// shortlist yields the best plan of each of the best families, so that a tuner's few trials go to plans that really differ.
func shortlist(p *schedule.Problem, families [][]schedule.Plan) iter.Seq[schedule.Plan] {
	const length = 24
	seconds := map[schedule.Plan]float64{}
	faster := func(a, b schedule.Plan) int { return cmp.Compare(seconds[a], seconds[b]) }
	var best []schedule.Plan
	for _, family := range families {
		family = slices.DeleteFunc(family, func(plan schedule.Plan) bool {
			var err error
			seconds[plan], err = plan.Estimate(p)
			return err != nil
		})
		if len(family) > 0 {
			best = append(best, slices.MinFunc(family, faster))
		}
	}
	slices.SortStableFunc(best, faster)
	return slices.Values(best[:min(len(best), length)])
}
