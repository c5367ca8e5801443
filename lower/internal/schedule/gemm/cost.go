package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
)

// Estimate takes a step to be as slow as its busiest resource, and a unit to be as slow as its steps or their latency.
func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	l, err := c.layOut(p)
	if err != nil {
		return 0, err
	}
	t, units := p.Target, float64(p.Target.Units)
	// One instruction in one lane, and one byte from shared memory, which delivers one for each lane and cycle.
	laneSeconds := 2 * units / t.VectorFLOPs
	const instructionsPerLoad, instructionsPerStore = 12, 16

	matrix := 2 * float64(c.M*c.N*c.K) * units / schedule.Rate(t, l.in)
	shared := float64((c.M*(c.WavesN+1)+c.N*(c.WavesM+1))*c.K*ir.Bytes(l.in.Elem)) * laneSeconds
	cache := float64((c.M+c.N)*c.K*ir.Bytes(p.Elem())) * units / (schedule.CacheSpeedup * t.MemoryBytes)
	issue := float64((l.a.loads()+l.b.loads())*l.threads*instructionsPerLoad) * laneSeconds
	step := schedule.Overlap(matrix+issue, shared, cache)
	finish := float64(c.M*c.N/l.drain.Width()*instructionsPerStore) * laneSeconds

	ahead := 1
	if l.a.async && l.b.async {
		ahead = c.Stages - 1
	}
	perUnit := affine.CeilDiv(l.blocks(), t.Units)
	rounds := affine.CeilDiv(perUnit, schedule.Resident(t, l.threads, l.registers(), l.sharedBytes()))
	// A block of few waves cannot keep a whole unit busy.
	alone := max(step*max(4/float64(c.WavesM*c.WavesN), 1.25), schedule.LatencySeconds/float64(ahead))
	busy := float64(perUnit) * (float64(l.steps)*step + finish)
	waiting := float64(rounds) * (float64(l.steps)*alone + finish + 2*schedule.LatencySeconds)
	return schedule.LaunchSeconds + schedule.Overlap(busy, waiting, p.MemorySeconds()) + p.SplitSeconds(c.Split), nil
}
