package hopper

import (
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

func (c plan) Build(p *schedule.Problem) []*kernel.Kernel {
	return schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		launch := kernel.Launch{Blocks: l.blocks, Threads: l.threads(), BlocksPerUnit: 1, WaitsItself: true}
		return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, launch, l.body)}
	})
}

func (l *layout) body(k *kernel.Builder) {
	r, wave := l.newRing(k), k.Wave()
	mapA, mapB := k.TensorMap(l.a.buffer, l.a.layout), k.TensorMap(l.b.buffer, l.b.layout)
	isFirstThread := kernel.Below(k.ThreadID(), 1)
	k.If(isFirstThread, func() {
		convir.PrefetchMap(k.Builder, mapA)
		convir.PrefetchMap(k.Builder, mapB)
		r.initialize()
	})
	k.Barrier()
	k.WaitForInputs()

	k.Branch(k.Holds(kernel.Below(wave, groupWaves)...), func() {
		if l.tradesRegisters() {
			convir.SetRegisters(k.Builder, l.producerRegisters(), false)
		}
		k.If(isFirstThread, func() { l.produce(r, mapA, mapB) })
	}, func() {
		if l.tradesRegisters() {
			convir.SetRegisters(k.Builder, l.consumerRegisters(), true)
		}
		l.consume(r, k.Variable(k.Index(wave.Plus(-groupWaves)), l.groups()*groupWaves))
	})
}

// eachTile visits every so-many-th tile of the block, from a first one on.
func (l *layout) eachTile(k *kernel.Builder, first affine.Expr, every int, visit func(round affine.Expr, tile schedule.Tile)) {
	rounds := affine.Const(l.tiles()).Sub(k.BlockID()).CeilDiv(l.blocks)
	k.ForRange(first, rounds, every, nil, func(round affine.Expr, _ []*ir.Value) []*ir.Value {
		number := k.Variable(k.Index(round.Mul(l.blocks).Add(k.BlockID())), l.tiles())
		visit(round, l.problem.TileAt(k, number, l.tilesM, l.tilesN))
		return nil
	})
}

// stepsOf returns how many steps a tile has. The last part of a split may be short.
func (l *layout) stepsOf(k *kernel.Builder, tile schedule.Tile) affine.Expr {
	if l.allSteps == l.Split*l.steps {
		return affine.Const(l.steps)
	}
	return k.Min(affine.Const(l.allSteps).Sub(tile.Part.Mul(l.steps)), l.steps)
}

// produce is the thread that keeps the ring full.
func (l *layout) produce(r ring, mapA, mapB *ir.Value) {
	k := r.k
	l.eachTile(k, affine.Const(0), 1, func(round affine.Expr, tile schedule.Tile) {
		k.ForRange(affine.Const(0), l.stepsOf(k, tile), 1, nil, func(step affine.Expr, _ []*ir.Value) []*ir.Value {
			position := k.Opaque(round.Mul(l.steps).Add(step))
			at := l.depth.Spread(tile.Origin, tile.Part.Mul(l.steps).Add(step).Mul(l.K))
			r.await(r.empty(position), r.lap(position).Plus(-1))
			convir.MBarrierArrive(k.Builder, r.full(position), k.Index(affine.Const((l.M+l.N)*l.K*l.elem)))
			l.a.fetch(r, mapA, position, func(row int) []affine.Expr { return l.rows.Spread(at, tile.Row.Mul(l.M).Plus(row)) })
			l.b.fetch(r, mapB, position, func(row int) []affine.Expr { return l.cols.Spread(at, tile.Col.Mul(l.N).Plus(row)) })
			return nil
		})
	})
}

// fetch starts the copies of one tile. pointAt gives the first point of a row of it.
func (s *source) fetch(r ring, tensorMap *ir.Value, position affine.Expr, pointAt func(row int) []affine.Expr) {
	for row := 0; row < s.rows; row += s.run() * s.boxLines() / s.l.K {
		values := func(exprs []affine.Expr) []*ir.Value {
			var all []*ir.Value
			for _, e := range exprs {
				all = append(all, r.k.Index(e.Substitute(pointAt(row))))
			}
			return all
		}
		to := r.place(r.tile(s, r.stage(position)).Plus(row * s.l.K))
		convir.TMALoad(r.k.Builder, tensorMap, values(s.coords), values(s.taps), to, r.full(position))
	}
}
