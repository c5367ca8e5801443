package hopper

import (
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// The weights are fitted together to rank plans as an H100 does. None is a measurement by itself.
const (
	cyclesPerBox, cyclesPerLine, cyclesPerPixel = 47, 0.8, 1.4 // of TMA
	cyclesPerStep, leastCyclesPerStep           = 10, 136
	cyclesPerTile, cyclesPerStore               = 50, 0.7

	// What a line costs the cache when many blocks want it, and what one block alone adds.
	sharedLineCost, ownLineCost, lineOverheadBytes = 0.27, 0.58, 20

	matrixWeight, memoryWeight, startTrips = 0.86, 0.9, 0.28
)

const cycle = 1 / 1.7e9 // seconds

func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p.Partial(c.Split))
	if err != nil {
		return 0, err
	}
	return l.seconds(), nil
}

// seconds takes a unit to work through its tiles one after the other, unless memory is slower still.
func (l *layout) seconds() float64 {
	p := l.problem
	stores := l.M * l.N / l.drain.Width()
	if l.Split > 1 {
		stores = l.M * l.N / 4
	}
	main := float64(l.steps)*l.stepSeconds() + cyclesPerTile*cycle
	finish := cyclesPerStore * float64(stores) * cycle / float64(min(l.GroupsM*l.GroupsN, 2))
	rounds := float64(affine.CeilDiv(l.tiles(), p.Target.Units))
	busy := rounds * (main + finish)
	if l.Teams > 1 {
		busy = rounds*max(main, (main+finish)/2) + finish
	}
	return schedule.LaunchSeconds + startTrips*schedule.LatencySeconds + schedule.Overlap(busy, memoryWeight*p.MemorySeconds()) + p.SplitSeconds(l.Split)
}

// stepSeconds takes a step to be bound by the tensor cores, by shared memory, by TMA, or by the cache.
func (l *layout) stepSeconds() float64 {
	t, depth := l.problem.Target, l.mmasPerStep()*mmaBytes
	matrix := matrixWeight * float64(l.M*l.N*depth*t.Units) / t.MatrixFLOPs
	// Each wgmma reads 64 rows of A and all its columns of B.
	read := l.M / mmaRows * (l.GroupsN*mmaRows + l.N) * depth
	shared := (float64(read) + float64(l.stageBytes())) / lineBytes * cycle
	// The cache serves many units at once if they want the same line.
	bytes := l.a.cacheBytes(l.tilesN) + l.b.cacheBytes(l.tilesM)
	cache := bytes * float64(min(l.tiles(), t.Units)) / (schedule.CacheSpeedup * t.MemoryBytes)
	waiting := max(leastCyclesPerStep*cycle, schedule.LatencySeconds/float64(l.stages-1))
	return schedule.Overlap(matrix, shared, l.a.copySeconds()+l.b.copySeconds(), cache, waiting) + cyclesPerStep*cycle
}

// copySeconds returns how long TMA is busy with a tile.
func (s *source) copySeconds() float64 {
	perLine := cyclesPerLine
	if len(s.taps) > 0 {
		perLine = cyclesPerPixel
	}
	return (cyclesPerBox*float64(s.lines()/s.boxLines()) + perLine*float64(s.lines())) * cycle
}

// cacheBytes returns what a tile costs the cache, if so many blocks want it.
func (s *source) cacheBytes(blocks int) float64 {
	line := float64(s.run() * s.l.elem)
	return float64(s.lines()) * (line + lineOverheadBytes) * (sharedLineCost + ownLineCost/float64(blocks))
}
