package hopper

import (
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// Estimate takes a step to be bound by the tensor cores, by shared memory, or by the lines that TMA can move.
func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p.Partial(c.Split))
	if err != nil {
		return 0, err
	}
	const (
		cycle              = 1 / 1.7e9
		sharedBytesACycle  = 128
		cyclesPerLine      = 1.6
		cyclesPerStore     = 0.35 // of one lane
		leastCyclesPerStep = 120
	)
	units := float64(p.Target.Units)
	depth := l.mmasPerStep() * mmaBytes
	matrix := float64(c.M*c.N*depth) * units / p.Target.MatrixFLOPs
	// Each wgmma reads 64 rows of A and all its columns of B.
	read := c.M / mmaRows * (c.GroupsN*mmaRows + c.N) * depth
	shared := float64(read+(c.M+c.N)*c.K*l.elem) / sharedBytesACycle * cycle
	copies := float64(l.a.lines()+l.b.lines()) * cyclesPerLine * cycle
	step := max(matrix, shared, copies, leastCyclesPerStep*cycle, schedule.LatencySeconds/float64(l.stages-1)) + 0.1*min(shared, copies)

	stores := c.M * c.N / l.drain.Width()
	if c.Split > 1 {
		stores = c.M * c.N / 4
	}
	main, finish := float64(l.steps)*step, float64(stores)*cyclesPerStore*cycle*2/float64(min(c.GroupsM*c.GroupsN, 2))
	rounds := float64(affine.CeilDiv(l.tiles(), p.Target.Units))
	busy := rounds * (main + finish)
	if c.Teams > 1 {
		busy = rounds*max(main, (main+finish)/2) + finish
	}
	return schedule.LaunchSeconds + schedule.LatencySeconds + schedule.Overlap(busy, p.MemorySeconds()) + p.SplitSeconds(c.Split), nil
}
