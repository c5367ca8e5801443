package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

func (c plan) Build(p *schedule.Problem) []*kernel.Kernel {
	var kernels []*kernel.Kernel
	p, copying, _ := c.pack(p)
	if copying != nil {
		kernels = append(kernels, schedule.PlainKernel(copying, p.Target))
	}
	return append(kernels, schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, kernel.Launch{Blocks: l.blocks(), Threads: l.threads}, l.body)}
	})...)
}

func (l *layout) body(k *kernel.Builder) {
	tile := l.TileAt(k, l.tileNumber(k), l.tilesM, l.tilesN)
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
	sums = l.newPipeline(k, a, b).run(tile.Part.Mul(l.steps), sums, func(stage affine.Expr, sums []*ir.Value) []*ir.Value {
		for depth := 0; depth < l.plan.K; depth += l.in.K {
			x, y := a.fragments(stage, waveRow, rows, depth), b.fragments(stage, waveCol, cols, depth)
			for i := range sums {
				sums[i] = l.multiply(k, x[i/across], y[i%across], sums[i])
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

func (l *layout) multiply(k *kernel.Builder, a, b, sum *ir.Value) *ir.Value {
	if l.transposed {
		a, b = b, a
	}
	return schedule.Multiply(k, l.in, a, b, sum)
}

// tileNumber returns the block's tile. Where dies take blocks in turn, each gets a run of neighbouring tiles, which share its cache.
func (l *layout) tileNumber(k *kernel.Builder) affine.Expr {
	dies, blocks := l.Target.Dies, l.blocks()
	if dies == 0 || blocks <= dies {
		return k.BlockID()
	}
	die, turn := k.BlockID().Mod(dies), k.BlockID().FloorDiv(dies)
	return k.Variable(k.Index(die.Mul(blocks/dies).Add(k.Min(die, blocks%dies), turn)), blocks)
}
