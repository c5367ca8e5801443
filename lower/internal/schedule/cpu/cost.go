package cpu

import (
	"math"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// The core that the model assumes. Times are in cycles.
const (
	cycleSeconds     = 1 / 3e9
	productsPerCycle = 2
	loadsPerCycle    = 2
	productLatency   = 4

	nearBytes, nearWays = 32 << 10, 8 // the first-level cache
	pageBytes           = 4 << 10     // after which its sets repeat
	// Bytes a cycle from the second-level cache, and from beyond it.
	middleRate, farRate = 40.0, 16.0

	tileCycles, blockCycles, handOffCycles = 12, 30, 1500
)

// work counts instructions.
type work struct{ loads, others float64 }

func (w work) plus(times float64, x work) work {
	return work{w.loads + times*x.loads, w.others + times*x.others}
}

// reading returns the work of getting a register of sums' type from a formula, along a loop whose steps lie so many lanes apart.
func (c *conv) reading(f fuse.Formula, loop, apart int) work {
	w := work{loads: 1}
	for _, part := range fuse.Parts(f) {
		switch part.(type) {
		case fuse.Apply:
			w.others++
		case fuse.Guard:
			w.others += 4
		}
	}
	if f.Type() != c.Sum() {
		w.others += 2
	}
	offset := schedule.MainLoad(f).Offset
	switch {
	case loop < 0:
	case schedule.Step(offset, loop) != apart:
		w = w.plus(float64(c.lanes), work{1, 2})
	case offset.Replace(func(a affine.Atom) affine.Expr { return a.Expr().Mul(min(max(a.Pos-loop, loop-a.Pos), 1)) }).Alignment()%c.lanes != 0:
		w.loads++ // it straddles two cache lines
	}
	return w
}

// imageWork and filterWork return what one operand of a product takes.
func (t *tiling) imageWork() work {
	switch {
	case t.Stage == 1 && t.laneDim && t.dimOf(t.lane).span > t.sizes[t.lane]:
		return work{loads: 1.7}
	case t.Stage == 1:
		return work{loads: 1}
	case !t.laneDim:
		return t.reading(t.image, -1, 0)
	}
	w := t.reading(t.image, t.lane, t.sizes[t.shuffled])
	if t.sizes[t.shuffled]*t.sizes[t.folded] > 1 {
		w.others++
	}
	return w
}

func (t *tiling) filterWork() work {
	switch {
	case t.Pack == 1 && t.packedElem() != t.Sum():
		return work{1, 1}
	case t.Pack == 1:
		return work{loads: 1}
	case t.filterOnLanes:
		return t.reading(t.filter, t.lane, t.sizes[t.folded])
	}
	return t.reading(t.filter, -1, 0).plus(1, work{loads: 0.1})
}

// arithmetic returns the cycles of all tiles, with their operands in the nearer caches.
func (t *tiling) arithmetic() float64 {
	image, filter, crowding, finish := t.imageWork(), t.filterWork(), t.crowding(), t.finishCycles()
	steps := float64(t.K.Len()/t.rowTaps()) * t.insideShare()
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
			total += float64(lanes.len()*rows.len()) * (steps*cycles*crowding + float64(rows.steps*vectors)*finish + tileCycles)
		}
	}
	return total * float64(t.Outputs()/t.sizes[t.row]/t.sizes[t.lane]/t.sizes[t.folded])
}

// insideShare returns the part of the steps that is not skipped as padding, along the dimensions that a tile does not span.
func (t *tiling) insideShare() float64 {
	share := 1.0
	for _, d := range t.dims {
		if d.padded() && d.out != t.row && d.out != t.lane {
			window := float64((t.sizes[d.tap]-1)*d.dilation + 1)
			lost := (float64(d.first*(d.first+1)) + float64((d.span-d.end)*(d.span-d.end+1))) / 2
			share *= max(1-lost/window/float64(t.sizes[d.out]*d.stride), 0.25)
		}
	}
	return share
}

// stepCycles returns the time of one step, for one of the shuffled channels.
func (t *tiling) stepCycles(terms []term, vectors int, image, filter work) float64 {
	distinct := func(key func(term) int) int {
		keys := make([]int, len(terms))
		for i, x := range terms {
			keys[i] = key(x)
		}
		slices.Sort(keys)
		return len(slices.Compact(keys))
	}
	rows, taps := distinct(func(x term) int { return x.row }), distinct(func(x term) int { return x.tap })
	images, weights := distinct(t.position), taps
	held := taps * vectors // registers of the factor that stays
	if t.streamsImage() {
		held = taps
	}
	if t.sizes[t.shuffled] > 1 {
		held += images
	}
	if t.laneDim {
		images *= vectors
	}
	if t.filterOnLanes {
		weights *= vectors
	} else if t.filterOnRows {
		weights *= rows
	}
	products := float64(len(terms) * vectors)
	w := work{}.plus(float64(images), image).plus(float64(weights), filter)
	if spilt := rows*vectors + held + 1 - t.Target.Registers; spilt > 0 {
		w = w.plus(products*float64(spilt)/float64(held), work{1, 0.5})
	}
	const loopCycles, loadCycles = 0.15, 0.06 // what is not hidden
	stream := float64(weights*t.Target.VectorBytes) / middleRate
	if !t.filterOnLanes {
		stream = float64(images*t.Target.VectorBytes) / middleRate / float64(max(t.K.Len()/t.imageDepth(), 1))
	}
	busiest := math.Max(schedule.Overlap((products+0.6*w.others)/productsPerCycle, 0.8*w.loads/loadsPerCycle, 0.8*stream), float64(taps*productLatency)*1.15)
	return busiest + loopCycles + loadCycles*w.loads
}

// imageDepth returns the steps of the reduction that no window shares.
func (c *conv) imageDepth() int {
	depth := 1
	for _, d := range c.dims {
		if c.sizes[d.out] == 1 {
			depth *= c.sizes[d.tap]
		}
	}
	return depth
}

// crowding returns the slowdown from reading an image in place whose pitches map it onto few sets of the cache.
func (t *tiling) crowding() float64 {
	if t.Stage == 1 {
		return 1
	}
	offset := schedule.MainLoad(t.image).Offset
	crowd := func(loop, count int) float64 {
		pitch := schedule.Step(offset, loop) * ir.Bytes(t.Elem())
		if pitch%lineBytes != 0 || pitch == 0 {
			return 0
		}
		return float64(count*affine.GCD(pitch, pageBytes)) / pageBytes / nearWays
	}
	slowdown := 1.0
	if !t.laneDim && crowd(t.row, t.Rows) > 1 {
		slowdown *= 1.4
	}
	for _, loop := range t.reduction {
		if loop >= len(t.Task.Loops) {
			continue
		}
		if pitch := schedule.Step(offset, loop) * ir.Bytes(t.Elem()); pitch >= lineBytes && t.sizes[loop] > 2*nearWays {
			slowdown *= 1.03 + min(0.05*crowd(loop, t.sizes[loop]), 0.5)
		}
	}
	return slowdown
}

// copyCycles returns the time that staging takes for each vector.
func (t *tiling) copyCycles() float64 {
	if t.Stage == 0 {
		return 0
	}
	d := t.dims[len(t.dims)-1]
	if t.laneDim && t.dimOf(t.lane).out >= 0 {
		d = t.dimOf(t.lane)
	}
	w := t.reading(t.image, -1, 0)
	if t.pitch(d) != 1 {
		w = w.plus(float64(t.lanes), work{1, 2})
	}
	return 1.5 + (w.loads+w.others)/2
}

// finishCycles returns the time that the epilogue takes for each vector.
func (t *tiling) finishCycles() float64 {
	cycles := 0.5 + 0.5*float64(len(fuse.Parts(t.Task.Epilogue()...)))
	switch t.direction() {
	case alongRows:
		return 4 + 2*cycles*float64(t.lanes)/float64(min(t.Rows, t.lanes))
	case scattered:
		return cycles + 1.5*float64(t.lanes)
	}
	return cycles
}

// seconds adds to the cycles of arithmetic what the choice of blocks costs: copies, traffic, and cores that finish early.
func (l *layout) seconds(arithmetic float64) float64 {
	blocks, units := float64(l.blocks()), float64(l.Target.Units)
	image, filter := l.footprints()
	cycles := arithmetic + blocks*blockCycles
	if l.stage != nil {
		cycles += blocks * float64(l.stage.buffer.Len/l.lanes) * l.stagingCycles
	}
	// The image is read again for each block of channels, unless it stays in the cache. So is a filter that does not, for each tile.
	room := 0.6 * float64(l.Target.SharedBytes)
	passes, reuses := 1.0, 1.0
	for _, v := range l.levels {
		if slices.Contains(l.channels, v.loop) {
			passes *= float64(v.blocks())
		} else if !l.inFilter(v.loop) {
			reuses *= float64(v.tiles())
		}
	}
	missed := func(bytes float64) float64 { return min(max(bytes/room-1, 0), 1) }
	far := float64(l.bytes) + l.imageBytes*(passes-1)*missed(l.imageBytes+filter) + l.filterBytes*(reuses-1)*missed(filter+image)
	cycles += (far/farRate + l.imageBytes*passes/middleRate) * l.exposure()
	if l.filterOnLanes && filter > nearBytes {
		cycles += 0.02 * l.filterBytes * reuses / middleRate
	}
	if l.Pack == 1 && !l.constant {
		cycles += float64(l.packedLen()) + handOffCycles*units
	}
	// Threads take blocks from each other, so on average they end half a block apart.
	share := max(blocks/units+0.5*(units-1)/units, math.Ceil(blocks/units)) / blocks
	return (cycles*share + handOffCycles) * cycleSeconds
}

// exposure returns the part of the time for traffic that arithmetic does not hide. It grows when blocks touch short runs of memory.
func (l *layout) exposure() float64 {
	run := 1
	for _, loop := range slices.Backward(l.outputs) {
		if run *= l.extent(loop); l.extent(loop) < l.sizes[loop] {
			break
		}
	}
	return 0.3 + 100/float64(max(run*l.sumBytes(), lineBytes))
}

// footprints returns the bytes of the image and of the filter that one block reads.
func (l *layout) footprints() (image, filter float64) {
	image, filter = float64(ir.Bytes(l.Elem())), float64(l.K.Len()*ir.Bytes(l.Elem()))
	for _, d := range l.dims {
		image *= float64(l.positions(d))
	}
	for _, loop := range l.outputs {
		if l.inFilter(loop) {
			filter *= float64(l.extent(loop))
		}
	}
	return image, filter
}
