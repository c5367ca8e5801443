package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// The weights are fitted together to rank plans as an H100 does. None is a measurement by itself.
const (
	matrixWeight, issueWeight, sharedWeight = 1.4, 0.6, 0.85
	oneStageWeight                          = 1.36
	tripsPerStep, tripsAtEnds               = 0.8, 0.7
	instructionsPerStore                    = 29
)

// sectorBytes is the least that a cache hands out.
const sectorBytes = 32

func (c plan) Estimate(p *schedule.Problem) (float64, error) {
	packed, copying, err := c.pack(p)
	if err != nil {
		return 0, err
	}
	l, err := c.layOut(packed.Partial(c.Split))
	if err != nil {
		return 0, err
	}
	return l.seconds() + p.SplitSeconds(c.Split) + copySeconds(copying, p.Target), nil
}

// copySeconds returns what packing adds to each call. The copy gathers, so it reads whole sectors for single elements.
func copySeconds(copying *fuse.Task, t target.Target) float64 {
	if copying == nil || copying.Stores[0].Buffer.Constant {
		return 0
	}
	return schedule.LaunchSeconds + schedule.LatencySeconds + float64(copying.Stores[0].Buffer.Len*sectorBytes)/(schedule.CacheSpeedup*t.MemoryBytes)
}

// seconds takes a unit to be as slow as the steps of all its blocks, or as their latency.
func (l *layout) seconds() float64 {
	t, step := l.Target, l.stepSeconds()
	finish := float64(l.plan.M*l.plan.N/l.drain.Width()*instructionsPerStore) * l.laneSeconds()

	ahead := 1
	if l.a.async && l.b.async {
		ahead = l.ahead()
	}
	// A block of few waves cannot keep a whole unit busy.
	alone := max(step*max(4/float64(l.waves()), 1), tripsPerStep*schedule.LatencySeconds/float64(ahead))
	if l.Stages == 1 {
		alone *= oneStageWeight // for the second barrier
	}
	perUnit := affine.CeilDiv(l.blocks(), t.Units)
	rounds := affine.CeilDiv(perUnit, schedule.Resident(t, l.threads, l.registers(), l.sharedBytes()))
	busy := float64(perUnit) * (float64(l.steps)*step + finish)
	waiting := float64(rounds) * (float64(l.steps)*alone + finish + tripsAtEnds*schedule.LatencySeconds)
	return schedule.LaunchSeconds + schedule.Overlap(busy, waiting, l.MemorySeconds())
}

// laneSeconds returns a unit's time for one instruction in one lane, which is also its time for a byte of shared memory.
func (l *layout) laneSeconds() float64 { return 2 * float64(l.Target.Units) / l.Target.VectorFLOPs }

// stepSeconds takes a block's step to be as slow as its busiest resource.
func (l *layout) stepSeconds() float64 {
	const instructionsPerStep = 16
	t, units := l.Target, float64(l.Target.Units)
	matrix := 2 * float64(l.plan.M*l.plan.N*l.plan.K) * units / schedule.Rate(t, l.in)

	readBytes := min(l.in.A.Len*ir.Bytes(l.in.Elem), t.VectorBytes)
	reads := l.fragmentBytes() * l.plan.K / l.in.K / readBytes
	issue := float64((l.a.instructions()+l.b.instructions()+reads+instructionsPerStep)*l.threads) * l.laneSeconds()

	// A narrow read of swizzled lines meets bank conflicts, and takes as long as a wide one.
	sharedBytes := reads * t.VectorBytes * l.threads
	if l.in.Family == target.FMA && t.Vendor == target.NVIDIA {
		sharedBytes /= 2 // pairs of lanes read the same bytes
	}
	sharedBytes += l.a.stageBytes() + l.b.stageBytes()
	if t.Vendor == target.AMD {
		sharedBytes /= 2 // a unit has 64 lanes, and 128 bytes a cycle
	}
	cache := float64(l.a.cacheBytes()+l.b.cacheBytes()) * units / (schedule.CacheSpeedup * t.MemoryBytes)
	return schedule.Overlap(matrixWeight*matrix+issueWeight*issue, sharedWeight*float64(sharedBytes)*l.laneSeconds(), cache)
}

// instructions estimates what a thread issues to move its part of a step's tile.
func (f factor) instructions() int {
	const perLoad, perPaddingCheck, perDivision = 2, 4, 4
	rows, depths := 1, f.loads() // how many different ones the loads have
	if f.globalAlongK {
		rows, depths = depths, rows
	}
	count, addresses := perLoad*f.loads(), rows
	if _, padded := f.formula.(fuse.Guard); padded || slides(f.l.Problem, f.formula) {
		if !f.l.aligned() {
			count, addresses = count+perDivision*depths*len(f.l.reduction.Loops), f.loads()
		}
		count += perPaddingCheck * addresses
	}
	switch {
	case f.transposes():
		count += f.loads() * f.width * (2 + f.height) / (2 * f.height)
	case !f.async:
		count += f.loads()
	}
	return count
}

// cacheBytes returns what a step's tile draws from the cache, counting the parts of sectors that it leaves unused.
func (f factor) cacheBytes() int {
	along, across := f.sides(f.globalAlongK)
	bytes, g := ir.Bytes(f.formula.Type()), f.group
	if f.globalAlongK {
		g = f.l.reduction
	}
	if f.width == 1 {
		bytes = min(bytes*f.distance(g), sectorBytes)
	}
	// Half a line takes as long as a whole one.
	return across * max(along*bytes, 2*sectorBytes)
}
