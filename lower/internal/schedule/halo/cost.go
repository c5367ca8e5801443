package halo

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// The weights are fitted together to rank plans as an H100 does. None is a measurement by itself.
const (
	// Instructions that a thread issues.
	perCopy, perLoad, perElement, perFilterLoad = 5.0, 1.5, 3.9, 2.4
	perRead, perWideStep, perSum, perStore      = 0.53, 3.6, 4.6, 25

	// Bytes through the port of shared memory.
	portPerFilterByte, portPerFilterLoad                       = 0.9, 1.8
	portPerPatchByte, portPerStagedByte, portPerTransposedLoad = 3.2, 2.6, 5.6

	// Bytes moved for each byte wanted, and the part of a line's unused bytes that is paid for.
	patchTraffic, filterTraffic, packTraffic, arrivalTraffic = 1.4, 0.76, 1.6, 1.9
	cacheLineWaste, memoryLineWaste                          = 0.5, 0.28

	// Stalls of a block that has a unit to itself.
	cyclesPerInstruction, cyclesPerGather         = 3.1, 1.9
	cyclesPerBurst, cyclesPerChunk, cyclesPerTile = 500, 42, 135

	// Trips to memory and launches, and how much of them no other work hides.
	arrivalTrips, burstTrips, packLaunches = 2.6, 0.09, 0.48
	arrivalExposed, launchExposed          = 0.5, 0.22

	// Factors on the times that the target's rates give.
	matrixWeight, wideWeight, memoryWeight = 1.06, 0.78, 0.9
	aloneMatrix, aloneShared               = 0.55, 0.26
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

// seconds takes a unit to be as slow as its busiest resource, or as the tiles that must follow one another on it.
func (l *layout) seconds() float64 {
	perUnit := float64(affine.CeilDiv(l.blocks(), l.Target.Units))
	tiles := perUnit * float64(l.tilesN()) / float64(l.grid()[1])
	busy := tiles * schedule.Overlap(l.matrixSeconds(), l.sharedSeconds(), l.issueSeconds(), l.cacheSeconds())
	waiting := (l.arrivalSeconds() + float64(l.Rounds)*l.tileSeconds()) * max(perUnit/float64(l.resident()), 1)
	memory := memoryWeight * l.MemorySeconds() * l.lineWaste(l.depth(), memoryLineWaste)
	return launchExposed*schedule.LaunchSeconds + l.filterSeconds() + schedule.Overlap(busy, waiting, memory) + l.SplitSeconds(l.Split)
}

// cycle returns the time in which a unit issues an instruction on each of its lanes, or reads a byte of shared memory for each.
func (l *layout) cycle() float64 {
	return 2 * unitLanes * float64(l.Target.Units) / l.Target.VectorFLOPs
}

const unitLanes = 128

func (l *layout) tileSteps() float64  { return float64(l.chunks * l.steps()) }
func (l *layout) tileBursts() float64 { return l.tileSteps() / float64(l.Burst) }

// The next four are what one tile takes of a unit's resources.

func (l *layout) matrixSeconds() float64 {
	flops := float64(2*l.waves()*l.M*l.cols*l.in.K*l.Target.Units) * l.tileSteps()
	if l.isWide() {
		return wideWeight * flops / l.Target.MatrixFLOPs
	}
	return matrixWeight * flops / schedule.Rate(l.Target, l.in)
}

func (l *layout) sharedSeconds() float64 {
	pixels := float64(l.waves()*l.cols*l.in.K*ir.Bytes(l.in.Elem)) * l.tileSteps()
	if l.isWide() {
		pixels *= float64(l.M/l.in.M) / groupWaves
	}
	// Global loads pass through the same port.
	bytes := pixels + l.filterBytes()*(portPerFilterByte+portPerFilterLoad*l.fragmentLoads()) +
		portPerPatchByte*l.patchBytes() + portPerStagedByte*float64(l.stagingBytes())
	if !l.patch.alongChannels {
		bytes += portPerTransposedLoad * l.patchLoads() * float64(l.threads())
	}
	return bytes / unitLanes * l.cycle()
}

func (l *layout) issueSeconds() float64 {
	perStep := perWideStep
	if !l.isWide() {
		perStep = float64(l.cols/l.in.N) * (float64(l.M/l.in.M) + perRead)
	}
	return (l.otherInstructions() + l.tileSteps()*perStep) * float64(l.threads()) / unitLanes * l.cycle()
}

func (l *layout) cacheSeconds() float64 {
	return l.fromCache(patchTraffic*l.patchBytes()*l.lineWaste(l.K, cacheLineWaste) + filterTraffic*l.filterBytes()/float64(l.WavesN))
}

// tileSeconds returns a tile's time on a unit that holds no other block.
func (l *layout) tileSeconds() float64 {
	multiplying := aloneMatrix * max(l.matrixSeconds(), aloneShared*l.sharedSeconds()) * max(4/float64(l.waves()), 1)
	loading := (l.tileBursts() - 1) * burstTrips * schedule.LatencySeconds
	stalls := cyclesPerInstruction*l.otherInstructions() + cyclesPerBurst*l.tileBursts() + cyclesPerChunk*float64(l.chunks) + cyclesPerTile
	return max(max(multiplying, loading)+stalls*l.cycle(), arrivalExposed*float64(l.chunks)*l.arrivalSeconds())
}

// arrivalSeconds returns how long one patch is on its way.
func (l *layout) arrivalSeconds() float64 {
	return arrivalTrips*schedule.LatencySeconds + arrivalTraffic*l.fromCache(l.patchBytes()/float64(l.chunks))
}

// filterSeconds returns the wait for the filter's first fragments: for their packing, or for all of a unit's waves to gather them.
func (l *layout) filterSeconds() float64 {
	if l.Pack == 1 {
		return packLaunches*schedule.LaunchSeconds + packTraffic*float64(affine.Product(l.packedShape())*ir.Bytes(l.in.Elem))/l.Target.MemoryBytes
	}
	waves := l.waves() * min(l.resident(), affine.CeilDiv(l.blocks(), l.Target.Units))
	return cyclesPerGather * float64(waves*l.Burst*l.M/l.in.M) * l.gatherLoads() * l.cycle()
}

func (l *layout) fromCache(bytes float64) float64 {
	return bytes * float64(l.Target.Units) / (schedule.CacheSpeedup * l.Target.MemoryBytes)
}

// otherInstructions returns what a thread issues for a tile, besides multiplying.
func (l *layout) otherInstructions() float64 {
	each := perCopy
	if !l.patch.alongChannels {
		each = perLoad + perElement*float64(l.patch.width)
	}
	filterLoads := l.filterBytes() / float64(l.threads()*l.in.A.Len*ir.Bytes(l.in.Elem)) * l.fragmentLoads()
	return each*l.patchLoads() + perFilterLoad*filterLoads + perSum*float64(l.sumsPerThread()) + perStore*float64(l.output.vectors.Turns())
}

func (l *layout) patchBytes() float64 { return float64(l.chunks * l.stageBytes()) }

func (l *layout) patchLoads() float64 {
	return float64(l.chunks * l.patch.pieces.Turns() * l.loadsPerPiece())
}

// filterBytes returns what the waves load for a tile. If one burst holds the whole filter, it stays in registers.
func (l *layout) filterBytes() float64 {
	bytes := float64(l.waves()*l.M*l.in.K*ir.Bytes(l.in.Elem)) * l.tileSteps()
	if l.tileBursts() == 1 {
		return bytes / float64(l.Rounds)
	}
	return bytes
}

func (l *layout) fragmentLoads() float64 {
	if l.Pack == 1 {
		return 1
	}
	return l.gatherLoads()
}

// lineWaste returns how much slower memory is when a block reads only so many channels of each bundle at a time.
func (l *layout) lineWaste(channels int, weight float64) float64 {
	const lineBytes = 128
	if !l.patch.alongChannels || l.tilesG == 1 && channels >= l.depth() {
		return 1
	}
	return 1 + weight*max(lineBytes/float64(l.WavesG*channels*ir.Bytes(l.in.Elem))-1, 0)
}

// gatherLoads returns how many loads one fragment of an unpacked filter takes.
func (l *layout) gatherLoads() float64 {
	channel, _ := l.channels.Fastest()
	if l.fold == 0 && l.channels.Len()%l.in.A.Run() == 0 && schedule.Step(schedule.MainLoad(l.A).Offset, channel) == 1 {
		return float64(l.in.A.Len / l.in.A.Run())
	}
	return float64(l.in.A.Len)
}
