package cpu

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// A packed filter has a strip for each tile's share of it. A strip holds the
// weights of one step of the reduction after another, so a tile reads it straight through.

// packedElem returns the type of packed weights. Vectors are converted as they are loaded; for scalars that would cost too much.
func (t *tiling) packedElem() ir.Type {
	if t.filterOnLanes {
		return t.Elem()
	}
	return t.Sum()
}

// room returns the elements that a vector takes in a strip: a whole register, unless that wastes too much memory.
func (t *tiling) room(s slot) int {
	if t.tight {
		return t.width(s)
	}
	return t.lanes
}

// weightsPerStep returns the elements of a strip that one step reads, in a tile with so many rows and steps of the lane loop.
func (t *tiling) weightsPerStep(rows, steps int) int {
	switch {
	case t.filterOnLanes && t.tight:
		return steps * t.sizes[t.folded]
	case t.filterOnLanes:
		return affine.RoundUp(steps, t.perVector) / t.perVector * t.lanes
	case t.filterOnRows:
		return rows
	}
	return 1
}

// stripLoops returns the filter's parallel loops that no tile extends along.
func (t *tiling) stripLoops() (loops, sizes []int) {
	for _, loop := range t.outputs {
		if t.inFilter(loop) && loop != t.lane && loop != t.folded && loop != t.row {
			loops, sizes = append(loops, loop), append(sizes, t.sizes[loop])
		}
	}
	return loops, sizes
}

// stripsLen returns the elements in the strips of all tiles, at one point of the stripLoops.
func (t *tiling) stripsLen() int {
	return t.K.Len() * t.weightsPerStep(t.sizes[t.row], t.sizes[t.lane])
}

func (t *tiling) packedLen() int {
	_, sizes := t.stripLoops()
	return affine.Product(sizes) * t.stripsLen()
}

func (t *tiling) packedBytes() int { return t.packedLen() * ir.Bytes(t.packedElem()) }

func (t *tiling) packedFilter() *fuse.Buffer {
	return &fuse.Buffer{Elem: t.packedElem(), Len: t.packedLen(), Constant: isConstant(t.filter)}
}

// packedOffset returns where a tile's weights lie for the step of the reduction that at is in.
func (t *tiling) packedOffset(x tile, at []affine.Expr) affine.Expr {
	flat := func(loops []int) (position affine.Expr) {
		for _, loop := range loops {
			position = position.Mul(t.sizes[loop]).Add(at[loop])
		}
		return position
	}
	loops, _ := t.stripLoops()
	var earlier affine.Expr // tiles
	steps := 0
	if t.filterOnLanes {
		last := x.slots[len(x.slots)-1]
		earlier, steps = x.at[t.lane].FloorDiv(t.Vectors*t.perVector), last.first+last.steps
	} else if t.filterOnRows {
		earlier = x.at[t.row].FloorDiv(t.Rows)
	}
	return flat(loops).Mul(t.stripsLen()).Add(
		earlier.Mul(t.K.Len()*t.weightsPerStep(t.Rows, t.Vectors*t.perVector)),
		flat(t.reduction).Mul(t.weightsPerStep(x.rows.steps, steps)))
}

// packer returns the kernel that fills the strips, one in each block.
func (l *layout) packer(packed *fuse.Buffer) *kernel.Kernel {
	strips := &layout{tiling: l.tiling}
	for _, v := range l.levels {
		if v.perBlock = 1; l.inFilter(v.loop) || v.loop == l.lane && l.filterOnLanes {
			strips.levels = append(strips.levels, v)
		}
	}
	return kernel.Build(l.Target, l.Task.Loc, kernel.Launch{Blocks: strips.blocks(), Threads: 1}, func(k *kernel.Builder) {
		b := &block{strips, k, strips.cornerOf(k, strips.levels), packed}
		b.eachTile(strips.levels, tile{at: l.origin()}, func(t tile) { b.packStrip(t, t.at, l.reduction) })
	})
}

func (b *block) packStrip(t tile, at []affine.Expr, loops []int) {
	if len(loops) > 0 {
		b.k.For(b.sizes[loops[0]], nil, func(i affine.Expr, _ []*ir.Value) []*ir.Value {
			b.packStrip(t, moved(at, loops[0], i), loops[1:])
			return nil
		})
		return
	}
	to, offset := b.k.Global(b.packed), b.packedOffset(t, at)
	if !b.filterOnLanes {
		rows := b.weightsPerStep(t.rows.steps, 0)
		b.k.Store(to, offset, b.k.Convert(b.k.Eval(fuse.Substitute(b.filter, moved(at, b.row, kernel.Element(rows))), rows), b.Sum()))
		return
	}
	for s := range slices.Values(t.slots) {
		width := b.width(s)
		weights := b.k.Eval(fuse.Substitute(b.filter, b.across(at, s, b.folded, kernel.Element(width))), width)
		b.k.Store(to, offset, b.k.Pick(weights, b.room(s), func(i int) int { return i % width }))
		offset = offset.Plus(b.room(s))
	}
}
