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

// layout is a plan worked out for a problem.
type layout interface {
	footprint() footprint
	seconds() float64
}

// estimate returns a layout's time, unless there is none or the target cannot hold it.
func estimate(l layout, err error) (float64, error) {
	if err != nil {
		return 0, err
	}
	if err := l.footprint().check(); err != nil {
		return 0, err
	}
	return l.seconds(), nil
}

// spareRegisters is what a thread needs for indices and addresses.
const spareRegisters = 24

// footprint is what a kernel takes of the chip.
type footprint struct {
	target                 target.Target
	blocks, threads        int
	registers, sharedBytes int // of a thread, and of a block
}

func (f footprint) check() error {
	// Vector instructions reach 256 registers on every target, and a few go to what the estimate misses.
	const maxRegisters, maxBlockRegisters = 232, 1 << 16
	if f.registers > min(maxRegisters, maxBlockRegisters/f.threads) {
		return fmt.Errorf("%d threads of about %d registers are too many", f.threads, f.registers)
	}
	return errors.Join(schedule.CheckShared(f.target, f.sharedBytes), schedule.CheckGrid(f.target, f.blocks, f.threads))
}

func (f footprint) resident() int {
	return schedule.Resident(f.target, f.threads, f.registers, f.sharedBytes)
}

func (f footprint) launch() kernel.Launch {
	return kernel.Launch{Blocks: f.blocks, Threads: f.threads}
}

// effort is what one wave does.
type effort struct {
	instructions int
	trips        int // to memory, one after the other
	traffic
	matrix float64 // seconds of the whole target's matrix units
	// inTurn says that a block loads, computes and stores one after the other, so that only other blocks overlap with it.
	inTurn bool
}

// seconds takes a kernel to be as slow as its instructions, its waiting, its accesses, the cache or memory.
func (f footprint) seconds(p *schedule.Problem, e effort) float64 {
	const schedulers = 4 // of a unit, each with waves of its own
	t := p.Target
	perUnit, waves := affine.CeilDiv(f.blocks, t.Units), f.threads/t.Wave
	cycle := 2 * float64(t.Units*schedulers*t.Wave) / t.VectorFLOPs // in which a scheduler issues one instruction
	alone := float64(e.instructions) * cycle
	// A scheduler needs a few waves to fill the gaps between one's instructions.
	sharing := float64(min(perUnit, f.resident())*waves) / schedulers
	issue := float64(affine.CeilDiv(perUnit*waves, schedulers)) * alone * (1 + 0.4/sharing)
	if e.matrix > 0 {
		issue *= 1 + 1/sharing
	}
	waiting := float64(affine.CeilDiv(perUnit, f.resident())) * (float64(e.trips)*schedule.LatencySeconds + alone/2)
	accesses := float64(perUnit*waves*e.passes) * cycle
	cache := float64(f.blocks*waves*e.sectors*sectorBytes) / (schedule.CacheSpeedup * t.MemoryBytes)
	matrix := float64(perUnit*t.Units*waves) * e.matrix
	if e.inTurn {
		waiting += (issue + p.MemorySeconds()) / float64(min(perUnit, f.resident()))
	}
	return schedule.LaunchSeconds + schedule.Overlap(issue, waiting, accesses, matrix, cache, p.MemorySeconds())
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
