package direct

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// bundleWave is one wave of a Diagonal kernel. Its sums are indexed by tap, then by fragment down the gradient's channels and across the image's.
type bundleWave struct {
	*bundler
	k            *kernel.Builder
	memory       kernel.Memory
	column, part affine.Expr // of the block
	// row and col are the first of its channels in the gradient's slab and in the image's, and layer its tap along the sliding axis.
	row, col, layer affine.Expr
}

func (l *bundler) body(k *kernel.Builder) {
	wave := affine.Delinearize(k.Wave(), l.waves)
	w := bundleWave{
		bundler: l, k: k, memory: k.Shared(l.in.Elem, l.sharedLen(), 0),
		column: k.Opaque(k.BlockID().Mod(l.columns())), part: k.Opaque(k.BlockID().FloorDiv(l.columns())),
		row: k.Opaque(wave[0].Mul(l.waves[1]).Add(wave[1])).Mul(l.plan.Rows),
		col: k.Opaque(wave[0].Mul(l.waves[2]).Add(wave[2])).Mul(side), layer: k.Opaque(wave[3]),
	}
	k.Store(w.memory, w.zeros(), k.Zeros(l.in.Elem, l.unit()), kernel.Below(k.ThreadID(), 1)...)
	w.store(w.pipeline(slices.Repeat([]*ir.Value{k.Zeros(l.in.Acc, l.in.D.Len)}, l.waveTaps()*l.plan.Rows/l.in.N)))
}

func (w bundleWave) zeros() affine.Expr { return affine.Const(w.sharedLen() - w.unit()) }

// tileOf returns the number of the block's tile in a round. The parts take turns, so those that run together share halos in cache.
func (w bundleWave) tileOf(round affine.Expr) affine.Expr { return round.Mul(w.plan.Split).Add(w.part) }

func (w bundleWave) cursorOf(round affine.Expr) cursor {
	return w.cursorAt(affine.Const(0), opaque(w.k, affine.Delinearize(w.k.Min(w.tileOf(round), w.tiles()-1), w.counts())))
}

func (w bundleWave) stageOf(round affine.Expr) affine.Expr {
	return w.k.Opaque(round.Mod(w.plan.Stages)).Mul(w.stageLen())
}

// pipeline multiplies each of the block's tiles while later ones are on their way.
func (w bundleWave) pipeline(sums []*ir.Value) []*ir.Value {
	k, async, ahead := w.k, w.plan.Stages > 1, max(w.plan.Stages-1, 1)
	fetch := func(round affine.Expr) (deposit func()) {
		c, stage := w.cursorOf(round), w.stageOf(round)
		image := w.imageSlab.fetch(k, c, w.column, w.memory, stage, async)
		gradient := w.gradientSlab.fetch(k, c, w.column, w.memory, stage.Plus(w.imageSlab.len()), async)
		return func() { image(); gradient() }
	}
	copyAhead := func(round affine.Expr) {
		k.If(kernel.Below(w.tileOf(round), w.tiles()), func() { fetch(round)() })
	}
	k.For(ahead, nil, func(round affine.Expr, _ []*ir.Value) []*ir.Value {
		if async {
			k.CommitCopies() // the round before; AwaitCopies closes the last
		}
		copyAhead(round)
		return nil
	})
	rounds := w.part.Mul(-1).Plus(w.tiles()).CeilDiv(w.plan.Split)
	return k.ForRange(affine.Const(0), rounds, 1, sums, func(round affine.Expr, sums []*ir.Value) []*ir.Value {
		if async {
			k.AwaitCopies(ahead - 1)
			k.Barrier()
			copyAhead(round.Plus(ahead))
			return w.multiply(round, sums)
		}
		k.Barrier()
		deposit := fetch(round.Plus(1))
		sums = w.multiply(round, sums)
		k.Barrier()
		deposit()
		return sums
	})
}

// readsMatrices reports whether one instruction reads a fragment whose k runs across the lines of shared memory.
func (l *bundler) readsMatrices() bool {
	return l.Target.Has(target.LoadMatrix) && ir.Bytes(l.in.Elem) == 2
}

func (w bundleWave) multiply(round affine.Expr, sums []*ir.Value) []*ir.Value {
	c, stage := w.cursorOf(round), w.stageOf(round)
	if !w.readsMatrices() {
		return w.k.For(w.slices(), sums, func(slice affine.Expr, sums []*ir.Value) []*ir.Value {
			return w.multiplySlice(c, stage, slice, sums)
		})
	}
	for slice := range w.slices() {
		sums = w.multiplySlice(c, stage, affine.Const(slice), sums)
	}
	return sums
}

func (w bundleWave) multiplySlice(c cursor, stage, slice affine.Expr, sums []*ir.Value) []*ir.Value {
	var gradient, products []*ir.Value
	for row := 0; row < w.plan.Rows; row += side {
		gradient = append(gradient, w.fragments(false, func(channel, pixel affine.Expr) affine.Expr {
			line := []affine.Expr{slice.Mul(w.in.K).Add(pixel)}
			return stage.Add(w.gradientSlab.place(line, w.row.Add(channel).Plus(row))).Plus(w.imageSlab.len())
		})...)
	}
	for tap := range w.taps() {
		image := w.fragments(true, func(channel, number affine.Expr) affine.Expr {
			cell, exists := c.pixelAt(slice.Mul(w.in.K).Add(number))
			for i, a := range w.axes {
				cell[i] = cell[i].Mul(a.stride).Add(tap[i])
			}
			return w.orZeros(stage.Add(w.imageSlab.place(cell, w.col.Add(channel))), exists)
		})
		for _, a := range gradient {
			for _, b := range image {
				products = append(products, schedule.Multiply(w.k, w.in, a, b, sums[len(products)]))
			}
		}
	}
	return products
}

// taps yields the wave's share of the window, as a tap on each axis.
func (w bundleWave) taps() func(yield func([]affine.Expr) bool) {
	shape := make([]int, len(w.axes))
	for i, a := range w.axes {
		shape[i] = a.taps
	}
	shape[w.slide] /= w.plan.Taps
	return func(yield func([]affine.Expr) bool) {
		for index := range box(shape) {
			tap := constants(index)
			if tap[w.slide] = tap[w.slide].Add(w.layer); !yield(tap) {
				return
			}
		}
	}
}

// orZeros returns place where a pixel exists. Elsewhere the gradient is zero, but a cell that is not finite would still spoil the sum.
func (w bundleWave) orZeros(place affine.Expr, exists []fuse.Bound) affine.Expr {
	k := w.k
	if condition := k.Holds(exists...); condition != nil {
		return k.Variable(k.Op(arith.SelectOp, ir.Index, condition, k.Index(place), k.Index(w.zeros())), w.sharedLen())
	}
	return place
}

// fragments reads a wave's side of channels by a slice of pixels, as the second factor or the first.
func (w bundleWave) fragments(second bool, place func(channel, pixel affine.Expr) affine.Expr) []*ir.Value {
	k, lane, layout := w.k, w.k.Lane(), w.in.A
	if second {
		layout = w.in.B
	}
	if w.readsMatrices() {
		// Each eight lanes name the pixels of one 8x8 tile.
		down, deep := lane.FloorDiv(8).Mod(2), lane.FloorDiv(16)
		if second {
			down, deep = deep, down
		}
		all := nvgpu.LdMatrix(k.Builder, w.memory.Ref, k.Index(place(down.Mul(8), deep.Mul(8).Add(lane.Mod(8)))), 4, true)
		var fragments []*ir.Value
		for start := 0; start < kernel.Len(all); start += layout.Len {
			fragments = append(fragments, k.Slice(all, start, layout.Len))
		}
		return fragments
	}
	var fragments []*ir.Value
	for first := 0; first == 0 || second && first < side; first += w.in.N {
		elements := make([]*ir.Value, layout.Len)
		for e := range elements {
			channel, pixel := layout.At(lane, e)
			elements[e] = k.Load(w.memory, place(channel.Plus(first), pixel), 1)
		}
		fragments = append(fragments, k.Concat(elements...))
	}
	return fragments
}

// store writes the sums whose two channels are of one group.
func (w bundleWave) store(sums []*ir.Value) {
	k, across, perTap := w.k, side/w.in.N, w.plan.Rows/w.in.N
	run := affine.GCD(w.in.D.Run(), w.depth.Len())
	for fragment := range perTap {
		for element := 0; element < w.in.D.Len; element += run {
			row, col := w.in.D.At(k.Lane(), element)
			row = k.Opaque(w.column.Mul(w.gradientSlab.line).Add(w.row, row).Plus(fragment / across * side))
			col = k.Opaque(w.column.Mul(w.imageSlab.line).Add(w.col, col).Plus(fragment % across * w.in.N).FloorDiv(run)).Mul(run)
			group := row.FloorDiv(w.N.Len())
			k.If(append(kernel.Below(group, w.Batch.Len()), fuse.Bound{Index: col.FloorDiv(w.depth.Len()).Sub(group), Size: 1}), func() {
				at := w.Batch.Spread(w.Splits.Spread(w.Origin(), w.part), k.Min(group, w.Batch.Len()-1))
				at = w.depth.Spread(w.N.Spread(at, row.Mod(w.N.Len())), col.Mod(w.depth.Len()).Add(kernel.Element(run)))
				next := fragment
				for tap := range w.taps() {
					k.Finish(w.Points(w.withTap(at, tap), run), k.Slice(sums[next], element, run))
					next += perTap
				}
			})
		}
	}
}

func (s *stencil) withTap(at, tap []affine.Expr) []affine.Expr {
	at = slices.Clone(at)
	for i, a := range s.axes {
		if a.tap >= 0 {
			at[a.tap] = tap[i]
		}
	}
	return at
}
