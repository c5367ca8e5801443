package halo

import (
	"slices"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// block is a layout within the body of its kernel.
type block struct {
	*layout
	k      *kernel.Builder
	memory kernel.Memory // the patches
	packed *fuse.Buffer  // the filter, or nil

	part, firstChunk, firstTile, firstBundle, tileM affine.Expr
	waveG, waveN, waveM                             affine.Expr
}

func (b *block) bundle() affine.Expr  { return b.firstBundle.Add(b.waveG) }
func (b *block) rowWave() affine.Expr { return b.tileM.Mul(b.WavesM).Add(b.waveM) }

func (c plan) Build(p *schedule.Problem) []*kernel.Kernel {
	return schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		b := &block{layout: l}
		var kernels []*kernel.Kernel
		if c.Pack == 1 {
			var packer *kernel.Kernel
			packer, b.packed = l.packKernel()
			kernels = append(kernels, packer)
		}
		// The packer lets this kernel start only once all before it have ended, so the image need not wait for the filter.
		early := c.Pack == 1 && !b.packed.Constant
		launch := kernel.Launch{Blocks: l.blocks(), Threads: l.threads(), BlocksPerUnit: l.resident(), WaitsItself: early}
		return append(kernels, kernel.Build(p.Target, p.Task.Loc, launch, func(k *kernel.Builder) {
			b.begin(k)
			deposit := b.fetch(b.visit(affine.Const(0)))
			if early {
				k.WaitForInputs()
			}
			filter := b.burst(affine.Const(0))
			deposit()
			b.eachTile(filter)
		}))
	})
}

func (l *layout) resident() int {
	return schedule.Resident(l.Target, l.threads(), l.registers(), l.sharedBytes())
}

// begin finds the places of the block and the wave.
func (b *block) begin(k *kernel.Builder) {
	spread := func(number affine.Expr, shape []int) []affine.Expr {
		at := affine.Delinearize(number, shape)
		for i := range at {
			at[i] = k.Opaque(at[i])
		}
		return at
	}
	b.k, b.memory = k, k.Shared(b.in.Elem, b.stages()*b.stageBytes()/unitBytes*b.unit(), 0)
	tile, wave := spread(k.BlockID(), b.grid()), spread(k.Wave(), []int{b.WavesG, b.WavesN, b.WavesM})
	b.part, b.firstChunk = tile[0], tile[0].Mul(b.chunks)
	b.firstTile, b.firstBundle, b.tileM = tile[1], tile[2].Mul(b.WavesG), tile[3]
	b.waveG, b.waveN, b.waveM = wave[0], wave[1], wave[2]
}

// eachTile computes and finishes the block's tiles, given the filter's fragments for the first burst.
func (b *block) eachTile(filter []*ir.Value) {
	k, blocks := b.k, b.grid()[1]
	tile := func(round affine.Expr, filter []*ir.Value) []*ir.Value {
		sums, filter, deposit := b.reduce(round, filter)
		b.finish(b.visit(round.Mul(b.chunks).Plus(b.chunks-1)), b.fragmentsOf(sums))
		deposit()
		return filter
	}
	if b.tilesN()%blocks == 0 {
		k.For(b.tilesN()/blocks, filter, tile)
	} else {
		k.ForRange(affine.Const(0), affine.Const(b.tilesN()).Sub(b.firstTile).CeilDiv(blocks), 1, filter, tile)
	}
}

// reduce slides the filter over each patch of a tile while the next one is on its way. With the
// sums it returns the fragments for the next tile's first burst, and what is left to do for its patch.
func (b *block) reduce(round affine.Expr, filter []*ir.Value) (sums, next []*ir.Value, rest func()) {
	k, bursts := b.k, b.steps()/b.Burst
	sums, rest = b.zeros(), func() {}
	carried := k.For(b.chunks, slices.Concat(sums, filter), func(chunk affine.Expr, carried []*ir.Value) []*ir.Value {
		b.awaitPatch()
		n, deposit := round.Mul(b.chunks).Add(chunk), func() {}
		if b.stages() > 1 {
			deposit = b.fetch(b.visit(n.Plus(1)))
		} else if b.Rounds > 1 {
			rest = b.fetch(b.visit(n.Plus(1)))
		}
		stage := b.visit(n).stage
		run := func(burst affine.Expr, carried []*ir.Value, meanwhile func()) []*ir.Value {
			filter, next := carried[len(sums):], carried[len(sums):]
			if all := b.chunks * bursts; all > 1 {
				next = b.burst(k.Opaque(chunk.Mul(bursts).Add(burst).Plus(1).Mod(all)).Mul(b.Burst))
			}
			return append(b.multiply(stage, burst.Mul(b.Burst), filter, slices.Clone(carried[:len(sums)]), meanwhile), next...)
		}
		inLoop := func(burst affine.Expr, carried []*ir.Value) []*ir.Value { return run(burst, carried, func() {}) }
		if b.isWide() && b.chunks > 1 && !b.copiesAsync() { // the last burst's instructions hide the transposition
			return run(affine.Const(bursts-1), k.For(bursts-1, carried, inLoop), deposit)
		}
		carried = k.For(bursts, carried, inLoop)
		deposit()
		return carried
	})
	return carried[:len(sums)], carried[len(sums):], rest
}

func (b *block) awaitPatch() {
	if b.copiesAsync() {
		b.k.AwaitCopies(0)
	}
	if b.isWide() {
		convir.FenceProxy(b.k.Builder)
	}
	b.k.Barrier()
}
