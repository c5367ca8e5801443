// Package gemm is the general schedule for GPUs: an implicit GEMM.
//
// A block computes one tile of the output. At each step it stages a tile of
// each factor in shared memory, straight from the factor's formula, so any view
// or fused producer will do. The loads of later steps run under the matrix work of this one.
package gemm

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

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
	Pack   int `plan:"pack"` // 1 if the filter is first copied into the order that suits the kernel
}

func (plan) Schedule() string { return "gemm" }

const (
	maxSide, maxStages, maxThreads = 256, 8, 512
	// An instruction can name maxRegisters. CDNA has as many again, which only cost moves.
	maxRegisters, maxBlockRegisters = 256, 1 << 16
)

// layout is a plan worked out for a problem.
type layout struct {
	plan
	*schedule.Problem
	in             target.Instruction
	transposed     bool           // the instruction is given B first
	reduction      schedule.Group // K, perhaps padded
	a, b           factor
	drain          schedule.Drain
	threads, steps int
	tilesM, tilesN int
}

// layOut takes a problem that is already packed, if the plan says so.
func (c plan) layOut(p *schedule.Problem) (*layout, error) {
	for _, n := range []int{c.M, c.N, c.K, c.WavesM, c.WavesN} {
		if bits.OnesCount(uint(n)) != 1 || n > maxSide {
			return nil, fmt.Errorf("m, n, k, wm and wn must be powers of two up to %d, and %d is not", maxSide, n)
		}
	}
	l := &layout{plan: c, Problem: p, threads: c.WavesM * c.WavesN * p.Target.Wave, reduction: p.K}
	var err error
	if l.in, err = c.instruction(p); err != nil {
		return nil, err
	}
	// AMD's instructions leave a lane with runs down a column. The output wants them along a row.
	if next, _ := l.in.D.At(affine.Const(0), 1); next == affine.Const(1) {
		l.in, l.transposed = l.in.Transposed(), true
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
	if l.threads > maxThreads || l.registers() > min(p.Target.Registers, maxRegisters, maxBlockRegisters/l.threads) {
		return nil, fmt.Errorf("%d threads of about %d registers are too many", l.threads, l.registers())
	}
	return l, errors.Join(schedule.CheckShared(p.Target, l.sharedBytes()), schedule.CheckGrid(p.Target, l.blocks(), l.threads))
}

// instructions returns the ways to multiply the problem's factors, the best first.
func instructions(p *schedule.Problem) []target.Instruction {
	native := p.Instructions()
	if dot, ok := p.Target.DotProduct(p.Elem()); ok {
		native = []target.Instruction{dot}
	}
	// Only the widest reads of shared memory are free of bank conflicts.
	var choices []target.Instruction
	for _, bytes := range []int{p.Target.VectorBytes, 0} {
		for _, in := range native {
			choices = append(choices, in.Widened(bytes))
		}
	}
	return choices
}

// instruction returns the best one that tiles a wave's share.
func (c plan) instruction(p *schedule.Problem) (target.Instruction, error) {
	const leastColumns = 16 // one ldmatrix reads two fragments of B
	choices := instructions(p)
	for _, in := range choices {
		if c.M%(c.WavesM*in.M) == 0 && c.N%(c.WavesN*max(in.N, leastColumns)) == 0 && c.K%in.K == 0 {
			return in, nil
		}
	}
	in := choices[len(choices)-1]
	return in, fmt.Errorf("each wave's share must be a multiple of %dx%dx%d", in.M, max(in.N, leastColumns), in.K)
}

func (l *layout) blocks() int { return l.Split * l.Batch.Len() * l.tilesM * l.tilesN }

func (l *layout) waves() int { return l.WavesM * l.WavesN }

// aligned reports whether each step stays within one run of the reduction's fastest loop.
func (l *layout) aligned() bool {
	_, run := l.reduction.Fastest()
	return run%l.plan.K == 0 || len(l.reduction.Loops) == 1
}

// radices returns the digits in which steps are counted: the reduced loops, where steps are aligned.
func (l *layout) radices() []int {
	if !l.aligned() || len(l.reduction.Loops) == 1 {
		return []int{l.Split * l.steps}
	}
	radices := slices.Clone(l.reduction.Sizes)
	radices[len(radices)-1] /= l.plan.K
	radices[0] = affine.CeilDiv(l.Split*l.steps, affine.Product(radices[1:]))
	return radices
}

func (l *layout) sharedBytes() int {
	return max(l.Stages*(l.a.stageBytes()+l.b.stageBytes()), l.waves()*l.drain.SlabBytes())
}

// fragmentBytes returns what a lane reads from shared memory for one instruction's depth.
func (l *layout) fragmentBytes() int {
	return (l.plan.M/l.WavesM/l.in.M*l.in.A.Len + l.plan.N/l.WavesN/l.in.N*l.in.B.Len) * ir.Bytes(l.in.Elem)
}

// registers estimates what a thread needs: sums, fragments in use and on their way, tiles on their way, and addresses.
func (l *layout) registers() int {
	const overhead = 24
	fragments := l.fragmentBytes() / 4
	return l.plan.M*l.plan.N/l.threads + fragments + min(fragments, 24) + l.a.registers() + l.b.registers() + overhead
}
