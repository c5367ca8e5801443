package cpu

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// block builds the code of one block.
type block struct {
	*layout
	k      *kernel.Builder
	corner []affine.Expr // the block's first point
	packed *fuse.Buffer  // the filter, if it is packed
}

// tile is the place and shape of the sums that are in registers at one time.
type tile struct {
	at    []affine.Expr
	rows  kind
	slots []slot
}

func (l *layout) kernel(packed *fuse.Buffer) *kernel.Kernel {
	return kernel.Build(l.Target, l.Task.Loc, kernel.Launch{Blocks: l.blocks(), Threads: 1}, func(k *kernel.Builder) {
		b := &block{l, k, l.cornerOf(k, l.gridOrder()), packed}
		if l.stage != nil {
			b.fillStage()
		}
		b.eachTile(l.levels, tile{at: l.origin()}, func(t tile) { b.drain(t, b.reduce(t)) })
	})
}

// cornerOf returns the first point of the running block, in a grid that counts through the levels.
func (l *layout) cornerOf(k *kernel.Builder, levels []level) []affine.Expr {
	counts := make([]int, len(levels))
	for i, v := range levels {
		counts[i] = v.blocks()
	}
	corner := l.origin()
	for i, number := range affine.Delinearize(k.BlockID(), counts) {
		corner[levels[i].loop] = k.Opaque(number).Mul(levels[i].perBlock * levels[i].step)
	}
	return corner
}

// eachTile nests a loop for each level. Each kind of tile has its own copy of what lies within.
func (b *block) eachTile(levels []level, t tile, visit func(tile)) {
	if len(levels) == 0 {
		visit(t)
		return
	}
	v := levels[0]
	for _, shape := range v.kinds {
		overlap(b.k, shape.interval, b.corner[v.loop].FloorDiv(v.step), v.perBlock, func(number affine.Expr) {
			inner := tile{moved(t.at, v.loop, number.Mul(v.step)), t.rows, t.slots}
			switch v.loop {
			case b.row:
				inner.rows = shape
			case b.lane:
				inner.slots = b.slots(shape.steps)
			}
			b.eachTile(levels[1:], inner, visit)
		})
	}
}

// overlap runs body for each of the count numbers from first on that lie within an interval.
// The number's known range is no wider than the interval, which is what clears the interior of bounds checks.
func overlap(k *kernel.Builder, within interval, first affine.Expr, count int, body func(affine.Expr)) {
	n, from := within.len(), first.Plus(-within.first)
	step := func(i affine.Expr, carried []*ir.Value) []*ir.Value {
		body(i.Plus(within.first))
		return carried
	}
	switch {
	case from.IsConst():
		skipped := max(from.Constant(), 0)
		within.first += skipped
		k.For(max(min(from.Constant()+count, n)-skipped, 0), nil, step)
	case from.Plus(count-1).Within(n) && from.Within(n):
		k.For(count, nil, func(i affine.Expr, carried []*ir.Value) []*ir.Value { return step(from.Add(i), carried) })
	case n > 0:
		k.ForRange(k.Clamp(from, n), k.Clamp(from.Plus(count), n), 1, nil, step)
	}
}
