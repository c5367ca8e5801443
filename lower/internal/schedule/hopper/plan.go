// Package hopper is the schedule for NVIDIA's Hopper: TMA feeding wgmma.
//
// One thread streams tiles of both factors into a ring of stages in shared
// memory. The tensor memory accelerator does the indexing, windows and padding
// included. Warpgroups multiply straight out of the ring. Blocks are persistent,
// so the next tile's loads run under this tile's epilogue; with two teams of
// warpgroups taking tiles in turn, so does its matrix work.
package hopper

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// Schedule is TMA feeding wgmma.
var Schedule = schedule.Schedule{Blank: plan{}, Propose: propose}

type plan struct {
	M       int `plan:"m"` // a team's tile
	N       int `plan:"n"`
	K       int `plan:"k"`
	GroupsM int `plan:"gm"` // how the tile is divided among a team's warpgroups
	GroupsN int `plan:"gn"`
	Teams   int `plan:"teams"`
	Split   int `plan:"split"`
}

func (plan) Schedule() string { return "hopper" }

// Facts of the hardware.
const (
	groupThreads = 128 // in a warpgroup
	groupWaves   = 4
	mmaRows      = 64 // of one wgmma
	mmaBytes     = 32 // of k in one wgmma
	lineBytes    = 128
	tileAlign    = 1024 // the swizzle repeats at this distance
	maxTileSide  = 256
)

const maxStages = 12

// layout is a plan worked out for a problem.
type layout struct {
	plan
	problem              *schedule.Problem
	rows, cols, depth    schedule.Group // M, N and K, padded where a factor is cut into runs
	a, b                 *source
	drain                schedule.Drain
	tilesM, tilesN       int
	allSteps, steps      int // of the whole reduction, and of one part
	stages, blocks, elem int
}

func (c plan) layOut(p *schedule.Problem) (*layout, error) {
	if err := c.check(p); err != nil {
		return nil, err
	}
	l := &layout{plan: c, problem: p, rows: p.M, cols: p.N, depth: p.K, elem: ir.Bytes(p.Elem())}
	if err := l.describeFactors(); err != nil {
		return nil, err
	}
	l.tilesM, l.tilesN = affine.CeilDiv(l.rows.Len(), c.M), affine.CeilDiv(l.cols.Len(), c.N)
	l.allSteps = affine.CeilDiv(l.depth.Len(), c.K)
	var err error
	if l.steps, err = schedule.StepsPerPart(l.allSteps, c.Split); err != nil {
		return nil, err
	}
	if (c.Split-1)*l.steps >= l.allSteps {
		return nil, fmt.Errorf("%d parts of %d steps leave the last one empty", c.Split, l.allSteps)
	}
	// The parts of a split may differ in length, so each gets a block, and a ring, of its own.
	if l.blocks = l.tiles(); c.Split == 1 {
		l.blocks = min(l.blocks, p.Target.Units)
	}
	l.drain = schedule.NewDrain(p, p.Instructions()[0], l.cols)
	fit := (p.Target.SharedBytes - l.groups()*groupWaves*l.drain.SlabBytes() - barrierBytes) / l.stageBytes()
	if l.stages = min(fit, maxStages, max(l.rounds()*l.steps, 2)); l.stages < 2 {
		return nil, errors.New("two stages do not fit in shared memory")
	}
	return l, schedule.CheckGrid(p.Target, l.tiles(), l.threads())
}

// check holds the plan against the limits of wgmma and the register file.
func (c plan) check(p *schedule.Problem) error {
	elem := p.Elem()
	switch {
	case !p.Target.Has(target.TensorCopy):
		return fmt.Errorf("%s has no tensor memory accelerator", p.Target.Name)
	case elem != ir.F16 && elem != ir.BF16 && elem != ir.I8:
		return fmt.Errorf("it multiplies f16, bf16 and i8, not %v", elem)
	case c.groups() < 1 || c.groups() > 3 || c.Teams > 2 || c.Teams > 1 && c.Split > 1:
		return errors.New("gm*gn*teams must lie from 1 to 3, with at most 2 teams, and only one in a split")
	case c.M < 1 || c.M > maxTileSide || c.M%(c.GroupsM*mmaRows) != 0:
		return fmt.Errorf("m must be a multiple of %d up to %d", c.GroupsM*mmaRows, maxTileSide)
	case c.N < 1 || c.N > maxTileSide || c.N%(c.GroupsN*16/ir.Bytes(elem)) != 0:
		return fmt.Errorf("n must be a multiple of %d up to %d", c.GroupsN*16/ir.Bytes(elem), maxTileSide)
	case !slices.Contains([]int{32, 64, lineBytes}, c.K*ir.Bytes(elem)):
		return errors.New("k must come to 32, 64 or 128 bytes")
	case c.sumsPerThread() > c.consumerRegisters()-spareRegisters || c.N/c.GroupsN/2 > 1<<16/c.threads()-spareRegisters:
		return fmt.Errorf("%d sums a thread do not fit in registers", c.sumsPerThread())
	}
	return nil
}

// spareRegisters is what a consumer needs beside its sums.
const spareRegisters = 32

// producerRegisters is what the producer's warpgroup keeps when it gives the rest to the consumers.
func (c plan) producerRegisters() int { return 56 - 8*c.groups() }

func (c plan) consumerRegisters() int {
	const perUnit = 1 << 16
	return min((perUnit/groupThreads-c.producerRegisters())/c.groups()/8*8, 240)
}

// tradesRegisters reports whether equal shares of the register file, which threads start with, are too little for the sums.
func (c plan) tradesRegisters() bool {
	return c.groups() > 1 && c.sumsPerThread()+2*spareRegisters > 1<<16/c.threads()
}

// idleRegisters returns how many a consumer has no other use for.
func (c plan) idleRegisters() int {
	return min(c.consumerRegisters()-c.sumsPerThread()-spareRegisters, spareRegisters)
}

func (c plan) groups() int        { return c.GroupsM * c.GroupsN * c.Teams }
func (c plan) threads() int       { return (c.groups() + 1) * groupThreads }
func (c plan) sumsPerThread() int { return c.M * c.N / (c.GroupsM * c.GroupsN * groupThreads) }

func (l *layout) tiles() int      { return l.Split * l.problem.Batch.Len() * l.tilesM * l.tilesN }
func (l *layout) rounds() int     { return affine.CeilDiv(l.tiles(), l.blocks) }
func (l *layout) stageBytes() int { return l.a.stageBytes() + l.b.stageBytes() }

// mmasPerStep leaves out those that would see only padding, when one step holds a whole run of k.
func (l *layout) mmasPerStep() int {
	_, run := l.problem.K.Fastest()
	if !l.a.alongK && !l.b.alongK {
		run = l.problem.K.Len()
	}
	return affine.CeilDiv(min(run, l.K)*l.elem, mmaBytes)
}

func propose(p *schedule.Problem) iter.Seq[schedule.Plan] {
	return func(yield func(schedule.Plan) bool) {
		if !p.Target.Has(target.TensorCopy) {
			return
		}
		k := lineBytes / ir.Bytes(p.Elem())
		_, run := p.K.Fastest()
		depths := []int{k}
		if run%k != 0 {
			depths = append(depths, k/2, k/4)
		}
		for _, c := range tilings(p) {
			for _, c.K = range depths {
				c.Split = 1
				l, err := c.layOut(p)
				if err != nil {
					continue
				}
				for c.Split = range schedule.Splits(l.tiles(), l.allSteps, p.Target.Units) {
					if !yield(c) {
						return
					}
				}
			}
		}
	}
}

// tilings returns every arrangement of warpgroups with the usual widths, and with those that divide N evenly.
func tilings(p *schedule.Problem) []plan {
	widths := []int{32, 64, 128, 192, 256}
	for tiles, least := 0, affine.CeilDiv(p.N.Len(), maxTileSide); tiles < 4; tiles++ {
		widths = append(widths, affine.RoundUp(affine.CeilDiv(p.N.Len(), least+tiles), 16))
	}
	slices.Sort(widths)
	var plans []plan
	for _, n := range slices.Compact(widths) {
		for _, c := range []plan{
			{M: 64, GroupsM: 1, GroupsN: 1, Teams: 1}, {M: 64, GroupsM: 1, GroupsN: 2, Teams: 1},
			{M: 128, GroupsM: 2, GroupsN: 1, Teams: 1}, {M: 192, GroupsM: 3, GroupsN: 1, Teams: 1}, {M: 256, GroupsM: 2, GroupsN: 1, Teams: 1},
			{M: 64, GroupsM: 1, GroupsN: 1, Teams: 2}, {M: 128, GroupsM: 1, GroupsN: 1, Teams: 2},
			{M: 192, GroupsM: 1, GroupsN: 1, Teams: 2}, {M: 256, GroupsM: 1, GroupsN: 1, Teams: 2},
		} {
			if c.N = n; c.M < p.M.Len()+mmaRows && n < p.N.Len()+mmaRows {
				plans = append(plans, c)
			}
		}
	}
	return plans
}
