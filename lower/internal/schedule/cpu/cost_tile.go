package cpu

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// work counts the instructions that bring an operand into a register.
type work struct{ loads, others float64 }

func (w work) plus(times float64, x work) work {
	return work{w.loads + times*x.loads, w.others + times*x.others}
}

// computing returns the work of a formula whose loads are one instruction each.
func (c *conv) computing(f fuse.Formula) work {
	const guardOps, conversionOps = 4, 2
	w := work{loads: 1}
	for _, part := range fuse.Parts(f) {
		switch part.(type) {
		case fuse.Apply:
			w.others++
		case fuse.Guard:
			w.others += guardOps
		}
	}
	if f.Type() != c.Sum() {
		w.others += conversionOps
	}
	return w
}

// gathering returns the work of loading a vector element by element.
func (c *conv) gathering() work { return work{float64(c.lanes), 2 * float64(c.lanes)} }

// reading returns the work of a formula's vector along the lane loop, whose steps should lie so many elements apart.
func (m *mapping) reading(f fuse.Formula, apart int) work {
	w, offset := m.computing(f), schedule.MainLoad(f).Offset
	if schedule.Step(offset, m.lane) != apart {
		return w.plus(1, m.gathering())
	}
	for _, term := range offset.Terms() {
		if term.Coef > apart && term.Coef%m.lanes != 0 || term.Pos == m.dimOf(m.lane).tap {
			return w.plus(1, work{loads: straddleLoads})
		}
	}
	return w
}

func (t *tiling) imageWork() work {
	switch {
	case t.Stage == 1 && t.laneDim && t.dimOf(t.lane).span > t.sizes[t.lane]:
		return work{loads: 1 + straddleLoads}
	case t.Stage == 1:
		return work{loads: 1}
	case !t.laneDim:
		return t.computing(t.image)
	case t.sizes[t.shuffled]*t.sizes[t.folded] > 1:
		return t.reading(t.image, t.sizes[t.shuffled]).plus(1, work{1/float64(t.sizes[t.shuffled]) - 1, 1})
	}
	return t.reading(t.image, 1)
}

func (t *tiling) filterWork() work {
	const farRowLoads = 0.1 // the rows of a filter that is not packed lie far apart
	switch {
	case t.Pack == 1 && t.packedElem() != t.Sum():
		return work{1, 1}
	case t.Pack == 1:
		return work{loads: 1}
	case t.filterOnLanes:
		return t.reading(t.filter, t.sizes[t.folded]).plus(1, work{loads: straddleLoads})
	}
	return t.computing(t.filter).plus(1, work{loads: farRowLoads})
}

// arithmetic returns the cycles of all tiles, with their operands in the nearer caches.
func (t *tiling) arithmetic() float64 {
	image, filter, finish := t.imageWork(), t.filterWork(), t.finishCycles()
	steps := float64(t.K.Len()/t.rowTaps()) * t.insideShare() * t.crowding()
	total := 0.0
	for _, lanes := range t.laneKinds {
		vectors := affine.CeilDiv(lanes.steps, t.perVector)
		for _, rows := range t.rowKinds {
			cycles := 0.0
			if t.Slide == 1 {
				cycles = t.stepCycles(t.terms(rows, 0), vectors, image, filter)
			} else {
				for _, run := range rows.runs() {
					cycles += float64(run.len()) * t.stepCycles(t.terms(rows, run.first), vectors, image, filter)
				}
			}
			total += float64(lanes.len()*rows.len()) * (steps*cycles + float64(rows.steps*vectors)*finish + tileCycles)
		}
	}
	return total * float64(t.Outputs()/t.sizes[t.row]/t.sizes[t.lane]/t.sizes[t.folded])
}

// insideShare returns about what part of the steps is not skipped as padding, along the dimensions that a tile does not span.
func (t *tiling) insideShare() float64 {
	share := 1.0
	for _, d := range t.dims {
		if d.padded() && d.out != t.row && d.out != t.lane {
			corner := func(padding int) float64 { return float64(padding) * float64(padding+d.dilation) / 2 }
			all := float64(t.sizes[d.out]*d.stride) * float64(t.sizes[d.tap]*d.dilation)
			share *= max(1-(corner(d.first)+corner(d.span-d.end))/all, 0.25)
		}
	}
	return share
}

func distinct(terms []term, key func(term) int) int {
	keys := make([]int, len(terms))
	for i, x := range terms {
		keys[i] = key(x)
	}
	slices.Sort(keys)
	return len(slices.Compact(keys))
}

// stepCycles returns the time of one step, for one of the shuffled channels.
func (t *tiling) stepCycles(terms []term, vectors int, image, filter work) float64 {
	rows, taps := distinct(terms, func(x term) int { return x.row }), distinct(terms, func(x term) int { return x.tap })
	images, weights := distinct(terms, t.position), taps
	// The factor that stays needs a tap's registers only from the first row's use of it to the last's.
	kept := min(taps, (rows-1)*t.rowDim.stride+1)
	if !t.streamsImage() {
		kept *= vectors
	}
	if t.sizes[t.shuffled] > 1 {
		kept += images
	}
	if t.laneDim {
		images *= vectors
	}
	streamed := float64(images) / float64(t.windowLen()) // vectors from the second-level cache
	if t.filterOnLanes {
		weights *= vectors
		streamed = float64(weights)
	} else if t.filterOnRows {
		weights *= rows
	}
	products := float64(len(terms) * vectors)
	w := work{}.plus(float64(images), image).plus(float64(weights), filter)
	spills := max(float64(rows*vectors+kept-t.Target.Registers)+spareRegisters, 0) * products / float64(kept)
	busiest := schedule.Overlap(products/productsPerCycle+w.others*otherCycles, w.loads*loadCycles, streamed*float64(t.Target.VectorBytes)/middleRate)
	return max(busiest, float64(taps*productLatency+1)) + loopDrag + loadDrag*w.loads + spills*spillCycles
}

// windowLen returns the number of taps that read each element of the image.
func (c *conv) windowLen() int {
	taps := 1
	for _, d := range c.dims {
		if c.sizes[d.out] > 1 {
			taps *= c.sizes[d.tap]
		}
	}
	return taps
}

// crowding returns the slowdown from reading an image in place whose pitches map it onto few sets of the cache.
func (t *tiling) crowding() float64 {
	if t.Stage == 1 {
		return 1
	}
	// pressure returns how many positions of a dimension compete for each way of their sets.
	pressure := func(d dim, positions int) float64 {
		return float64(positions*max(affine.GCD(t.pitch(d)*ir.Bytes(t.Elem()), pageBytes), lineBytes)) / pageBytes / nearWays
	}
	slowdown := 1.0
	for _, d := range t.dims {
		switch {
		case d.out == t.row && t.streamsImage() && t.Slide == 1: // each vector is loaded once, so none need stay
		case d.out == t.row:
			positions := t.Rows*d.stride + t.Slide*(t.rowTaps()-1)*min(d.dilation, t.Rows)
			slowdown += crowdedRows * min(max(pressure(d, positions)-1, 0), 1)
		case t.sizes[d.out] == 1 && t.pitch(d)*ir.Bytes(t.Elem()) >= lineBytes:
			slowdown += stridedSteps + min(crowdedSteps*pressure(d, t.sizes[d.tap]), 1)
		}
	}
	return slowdown
}

// finishCycles returns the time that the epilogue takes for each vector.
func (t *tiling) finishCycles() float64 {
	cycles := storeCycles + float64(len(fuse.Parts(t.Task.Epilogue()...))-1)/productsPerCycle
	switch t.direction() {
	case alongRows:
		return transposeCycles + 2*cycles*float64(t.lanes)/float64(min(t.Rows, t.lanes))
	case scattered:
		return cycles + scatterCycles*float64(t.lanes)
	}
	return cycles
}

// copying returns the work of staging a vector.
func (t *tiling) copying() work {
	if t.pitch(t.dims[t.pieceDim()]) != 1 {
		return t.computing(t.image).plus(1, t.gathering())
	}
	return t.computing(t.image)
}
