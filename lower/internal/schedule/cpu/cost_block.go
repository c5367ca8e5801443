package cpu

import (
	"math"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/internal/schedule"
)

// seconds adds to the cycles of arithmetic what the choice of blocks costs: traffic, copies, and cores that finish early.
func (l *layout) seconds(arithmetic float64) float64 {
	blocks, units := float64(l.blocks()), float64(l.Target.Units)
	image, filter := l.footprints()
	// The image is read again for each block of channels, and the filter for each tile of pixels.
	passes, reuses := 1.0, 1.0
	for _, v := range l.levels {
		if slices.Contains(l.channels, v.loop) {
			passes *= float64(v.blocks())
		} else if !l.inFilter(v.loop) {
			reuses *= float64(v.tiles())
		}
	}
	if l.stage != nil {
		image = float64(l.stage.bytes())
	}
	farImage := l.imageBytes * (1 + (passes-1)*l.missed(l.imageBytes/float64(l.Batch.Len())+filter))
	far := float64(l.bytes) - l.imageBytes + l.filterBytes*(reuses-1)*l.missed(filter+image)
	copies := 0.0
	if l.stage != nil {
		copies = blocks*l.stageCycles() + farImage/copyRate
	} else {
		far += farImage
	}
	if l.Pack == 1 && !l.constant {
		copies += l.packCycles() + handOffCycles*units
	}
	traffic := far / farRate * l.raggedness()
	cycles := schedule.Overlap(arithmetic, traffic) + trafficDrag*traffic + copies + blocks*blockCycles
	// Threads take blocks from each other, so on average they end half a block apart.
	longest := max(blocks/units+0.5*(units-1)/units, math.Ceil(blocks/units))
	return (cycles*longest/blocks + handOffCycles) * cycleSeconds
}

// missed returns the part of so many bytes that leaves the second-level cache between two passes over them.
func (l *layout) missed(bytes float64) float64 {
	return min(max(bytes/(cacheShare*float64(l.Target.SharedBytes))-1, 0), 1)
}

// raggedness returns the slowdown of traffic from blocks, and vectors of a tile, that touch only short runs of memory.
func (l *layout) raggedness() float64 {
	run := 1
	for _, loop := range slices.Backward(l.outputs) {
		if run *= l.extent(loop); l.extent(loop) < l.sizes[loop] {
			break
		}
	}
	return 1 + shortRunBytes/float64(max(run*l.sumBytes(), lineBytes)) + shortTileBytes/float64(l.Vectors*l.Target.VectorBytes)
}

// stageCycles returns the time of filling one block's stage from the second-level cache.
func (l *layout) stageCycles() float64 {
	s := l.stage
	cycles := copyCycles + l.copyWork.loads*loadCycles + l.copyWork.others*otherCycles
	if s.bytes() > nearBytes {
		cycles += copyMissCycles
	}
	rows := 1.0
	for i, d := range l.dims {
		if i != s.along {
			rows *= float64(min(s.extents[i], d.end-d.first))
		}
	}
	return rows * (copyRowCycles + float64(s.pieces*s.phases)*cycles)
}

func (l *layout) packCycles() float64 {
	const perGathered = 4
	traffic := (l.filterBytes + float64(l.packedBytes())) / farRate
	if l.packsByTransposing() || l.filterOnLanes && schedule.Step(schedule.MainLoad(l.filter).Offset, l.lane) == l.sizes[l.folded] {
		return traffic
	}
	return traffic + perGathered*float64(l.packedLen())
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
