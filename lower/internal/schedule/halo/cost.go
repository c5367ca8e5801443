package halo

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p.Partial(c.Split))
	if err != nil {
		return 0, err
	}
	return l.seconds(), nil
}

// seconds takes a unit to be as slow as its busiest resource, or as the blocks that must follow one another on it.
func (l *layout) seconds() float64 {
	t, units, elem := l.Target, float64(l.Target.Units), ir.Bytes(l.in.Elem)
	// One instruction in one lane, and one byte from shared memory, which delivers one for each lane and cycle.
	laneSeconds := 2 * units / t.VectorFLOPs
	waves, steps := float64(l.waves()), float64(l.chunks*l.steps())
	fragments := float64(l.plan.M / l.in.M)

	rate, pixelBytes, perStep := schedule.Rate(t, l.in), float64(l.cols*l.in.K*elem), float64(l.cols/l.in.N)*(fragments+0.5)
	if l.isWide() {
		rate, pixelBytes, perStep = t.MatrixFLOPs, pixelBytes*fragments/groupWaves, 4
	}
	matrix := waves * steps * 2 * float64(l.plan.M*l.cols*l.in.K) * units / rate
	filterBytes, perFragment := waves*steps*float64(l.plan.M*l.in.K*elem), 1.0
	if l.Pack == 0 {
		perFragment = l.gatherLoads()
	}
	patchBytes := float64(l.chunks * l.stageUnits() * unitBytes)
	loads := float64(l.chunks * l.piecesPerThread() * l.loadsPerPiece())
	shared := (waves*steps*pixelBytes + filterBytes*2*perFragment + 2*patchBytes + 2*float64(l.stagingBytes())) * laneSeconds
	if !l.patch.alongChannels {
		shared += loads * float64(l.threads()) * 8 * laneSeconds
	}
	ends := float64(l.piecesPerThread()*16 + 2*l.sumsPerThread() + 16*l.sumsPerThread()/l.output.width)
	issue := (ends + 3*loads + steps*(perStep+3*fragments*perFragment)) * float64(l.threads()) * laneSeconds
	cache := (patchBytes + filterBytes/float64(l.WavesN)) * units / (2 * schedule.CacheSpeedup * t.MemoryBytes)
	busy := schedule.Overlap(matrix, shared, issue, cache)

	bursts := steps / float64(l.Burst)
	alone := 2*schedule.LatencySeconds + 3*ends*float64(l.threads())*laneSeconds*max(4/waves, 1)/max(waves/4, 1) +
		patchBytes/float64(l.chunks)*units/(schedule.CacheSpeedup*t.MemoryBytes) +
		max(1.15*busy*max(4/waves, 1), (bursts-1)*schedule.LatencySeconds/3, float64(l.chunks-1)*schedule.LatencySeconds)
	perUnit := affine.CeilDiv(l.blocks(), t.Units)
	waiting := alone * max(float64(perUnit)/float64(l.resident()), 1)
	seconds := schedule.LaunchSeconds + schedule.Overlap(float64(perUnit)*busy, waiting, l.MemorySeconds()) + l.SplitSeconds(l.Split)
	if l.Pack == 1 {
		seconds += schedule.LaunchSeconds + 4*float64(affine.Product(l.packedShape())*elem)/t.MemoryBytes
	}
	return seconds
}

// gatherLoads returns how many loads one fragment of an unpacked filter takes.
func (l *layout) gatherLoads() float64 {
	channel, _ := l.channels.Fastest()
	if l.fold == 0 && l.channels.Len()%l.in.A.Run() == 0 && schedule.Step(schedule.MainLoad(l.A).Offset, channel) == 1 {
		return float64(l.in.A.Len / l.in.A.Run())
	}
	return float64(l.in.A.Len)
}
