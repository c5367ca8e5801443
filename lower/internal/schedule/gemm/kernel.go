package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

func (c plan) Build(p *schedule.Problem) []*kernel.Kernel {
	return schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, kernel.Launch{Blocks: l.blocks(), Threads: l.threads}, l.body)}
	})
}

func (l *layout) body(k *kernel.Builder) {
	tile := l.TileAt(k, k.BlockID(), l.tilesM, l.tilesN)
	origin, firstRow, firstCol := tile.Origin, tile.Row.Mul(l.plan.M), tile.Col.Mul(l.plan.N)
	wave := k.Wave()
	rows, cols := l.plan.M/l.WavesM, l.plan.N/l.WavesN
	waveRow, waveCol := wave.FloorDiv(l.WavesN).Mul(rows), wave.Mod(l.WavesN).Mul(cols)
	a := l.a.stagedAt(k, 0, origin, firstRow)
	b := l.b.stagedAt(k, l.Stages*l.a.stageBytes(), origin, firstCol)

	across := cols / l.in.N
	sums := make([]*ir.Value, rows/l.in.M*across)
	for i := range sums {
		sums[i] = k.Zeros(l.in.Acc, l.in.D.Len)
	}
	sums = l.pipeline(k, a, b, tile.Part.Mul(l.steps), sums, func(stage affine.Expr, sums []*ir.Value) []*ir.Value {
		for depth := 0; depth < l.plan.K; depth += l.span() * l.in.K {
			x, y := a.fragments(stage, waveRow, rows, depth), b.fragments(stage, waveCol, cols, depth)
			for slice := range l.span() {
				for i := range sums {
					sums[i] = schedule.Multiply(k, l.in, x[i/across][slice], y[i%across][slice], sums[i])
				}
			}
		}
		return sums
	})

	if l.drain.SlabBytes() > 0 {
		k.Barrier() // the slabs take the place of the stages
	}
	for i := range rows / l.in.M {
		l.drain.Row(k, schedule.Slabs{Wave: wave}, sums[i*across:][:across], func(row, col affine.Expr) []affine.Expr {
			at := l.Problem.M.Spread(origin, firstRow.Add(waveRow, row).Plus(i*l.in.M))
			return l.Problem.N.Spread(at, firstCol.Add(waveCol, col))
		})
	}
}

// pipeline runs multiply on each step's tiles while later ones are on their way.
// Loads past the last step fall outside the reduction, or are harmless.
func (l *layout) pipeline(k *kernel.Builder, a, b *staged, firstStep affine.Expr, sums []*ir.Value, multiply kernel.LoopBody) []*ir.Value {
	async, ahead := a.async || b.async, max(l.Stages-1, 1)
	fetch := func(step affine.Expr) (deposit func()) {
		stage := k.Opaque(step.Mod(l.Stages))
		depositA, depositB := a.fetch(firstStep.Add(step), stage), b.fetch(firstStep.Add(step), stage)
		return func() { depositA(); depositB() }
	}
	for step := range ahead {
		if async && step > 0 {
			k.CommitCopies()
		}
		fetch(affine.Const(step))()
	}
	sums = k.For(l.steps, sums, func(step affine.Expr, sums []*ir.Value) []*ir.Value {
		if async {
			k.AwaitCopies(ahead - 1)
		}
		k.Barrier()
		if l.steps == 1 {
			return multiply(step, sums)
		}
		deposit := fetch(step.Plus(ahead))
		sums = multiply(k.Opaque(step.Mod(l.Stages)), sums)
		if l.Stages == 1 {
			k.Barrier() // the only stage is still being read
		}
		deposit()
		return sums
	})
	if async {
		k.AwaitCopies(0)
	}
	return sums
}
