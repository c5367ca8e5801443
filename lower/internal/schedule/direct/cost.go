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

// schedulers is the number of them in a unit. Each has its own waves and registers.
const schedulers = 4

func (f footprint) waves() int { return f.threads / f.target.Wave }

// wavesHeld returns how many waves the registers of a unit have room for.
func (f footprint) wavesHeld() int {
	const perLane, granule = 512, 8
	return schedulers * (perLane / affine.RoundUp(f.registers, granule))
}

func (f footprint) check() error {
	// Vector instructions reach 256 registers on every target, and some go to what the estimate misses.
	const maxRegisters = 216
	if f.registers > maxRegisters || f.waves() > f.wavesHeld() {
		return fmt.Errorf("%d threads of about %d registers are too many", f.threads, f.registers)
	}
	return errors.Join(schedule.CheckShared(f.target, f.sharedBytes), schedule.CheckGrid(f.target, f.blocks, f.threads))
}

// room returns how many blocks fit on a unit at a time.
func (f footprint) room() int {
	return max(min(schedule.Resident(f.target, f.threads, f.registers, f.sharedBytes), f.wavesHeld()/f.waves()), 1)
}

func (f footprint) perUnit() int  { return affine.CeilDiv(f.blocks, f.target.Units) }
func (f footprint) resident() int { return min(f.room(), f.perUnit()) }

func (f footprint) launch() kernel.Launch {
	launch := kernel.Launch{Blocks: f.blocks, Threads: f.threads}
	if f.target.Vendor == target.NVIDIA { // left alone, ptxas takes registers that it does not need, and fewer blocks fit
		launch.BlocksPerUnit = f.resident()
	}
	return launch
}

// effort is what one wave does.
type effort struct {
	instructions int
	trips        int // to memory, one after the other
	traffic
	matrix float64 // seconds of the whole target's matrix units
	// inTurn says that a block loads, computes and stores one after the other, so that only other blocks overlap with it.
	inTurn bool
	// piece is the length in bytes of the pieces in which a block meets global memory; 0 if they are long.
	piece int
}

// seconds takes a kernel to be as slow as its instructions, its waiting, its accesses, the cache or memory.
func (f footprint) seconds(p *schedule.Problem, e effort) float64 {
	t, perUnit, waves := p.Target, f.perUnit(), f.waves()
	cycle := 2 * float64(t.Units*schedulers*t.Wave) / t.VectorFLOPs // in which a scheduler issues one instruction
	alone := float64(e.instructions) * cycle
	// A scheduler needs a few waves to fill the gaps between one's instructions.
	sharing := float64(f.resident()*waves) / schedulers
	issue := float64(affine.CeilDiv(perUnit*waves, schedulers)) * alone * (1 + 0.4/sharing)
	if e.matrix > 0 {
		issue *= 1 + 1/sharing
	}
	waiting := float64(affine.CeilDiv(perUnit, f.resident())) * (float64(e.trips)*schedule.LatencySeconds + alone/2)
	accesses := float64(perUnit*waves*e.passes) * cycle
	cache := float64(f.blocks*waves*e.sectors*sectorBytes) / (schedule.CacheSpeedup * t.MemoryBytes)
	matrix, memory := float64(perUnit*t.Units*waves)*e.matrix, p.MemorySeconds()
	if e.piece > 0 {
		memory *= 1 + float64(lineBytes-affine.GCD(e.piece, lineBytes)+sectorBytes)/float64(12*e.piece)
	}
	if e.inTurn {
		waiting += (issue + memory) / float64(f.resident())
	}
	return schedule.LaunchSeconds + schedule.Overlap(issue, waiting, accesses, matrix, cache, memory)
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
