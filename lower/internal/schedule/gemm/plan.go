// Package gemm is the general schedule for GPUs: an implicit GEMM.
//
// A block computes one tile of the output. At each step it stages a tile of
// each factor in shared memory, straight from the factor's formula, so any view
// or fused producer will do. The loads of later steps run under the matrix work of this one.
package gemm

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// Schedule is the implicit GEMM.
var Schedule = schedule.Schedule{Blank: plan{}, Propose: propose}

type plan struct {
	M      int `plan:"m"` // the block's tile
	N      int `plan:"n"`
	K      int `plan:"k"`
	WavesM int `plan:"wm"` // how the tile is divided among waves
	WavesN int `plan:"wn"`
	Stages int `plan:"stages"` // tiles of each factor in shared memory
	Split  int `plan:"split"`
}

func (plan) Schedule() string { return "gemm" }

// layout is a plan worked out for a problem.
type layout struct {
	plan
	*schedule.Problem
	in             target.Instruction
	reduction      schedule.Group // K, perhaps padded
	a, b           factor
	drain          schedule.Drain
	threads, steps int
	tilesM, tilesN int
}

func (c plan) layOut(p *schedule.Problem) (*layout, error) {
	if p.Target.Vendor == target.Host {
		return nil, errors.New("it is for GPUs")
	}
	for _, n := range []int{c.M, c.N, c.K, c.WavesM, c.WavesN} {
		if bits.OnesCount(uint(n)) != 1 || n > 256 {
			return nil, fmt.Errorf("m, n, k, wm and wn must be powers of two up to 256, and %d is not", n)
		}
	}
	l := &layout{plan: c, Problem: p, threads: c.WavesM * c.WavesN * p.Target.Wave, reduction: p.K}
	var err error
	if l.in, err = c.instruction(p); err != nil {
		return nil, err
	}
	// A step that stays within one run of the fastest loop has the same tap in all threads, which is worth a little waste.
	if padded := p.K.Padded(c.K); padded.Len() <= p.K.Len()*7/6 {
		l.reduction = padded
	}
	if l.steps, err = schedule.StepsPerPart(affine.CeilDiv(l.reduction.Len(), c.K), c.Split); err != nil {
		return nil, err
	}
	if c.Stages < 1 || c.Stages > min(l.steps, maxStages) {
		return nil, fmt.Errorf("stages must lie from 1 to %d", min(l.steps, maxStages))
	}
	l.tilesM, l.tilesN = affine.CeilDiv(p.M.Len(), c.M), affine.CeilDiv(p.N.Len(), c.N)
	l.a, l.b = l.newFactor(p.A, p.M, c.M, false), l.newFactor(p.B, p.N, c.N, true)
	l.drain = schedule.NewDrain(p, l.in, p.N)
	if l.threads > maxThreads || l.registers() > min(p.Target.Registers, maxBlockRegisters/l.threads) {
		return nil, fmt.Errorf("%d threads of about %d registers are too many", l.threads, l.registers())
	}
	return l, errors.Join(schedule.CheckShared(p.Target, l.sharedBytes()), schedule.CheckGrid(p.Target, l.blocks(), l.threads))
}

const maxStages, maxThreads, maxBlockRegisters = 8, 512, 1 << 16

// instruction returns the best one that tiles a wave's share.
func (c plan) instruction(p *schedule.Problem) (target.Instruction, error) {
	choices := p.Instructions()
	for _, in := range choices {
		if c.M%(c.WavesM*in.M) == 0 && c.N%(c.WavesN*max(in.N, 16)) == 0 && c.K%in.K == 0 {
			return in, nil
		}
	}
	in := choices[len(choices)-1]
	return in, fmt.Errorf("each wave's share must be a multiple of %dx%dx%d", in.M, max(in.N, 16), in.K)
}

func (l *layout) blocks() int { return l.Split * l.Batch.Len() * l.tilesM * l.tilesN }

func (l *layout) sharedBytes() int {
	return max(l.Stages*(l.a.stageBytes()+l.b.stageBytes()), l.WavesM*l.WavesN*l.drain.SlabBytes())
}

// registers estimates what a thread needs: sums, two sets of fragments, tiles on their way, and addresses.
func (l *layout) registers() int {
	const overhead = 24
	fragmentBytes := (l.plan.M/l.WavesM/l.in.M*l.in.A.Len + l.plan.N/l.WavesN/l.in.N*l.in.B.Len) * ir.Bytes(l.in.Elem)
	return l.plan.M*l.plan.N/l.threads + fragmentBytes/2 + l.a.registers() + l.b.registers() + overhead
}

func propose(p *schedule.Problem) iter.Seq[schedule.Plan] {
	return func(yield func(schedule.Plan) bool) {
		if p.Target.Vendor == target.Host {
			return
		}
		in := p.Instructions()[0]
		depths, stages := []int{32, 64, 128}, []int{1, 2} // depths are in bytes
		if p.Target.Has(target.AsyncCopy) {
			stages = []int{1, 2, 3, 4}
		}
		for _, c := range tilings(p) {
			tiles := p.Batch.Len() * affine.CeilDiv(p.M.Len(), c.M) * affine.CeilDiv(p.N.Len(), c.N)
			for _, depth := range depths {
				c.K = depth / ir.Bytes(in.Elem)
				for c.Split = range schedule.Splits(tiles, affine.CeilDiv(p.K.Len(), c.K), p.Target.Units) {
					for _, c.Stages = range stages {
						if !yield(c) {
							return
						}
					}
				}
			}
		}
	}
}

// tilings returns tiles and their division among waves, less those that are mostly empty.
func tilings(p *schedule.Problem) []plan {
	var plans []plan
	for _, t := range [][4]int{
		{256, 128, 4, 2}, {128, 256, 2, 4}, {128, 128, 2, 2}, {128, 128, 2, 4}, {128, 128, 4, 2}, {256, 64, 4, 1}, {64, 256, 1, 4},
		{128, 64, 2, 2}, {64, 128, 2, 2}, {64, 64, 2, 2}, {128, 32, 4, 1}, {32, 128, 1, 4}, {64, 32, 2, 1}, {32, 64, 1, 2},
		{32, 32, 2, 2}, {32, 32, 1, 1}, {128, 16, 4, 1}, {16, 128, 1, 4}, {16, 64, 1, 4},
	} {
		if t[0] < max(2*p.M.Len(), 64) && t[1] < max(2*p.N.Len(), 64) {
			plans = append(plans, plan{M: t[0], N: t[1], WavesM: t[2], WavesN: t[3]})
		}
	}
	return plans
}
