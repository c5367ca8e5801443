package halo

import (
	"cmp"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// propose crosses arrangements of waves with tile sizes and depths, and yields the plans that look best.
func propose(p *schedule.Problem) iter.Seq[schedule.Plan] {
	const kept = 64
	conv, err := recognize(p)
	if err != nil {
		return slices.Values([]schedule.Plan{})
	}
	seconds := map[plan]float64{}
	var plans []plan
	for _, c := range conv.arrangements() {
		for _, sums := range []int{32, 64, 104, 128} {
			cols := sums * p.Target.Wave / c.M / conv.in.N * conv.in.N
			c.D, c.H, c.W = conv.bestTile(max(cols, conv.in.N) * c.WavesN)
			for _, c.K = range conv.chunkDepths() {
				if l := c.completed(conv); l != nil && seconds[l.plan] == 0 {
					for variant := range l.variants() {
						seconds[variant.plan], plans = variant.seconds(), append(plans, variant.plan)
					}
				}
			}
		}
	}
	slices.SortStableFunc(plans, func(a, b plan) int { return cmp.Compare(seconds[a], seconds[b]) })
	return func(yield func(schedule.Plan) bool) {
		for _, c := range plans[:min(len(plans), kept)] {
			if !yield(c) {
				return
			}
		}
	}
}

// completed returns the layout of c with the least demanding choice for the remaining fields, or nil if even that does not fit.
func (c plan) completed(conv *convolution) *layout {
	c.Burst, c.Pack, c.Split = 1, 1, 1
	l, err := c.fit(conv)
	if err != nil {
		return nil
	}
	return l
}

// variants yields the layouts that differ from l in the burst, the packing and the split.
func (l *layout) variants() iter.Seq[*layout] {
	return func(yield func(*layout) bool) {
		c := l.plan
		for _, c.Burst = range l.bursts() {
			for c.Pack = range 2 {
				for c.Split = range schedule.Splits(l.blocks(), l.allChunks, l.Target.Units) {
					if variant, err := c.fit(l.convolution); err == nil && !yield(variant) {
						return
					}
				}
			}
		}
	}
}

// bursts returns the longest burst within a few registers, and within many.
func (l *layout) bursts() []int {
	var bursts []int
	for _, bytes := range []int{64, 96, 160} {
		burst := max(bytes/(l.plan.M/l.in.M*l.in.A.Len*ir.Bytes(l.in.Elem)), 1)
		for l.steps()%burst != 0 {
			burst--
		}
		bursts = append(bursts, burst)
	}
	return slices.Compact(bursts)
}

// arrangements returns the ways to divide a block among waves, less those that are mostly empty.
func (c *convolution) arrangements() []plan {
	var plans []plan
	add := func(wide, fragments, wavesM int) {
		rows, limit := fragments*c.in.M*wavesM, max(256/c.Target.Wave, wavesM)
		if padded := affine.RoundUp(c.rows(), rows); padded > max(c.rows()*(5+3*wide)/4, affine.RoundUp(c.rows(), c.in.M)) {
			return
		}
		for wavesG := 1; wavesG <= c.bundles() && (wavesG == 1 || rows >= c.rows()); wavesG *= 2 {
			for wavesN := 1; wavesG*wavesM*wavesN <= limit; wavesN *= 2 {
				if wavesG*wavesM*wavesN >= 4 {
					plans = append(plans, plan{M: fragments * c.in.M, WavesG: wavesG, WavesM: wavesM, WavesN: wavesN, Wide: wide})
				}
			}
		}
	}
	for fragments := 1; fragments <= 4; fragments++ {
		for _, wavesM := range []int{1, 2, 4} {
			add(0, fragments, wavesM)
		}
	}
	if c.suitsWarpgroups() && c.merged == 1 {
		for _, shape := range [][2]int{{1, 1}, {1, 2}, {1, 3}, {2, 1}, {2, 2}} {
			add(1, shape[0], shape[1]*groupWaves)
		}
	}
	return plans
}

// chunkDepths returns how many channels to try in a patch: all of them, or a power of two that wastes little.
func (c *convolution) chunkDepths() []int {
	all := affine.RoundUp(c.depth(), c.in.K)
	var depths []int
	if all <= 8*c.in.K {
		depths = append(depths, all)
	}
	for depth := c.in.K; depth < all && depth <= 8*c.in.K; depth *= 2 {
		if affine.RoundUp(all, depth) <= all*9/8 {
			depths = append(depths, depth)
		}
	}
	return depths
}

// bestTile returns the tile, among those that so many numbers cover, that wastes least on idle numbers, halo and ragged ends.
func (c *convolution) bestTile(numbers int) (d, h, w int) {
	const haloWeight, blockWeight, alignment = 0.3, 16, 8
	last, least := c.axes[len(c.axes)-1], 0.0
	fewest := affine.CeilDiv(last.outputs, numbers)
	for _, across := range []int{fewest, fewest + 1, 2 * fewest, 3 * fewest, 4 * fewest, 6 * fewest, 8 * fewest} {
		tile := []int{min(affine.RoundUp(affine.CeilDiv(last.outputs, across), alignment), last.outputs, numbers), 1, 1}
		tiles, used, pitch, fetched := 1, 1, 1, 1
		for i := range min(len(c.axes), len(tile)) {
			a := c.axes[len(c.axes)-1-i]
			if i > 0 {
				tile[i] = affine.CeilDiv(a.outputs, affine.CeilDiv(a.outputs, 1+(numbers-used)/pitch))
			}
			s := a.side(tile[i])
			tiles, used = tiles*affine.CeilDiv(a.outputs, s.tile), used+(s.tile-1)*pitch
			pitch, fetched = pitch*s.extent, fetched*s.needed()
		}
		if cost := float64(tiles) * (float64(used) + haloWeight*float64(fetched) + blockWeight); least == 0 || cost < least {
			least, d, h, w = cost, tile[2], tile[1], tile[0]
		}
	}
	return d, h, w
}
