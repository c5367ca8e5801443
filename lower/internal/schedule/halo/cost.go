package halo

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p.Partial(c.Split))
	if err != nil {
		return 0, err
	}
	// Nothing has been timed on AMD. There, wide channels-last layers stay with the implicit GEMM unless a tuner finds otherwise.
	const wideChannels, doubt = 64, 4
	if p.Target.Vendor == target.AMD && l.patch.alongChannels && l.channels.Len() >= wideChannels {
		return doubt * l.seconds(), nil
	}
	return l.seconds(), nil
}

var Fit = []float64{1, 1, 1, 2, 3, 1, 1.5, 0.7, 1, 1, 0.7, 1, 1, 1.1, 0.3, 1}

// seconds takes a unit to be as slow as its busiest resource, or as the tiles that must follow one another on it.
func (l *layout) seconds() float64 {
	F := Fit
	t, units, elem := l.Target, float64(l.Target.Units), ir.Bytes(l.in.Elem)
	// One instruction in one lane, and one byte from shared memory, which delivers one for each lane and cycle.
	laneSeconds := 2 * units / t.VectorFLOPs
	waves, threads, steps := float64(l.waves()), float64(l.threads()), float64(l.chunks*l.steps())
	fragments, bursts := float64(l.plan.M/l.in.M), steps/float64(l.Burst)

	rate, pixelBytes, perStep := schedule.Rate(t, l.in)/F[11], float64(l.cols*l.in.K*elem), float64(l.cols/l.in.N)*(fragments+0.5)
	if l.isWide() {
		rate, pixelBytes, perStep = t.MatrixFLOPs/F[0], pixelBytes*fragments/groupWaves, 4
	}
	matrix := waves * steps * 2 * float64(l.plan.M*l.cols*l.in.K) * units / rate
	filterBytes, perFragment := waves*steps*float64(l.plan.M*l.in.K*elem), 1.0
	if l.Pack == 0 {
		perFragment = l.gatherLoads()
	}
	if bursts == 1 { // the fragments stay in registers
		filterBytes, perFragment = filterBytes/float64(l.Rounds), perFragment/float64(l.Rounds)
	}
	patchBytes := float64(l.chunks * l.stageBytes())
	loads := float64(l.chunks * l.patch.pieces.Turns() * l.loadsPerPiece())
	shared := F[1] * (waves*steps*pixelBytes + F[12]*filterBytes*(1+perFragment) + 2*patchBytes + 2*float64(l.stagingBytes())) * laneSeconds
	if !l.patch.alongChannels {
		shared += F[2] * loads * threads * 8 * laneSeconds
	}
	// Instructions of a thread outside the main loop.
	around := F[3]*(3*loads+float64(2*l.sumsPerThread()+6*l.output.vectors.Turns()))/2 + 3*steps*fragments*perFragment
	issue := (around + steps*perStep) * threads * laneSeconds
	cache := F[5] * (patchBytes*l.waste(l.plan.K*l.WavesG, l.patch.alongChannels, F[14]) + filterBytes/float64(2*l.WavesN)) * units / (schedule.CacheSpeedup * t.MemoryBytes)
	busy := schedule.Overlap(matrix, shared, issue, cache)

	// A wave issues an instruction every few cycles, and waits for the filter and the patch unless its work covers them.
	cycle := laneSeconds * 128
	multiplying := max(F[13]*max(matrix, shared/2)*max(4/waves, 1), (bursts-1)*F[7]*schedule.LatencySeconds/2)
	arriving := F[6]*schedule.LatencySeconds + F[8]*patchBytes/float64(l.chunks)*units/(schedule.CacheSpeedup*t.MemoryBytes)
	tile := max(multiplying+F[4]*around*cycle+F[9]*bursts*100*cycle, F[10]*float64(l.chunks)*arriving)
	perUnit := float64(affine.CeilDiv(l.blocks(), t.Units))
	rounds := float64(l.tilesN()) / float64(l.grid()[1])
	waiting := (arriving + float64(l.Rounds)*tile) * max(perUnit/float64(l.resident()), 1)
	memory := l.MemorySeconds() * l.waste(l.depth()*l.WavesG, l.patch.alongChannels && l.tilesG > 1, F[15]*0.3)

	seconds := schedule.LaunchSeconds + schedule.Overlap(perUnit*rounds*busy, waiting, memory) + l.SplitSeconds(l.Split)
	if l.Pack == 1 {
		seconds += schedule.LaunchSeconds + 4*float64(affine.Product(l.packedShape())*elem)/t.MemoryBytes
	}
	return seconds
}

// waste returns how much slower memory is when a block wants only so many channels of each pixel.
func (l *layout) waste(channels int, applies bool, weight float64) float64 {
	const lineBytes = 128
	if !applies {
		return 1
	}
	return 1 + weight*max(lineBytes/float64(channels*ir.Bytes(l.in.Elem))-1, 0)
}

// gatherLoads returns how many loads one fragment of an unpacked filter takes.
func (l *layout) gatherLoads() float64 {
	channel, _ := l.channels.Fastest()
	if l.fold == 0 && l.channels.Len()%l.in.A.Run() == 0 && schedule.Step(schedule.MainLoad(l.A).Offset, channel) == 1 {
		return float64(l.in.A.Len / l.in.A.Run())
	}
	return float64(l.in.A.Len)
}
