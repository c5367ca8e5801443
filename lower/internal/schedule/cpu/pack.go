package cpu

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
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
		b.eachTile(strips.levels, tile{at: l.origin()}, b.packStrip)
	})
}

// filterOrder returns the reduced loops in the order of the filter's memory.
func (c *conv) filterOrder() schedule.Group {
	return schedule.SortedGroup(c.Task, c.K.Loops, schedule.MainLoad(c.filter).Offset)
}

// packsByTransposing reports whether the filter lies along the reduction, so that squares of it can be turned in registers.
func (t *tiling) packsByTransposing() bool {
	order, offset := t.filterOrder(), schedule.MainLoad(t.filter).Offset
	pitch := 1
	for i, loop := range slices.Backward(order.Loops) {
		if schedule.Step(offset, loop) != pitch {
			return false
		}
		pitch *= order.Sizes[i]
	}
	return t.filterOnLanes && pitch >= t.lanes
}

func (b *block) packStrip(t tile) {
	k, order, depth := b.k, b.filterOrder(), 1
	if b.packsByTransposing() {
		depth = b.lanes
	}
	for _, run := range evenKinds(order.Len(), depth) {
		overlap(k, run.interval, affine.Const(0), run.end, func(number affine.Expr) {
			at := func(step affine.Expr) []affine.Expr { return order.Spread(t.at, number.Mul(depth).Add(step)) }
			store := func(step, column int, weights *ir.Value) {
				k.Store(k.Global(b.packed), b.packedOffset(t, at(affine.Const(step))).Plus(column), weights)
			}
			if !b.filterOnLanes {
				rows := b.weightsPerStep(t.rows.steps, 0)
				store(0, 0, k.Convert(k.Eval(fuse.Substitute(b.filter, moved(at(affine.Const(0)), b.row, kernel.Element(rows))), rows), b.Sum()))
				return
			}
			for vector, s := range t.slots {
				for step, weights := range b.weights(s, run.steps, at) {
					store(step, vector*b.room(t.slots[0]), k.Pick(weights, b.room(s), func(i int) int { return i % b.width(s) }))
				}
			}
		})
	}
}

// weights returns a vector of the filter for each of some steps of the reduction, whose points at gives.
func (b *block) weights(s slot, steps int, at func(step affine.Expr) []affine.Expr) []*ir.Value {
	read := func(step, element affine.Expr, n int) *ir.Value {
		return b.k.Eval(fuse.Substitute(b.filter, b.across(at(step), s, b.folded, element)), n)
	}
	if steps == 1 {
		return []*ir.Value{read(affine.Const(0), kernel.Element(b.width(s)), b.width(s))}
	}
	rows := make([]*ir.Value, b.width(s))
	for i := range rows {
		rows[i] = read(kernel.Element(steps), affine.Const(i), steps)
	}
	return transpose(b.k, rows, b.lanes)
}
