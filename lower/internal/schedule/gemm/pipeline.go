package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// pipeline brings each step's tiles to a stage while earlier ones are multiplied.
type pipeline struct {
	*layout
	k              *kernel.Builder
	copied, loaded []*staged // the factors that go straight to shared memory, and through registers
}

func (l *layout) newPipeline(k *kernel.Builder, factors ...*staged) pipeline {
	p := pipeline{layout: l, k: k}
	for _, f := range factors {
		if f.async {
			p.copied = append(p.copied, f)
		} else {
			p.loaded = append(p.loaded, f)
		}
	}
	return p
}

// ahead returns by how many steps the loads lead the matrix work.
func (l *layout) ahead() int { return max(l.Stages-1, 1) }

// run calls multiply on the stage of each step from first on.
func (p pipeline) run(first affine.Expr, sums []*ir.Value, multiply kernel.LoopBody) []*ir.Value {
	k, ahead := p.k, p.ahead()
	for i := range ahead {
		if len(p.copied) > 0 && i > 0 {
			k.CommitCopies()
		}
		p.copy(first.Plus(i), affine.Const(i))
		p.load(first.Plus(i))
		p.deposit(first.Plus(i), affine.Const(i))
	}
	// The loops carry the stage to multiply and the one to fill, ahead of the sums.
	carried := append([]*ir.Value{k.Index(affine.Const(0)), k.Index(affine.Const(p.Stages - 1))}, sums...)
	step := func(carried []*ir.Value, work func(full, free affine.Expr, sums []*ir.Value) []*ir.Value) []*ir.Value {
		full, free := k.Variable(carried[0], p.Stages), k.Variable(carried[1], p.Stages)
		sums := work(full, free, carried[2:])
		return append([]*ir.Value{k.Index(k.Next(full, p.Stages)), k.Index(full)}, sums...)
	}
	carried = k.Count(first.Plus(ahead), p.steps-ahead, p.radices(), carried, func(coming affine.Expr, carried []*ir.Value) []*ir.Value {
		return step(carried, func(full, free affine.Expr, sums []*ir.Value) []*ir.Value {
			p.load(coming)
			k.KeepOrder()
			p.await()
			p.copy(coming, free)
			sums = multiply(full, sums)
			k.KeepOrder()
			if p.Stages == 1 {
				k.Barrier() // the only stage is still being read
			}
			p.deposit(coming, free)
			return sums
		})
	})
	return k.For(ahead, carried, func(_ affine.Expr, carried []*ir.Value) []*ir.Value {
		return step(carried, func(full, _ affine.Expr, sums []*ir.Value) []*ir.Value {
			p.await()
			return multiply(full, sums)
		})
	})[2:]
}

// await returns when the oldest stage is complete, and all threads have done with the one before it.
func (p pipeline) await() {
	if len(p.copied) > 0 {
		p.k.AwaitCopies(p.ahead() - 1)
	}
	p.k.Barrier()
}

func (p pipeline) copy(step, stage affine.Expr) {
	for _, f := range p.copied {
		f.copy(step, stage)
	}
}

func (p pipeline) load(step affine.Expr) {
	for _, f := range p.loaded {
		f.load(step)
	}
}

func (p pipeline) deposit(step, stage affine.Expr) {
	for _, f := range p.loaded {
		f.deposit(step, stage)
	}
}
