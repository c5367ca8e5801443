package halo

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// packedShape returns the order of a packed filter: bundle, wave's rows, step, fragment, lane, element.
// Each wave reads one stretch of it from start to end.
func (l *layout) packedShape() []int {
	return []int{l.tilesG * l.WavesG, l.tilesM * l.WavesM, l.Split * l.chunks * l.steps(), l.M / l.in.M, l.Target.Wave, l.in.A.Len}
}

// packKernel returns the kernel that packs the filter, and the buffer that it fills.
func (l *layout) packKernel() (*kernel.Kernel, *fuse.Buffer) {
	const waves = 4
	shape := l.packedShape()
	packed := &fuse.Buffer{Elem: l.in.Elem, Len: affine.Product(shape)}
	packed.Constant = !slices.ContainsFunc(fuse.Parts(l.A), func(f fuse.Formula) bool {
		load, isLoad := f.(fuse.Load)
		_, isGather := f.(fuse.Gather)
		return isGather || isLoad && !load.Buffer.Constant
	})
	fragments := affine.Product(shape[:4])
	launch := kernel.Launch{Blocks: affine.CeilDiv(fragments, waves), Threads: waves * l.Target.Wave}
	return kernel.Build(l.Target, l.Task.Loc, launch, func(k *kernel.Builder) {
		number := k.BlockID().Mul(waves).Add(k.Wave())
		k.If(kernel.Below(number, fragments), func() {
			number := k.Variable(k.Index(number), fragments)
			at := affine.Delinearize(number, shape[:4])
			for i := range at {
				at[i] = k.Opaque(at[i])
			}
			fragment := l.gather(k, at[0], at[1].Mul(l.M).Add(at[3].Mul(l.in.M)), at[2])
			k.Store(k.Global(packed), number.Mul(l.Target.Wave).Add(k.Lane()).Mul(l.in.A.Len), fragment)
		})
	}), packed
}

// burst loads the wave's fragments for Burst steps, from one of its part on.
func (b *block) burst(first affine.Expr) []*ir.Value {
	var fragments []*ir.Value
	for i := range b.Burst {
		step := b.firstChunk.Mul(b.steps()).Add(first).Plus(i)
		for j := range b.M / b.in.M {
			if b.packed == nil {
				fragments = append(fragments, b.gather(b.k, b.bundle(), b.rowWave().Mul(b.M).Plus(j*b.in.M), step))
				continue
			}
			at := []affine.Expr{b.bundle(), b.rowWave(), step, affine.Const(j), b.k.Lane(), affine.Const(0)}
			fragments = append(fragments, b.k.Load(b.k.Global(b.packed), affine.Linearize(at, b.packedShape()), b.in.A.Len))
		}
	}
	return fragments
}

// gather reads one fragment from the filter as it was given. The step counts through all chunks.
func (l *layout) gather(k *kernel.Builder, bundle, firstRow, step affine.Expr) *ir.Value {
	run := l.in.A.Run()
	var runs []*ir.Value
	for element := 0; element < l.in.A.Len; element += run {
		row, depth := l.in.A.At(k.Lane(), element)
		runs = append(runs, k.Eval(l.weight(bundle, firstRow.Add(l.channelOf(row)), step, depth.Add(kernel.Element(run)), run), run))
	}
	return k.Concat(runs...)
}

// weight returns the formula of the filter at a row of a bundle and a depth of an instruction, padded and merged with zeros.
func (l *layout) weight(bundle, row, step, depth affine.Expr, width int) fuse.Formula {
	at := affine.Delinearize(step, append([]int{l.Split * l.chunks}, l.stepShape()...))
	taps := at[1 : len(at)-1]
	channel := at[0].Mul(l.K).Add(at[len(at)-1].Mul(l.in.K), depth)
	var inside bounds
	if last, element := len(taps)-1, depth.Mod(l.unit()); l.fold > 0 {
		unit := taps[last].Mul(l.unitsPerStep()).Add(depth.FloorDiv(l.unit()))
		taps[last], channel = unit.Mul(l.fold).Add(element.FloorDiv(l.channels.Len())), element.Mod(l.channels.Len())
		inside = inside.and(element, l.fold*l.channels.Len())
	}
	group, output := l.ungroup(bundle, row, l.Problem.M.Len())
	if l.merged > 1 {
		channel = channel.Sub(row.FloorDiv(l.Problem.M.Len()).Mul(l.channels.Len())) // out of range off the diagonal
	}
	inside = inside.and(row, l.rows()).and(group, l.Batch.Len()).and(channel, l.channels.Len())
	point := l.channels.Spread(l.Problem.M.Spread(l.Batch.Spread(l.Origin(), group), output), channel)
	for i, a := range l.axes {
		if a.source.Tap >= 0 {
			point[a.source.Tap] = taps[i]
		}
	}
	return fuse.Guarded(inside, l.Points(point, width).Factor(l.A), fuse.Zero(l.in.Elem))
}
