package direct

import (
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// footprint is what a kernel takes of the chip.
type footprint struct {
	blocks, threads        int
	registers, sharedBytes int // of a thread, and of a block
}

func (f footprint) check(t target.Target) error {
	// Vector instructions reach 256 registers on every target, and a few go to what the estimate misses.
	const maxRegisters, maxBlockRegisters = 232, 1 << 16
	if f.registers > min(maxRegisters, maxBlockRegisters/f.threads) {
		return fmt.Errorf("%d threads of about %d registers are too many", f.threads, f.registers)
	}
	return errors.Join(schedule.CheckShared(t, f.sharedBytes), schedule.CheckGrid(t, f.blocks, f.threads))
}

func (f footprint) resident(t target.Target) int {
	return schedule.Resident(t, f.threads, f.registers, f.sharedBytes)
}

func (f footprint) launch(t target.Target) kernel.Launch {
	return kernel.Launch{Blocks: f.blocks, Threads: f.threads}
}

// effort is what one thread does.
type effort struct {
	instructions int
	trips        int     // to memory, one after the other
	sectors      float64 // that it moves to and from the last-level cache
}

const sectorBytes = 32

// seconds takes a kernel to be as slow as its instructions, its waiting, the cache or memory.
func (f footprint) seconds(p *schedule.Problem, e effort) float64 {
	const schedulers = 4 // of a unit, each with waves of its own
	t := p.Target
	perUnit := affine.CeilDiv(f.blocks, t.Units)
	laneSeconds := 2 * float64(t.Units) / t.VectorFLOPs
	alone := float64(e.instructions*schedulers*t.Wave) * laneSeconds
	issue := float64(affine.CeilDiv(perUnit*f.threads, schedulers*t.Wave)) * alone
	waiting := float64(affine.CeilDiv(perUnit, f.resident(t))) * (float64(e.trips)*schedule.LatencySeconds + alone/2)
	cache := float64(f.blocks*f.threads) * e.sectors * sectorBytes / (schedule.CacheSpeedup * t.MemoryBytes)
	return schedule.LaunchSeconds + schedule.Overlap(1.15*issue, waiting, cache, p.MemorySeconds())
}

// words returns the registers that hold runs of the image as they were loaded.
func (t *tiling) words(runs []run) int {
	words := 0
	for _, r := range runs {
		words += affine.CeilDiv(r.length*t.vector*ir.Bytes(t.Elem()), 4)
	}
	return words
}

// loadInstructions estimates what it takes to guard, load and widen runs.
func (t *tiling) loadInstructions(runs []run) int {
	instructions := 2*len(runs) + t.words(runs)/2
	for _, r := range runs {
		if t.Elem() != t.Sum() {
			instructions += r.length * t.vector
		}
	}
	return instructions
}

// sectors returns a thread's share of the sectors that its block touches to move runs.
func (b block) sectors(runs []run) float64 {
	sectors := 0.0
	for _, r := range runs {
		bytes, neighbours := r.length*b.vector*ir.Bytes(b.Elem()), b.lanes
		if !b.isChannelsLast() {
			last := len(b.axes) - 1
			neighbours = b.counts()[last]
			bytes = min(b.tile[last]*ir.Bytes(b.Elem()), sectorBytes)
		}
		together := bytes * neighbours
		sectors += float64(together+sectorBytes-affine.GCD(together, sectorBytes)) / float64(sectorBytes*neighbours)
	}
	return sectors
}
