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
	vectors, heights, widths := []int{1}, []int{1}, evenCuts(s.axes[last].inPhase(), 2, 4, 7, 8, 14)
	if s.isChannelsLast() {
		vectors = slices.DeleteFunc([]int{1, 2, 4, 8}, func(v int) bool { return v > widest })
	} else {
		// Whole vectors suit global memory, and an odd number of words the banks of shared memory.
		widths = append(widths, 2, 4, widest, 2*widest, 10, 18)
		widths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(widths))), func(w int) bool { return w > s.axes[last].inPhase() })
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
			for _, steps := range evenCuts(all, 1, 2, 4, 8, 16, 32, 64) {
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
		line := lineBytes / (t.vector * ir.Bytes(t.Elem()))
		widths = evenCuts(t.vectors(), line/2, line, 2*line, 64, 128)
	}
	var blocks []block
	for sizes := range combinations([][]int{widths, {128, 256, 384}}) {
		blocks = append(blocks, block{t, sizes[0], min(max(sizes[1]/sizes[0], 1), t.tiles())})
	}
	return blocks
}

// shortlist keeps the best plan of each family, so that a tuner's few trials go to plans that really differ.
type shortlist struct {
	entries []entry
	last    family
}

// family holds the settings that tell one kind of plan from another.
type family [4]int

func (t *tiling) family() family {
	height, width := t.sides()
	return family{t.vector, height, width, t.steps}
}

type entry struct {
	plan    schedule.Plan
	seconds float64
}

// consider takes the plans of one family in a row.
func (s *shortlist) consider(f family, plan schedule.Plan, l layout) {
	switch seconds, err := estimate(l, nil); {
	case err != nil:
	case f != s.last:
		s.entries, s.last = append(s.entries, entry{plan, seconds}), f
	case seconds < s.entries[len(s.entries)-1].seconds:
		s.entries[len(s.entries)-1] = entry{plan, seconds}
	}
}

func (s *shortlist) best() iter.Seq[schedule.Plan] {
	const length = 24
	slices.SortStableFunc(s.entries, func(a, b entry) int { return cmp.Compare(a.seconds, b.seconds) })
	plans := make([]schedule.Plan, min(len(s.entries), length))
	for i := range plans {
		plans[i] = s.entries[i].plan
	}
	return slices.Values(plans)
}
