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

	part, firstChunk, firstBundle, tileM affine.Expr
	corner                               []affine.Expr // the first output on each axis
	waveG, waveN, waveM                  affine.Expr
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
			deposit := b.fetch(affine.Const(0))
			if early {
				k.WaitForInputs()
			}
			filter := b.burst(affine.Const(0))
			deposit()
			if b.mayNeedRepair() {
				b.clearTails()
			}
			b.finish(b.fragmentsOf(b.reduce(filter)))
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
	b.k, b.memory = k, k.Shared(b.in.Elem, b.stages()*b.stageUnits()*b.unit(), 0)
	tile, wave := spread(k.BlockID(), b.grid()), spread(k.Wave(), []int{b.WavesG, b.WavesN, b.WavesM})
	b.part, b.firstChunk = tile[0], tile[0].Mul(b.chunks)
	b.firstBundle, b.tileM = tile[len(tile)-2].Mul(b.WavesG), tile[len(tile)-1]
	b.waveG, b.waveN, b.waveM = wave[0], wave[1], wave[2]
	for i, s := range b.patch.sides {
		b.corner = append(b.corner, tile[1+i].Mul(s.tile))
	}
}

// reduce slides the filter over each chunk's patch while the next one is on its way, and returns the sums.
// Loops carry the sums, and after them the filter's fragments for the coming burst.
func (b *block) reduce(filter []*ir.Value) []*ir.Value {
	k, sums, bursts := b.k, b.zeros(), b.steps()/b.Burst
	carried := k.For(b.chunks, slices.Concat(sums, filter), func(chunk affine.Expr, carried []*ir.Value) []*ir.Value {
		if b.copiesAsync() {
			k.AwaitCopies(0)
		}
		if b.isWide() {
			convir.FenceProxy(k.Builder)
		}
		k.Barrier()
		deposit := func() {}
		if b.chunks > 1 {
			deposit = b.fetch(chunk.Plus(1))
		}
		patch := b.stageOf(chunk).Add(b.waveG.Mul(b.planes()*b.patch.planeStride).Add(b.waveN.Mul(b.cols)).Mul(b.unit()))
		run := func(burst affine.Expr, carried []*ir.Value, meanwhile func()) []*ir.Value {
			filter, next := carried[len(sums):], carried[len(sums):]
			if all := b.chunks * bursts; all > 1 {
				next = b.burst(k.Min(chunk.Mul(bursts).Add(burst).Plus(1), all-1).Mul(b.Burst))
			}
			return append(b.multiply(patch, burst.Mul(b.Burst), filter, slices.Clone(carried[:len(sums)]), meanwhile), next...)
		}
		inLoop := func(burst affine.Expr, carried []*ir.Value) []*ir.Value { return run(burst, carried, func() {}) }
		if b.isWide() && b.chunks > 1 && !b.copiesAsync() { // the last burst's instructions hide the transposition
			return run(affine.Const(bursts-1), k.For(bursts-1, carried, inLoop), deposit)
		}
		carried = k.For(bursts, carried, inLoop)
		deposit()
		return carried
	})
	if b.copiesAsync() && b.chunks > 1 {
		k.AwaitCopies(0)
	}
	return carried[:len(sums)]
}
