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
			c.D, c.H, c.W = conv.bestTile(max(cols, conv.in.N), c.WavesN)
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
	c.Burst, c.Pack, c.Rounds, c.Split = 1, 1, 1, 1
	l, err := c.fit(conv)
	if err != nil {
		return nil
	}
	return l
}

// variants yields the layouts that differ from l in the burst, the packing, the rounds and the split. None of these changes its shapes.
func (l *layout) variants() iter.Seq[*layout] {
	return func(yield func(*layout) bool) {
		v := *l
		for _, v.Burst = range l.bursts() {
			for v.Pack = range 2 {
				for v.Split = range schedule.Splits(l.blocks(), l.allChunks, l.Target.Units) {
					v.chunks = affine.CeilDiv(l.allChunks, v.Split)
					for _, v.Rounds = range v.roundCounts() {
						if (v.Pack == 1 || !v.needsPacking()) && v.checkResources() == nil && !yield(&v) {
							return
						}
					}
				}
			}
		}
	}
}

// roundCounts returns 1, and the count with which all blocks are resident at once.
func (l layout) roundCounts() []int {
	l.Rounds = 2
	side := l.resident() * l.Target.Units / (l.tilesG * l.tilesM)
	if l.Split > 1 || side < 1 || side >= l.tilesN() {
		return []int{1}
	}
	return []int{1, min(affine.CeilDiv(l.tilesN(), side), schedule.MaxPlanValue)}
}

// bursts returns the longest bursts within a few registers, within many, and the one that holds the whole filter.
func (l *layout) bursts() []int {
	var bursts []int
	for _, bytes := range []int{96, 160} {
		burst := max(bytes/(l.M/l.in.M*l.in.A.Len*ir.Bytes(l.in.Elem)), 1)
		for l.steps()%burst != 0 {
			burst--
		}
		bursts = append(bursts, burst)
	}
	if l.allChunks == 1 && l.steps() <= maxBurst {
		bursts = append(bursts, l.steps())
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

// bestTile returns the tile, for so many waves of so many numbers, that wastes least on idle numbers, halo and ragged ends.
func (c *convolution) bestTile(numbers, waves int) (d, h, w int) {
	const haloWeight, blockWeight, alignment = 0.3, 16, 8
	axes := slices.Clone(c.axes[max(len(c.axes)-3, 0):])
	slices.Reverse(axes)
	width, least := axes[0].outputs, 0.0
	fewest := affine.CeilDiv(width, numbers)
	for _, across := range []int{fewest, fewest + 1, 2 * fewest, 3 * fewest, 4 * fewest, 6 * fewest, 8 * fewest} {
		for cut := range axes { // the slowest side, which the waves divide
			tile, tiles, used, pitch, fetched := []int{1, 1, 1}, 1, 1, 1, 1
			for i, a := range axes {
				shares := 1
				if i == cut {
					shares = waves
				}
				most := min(1+(numbers-used)/pitch, a.outputs/shares)
				switch {
				case i > cut:
					most = 1
				case i == 0:
					most = min(most, affine.RoundUp(affine.CeilDiv(width, across), alignment))
				}
				share := affine.CeilDiv(a.outputs, shares*affine.CeilDiv(a.outputs, shares*max(most, 1)))
				if i == 0 && affine.RoundUp(share, alignment) <= most {
					share = affine.RoundUp(share, alignment)
				}
				s := a.side(shares * share)
				tile[i], tiles, used = s.tile, tiles*affine.CeilDiv(a.outputs, s.tile), used+(share-1)*pitch
				pitch, fetched = pitch*s.extent, fetched*s.needed()
			}
			cost := float64(tiles) * (float64(waves*affine.RoundUp(used, c.in.N)) + haloWeight*float64(fetched) + blockWeight)
			if tile[cut] <= axes[cut].outputs && (least == 0 || cost < least) {
				least, d, h, w = cost, tile[2], tile[1], tile[0]
			}
		}
	}
	return d, h, w
}
