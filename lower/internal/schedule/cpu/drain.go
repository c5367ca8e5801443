package cpu

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// shortEpilogue is the most parts that an epilogue may have for its code to be repeated for every vector of a tile.
const shortEpilogue = 8

// direction says how a tile's sums reach the output.
type direction int

const (
	alongLanes direction = iota
	alongRows            // by way of a transpose
	scattered            // element by element
)

func (t *tiling) direction() direction {
	offset, outputs := t.Task.Stores[0].Offset, t.sizes[t.folded]
	switch {
	case schedule.Step(offset, t.lane) == outputs && (outputs == 1 || schedule.Step(offset, t.folded) == 1):
		return alongLanes
	case schedule.Step(offset, t.row) == 1 && t.Rows > 1:
		return alongRows
	}
	return scattered
}

// drain applies the epilogue to a tile's sums, and stores the results.
func (b *block) drain(t tile, sums []*ir.Value) {
	for vector, s := range t.slots {
		var column []*ir.Value
		for row := range t.rows.steps {
			column = append(column, sums[row*len(t.slots)+vector])
		}
		if b.direction() != alongRows {
			for i, sums := range column {
				column[i] = b.k.Slice(sums, 0, b.width(s))
			}
			b.finish(column, func(row, element affine.Expr) []affine.Expr {
				return b.across(moved(t.at, b.row, row), s, b.folded, element)
			})
			continue
		}
		for first := 0; first < len(column); first += b.lanes {
			b.finish(transpose(b.k, column[first:min(first+b.lanes, len(column))], b.lanes)[:b.width(s)], func(lane, row affine.Expr) []affine.Expr {
				return b.across(moved(t.at, b.row, row.Plus(first)), s, b.folded, lane)
			})
		}
	}
}

// finish stores vectors, where at gives the point of each element of each. Long code is built once, in a loop over scratch memory.
func (b *block) finish(vectors []*ir.Value, at func(vector, element affine.Expr) []affine.Expr) {
	k, width := b.k, kernel.Len(vectors[0])
	store := func(vector affine.Expr, sums *ir.Value) {
		k.Finish(b.Points(at(vector, kernel.Element(width))[:len(b.Task.Loops)], width), sums)
	}
	if len(vectors) == 1 || b.direction() != scattered && len(fuse.Parts(b.Task.Epilogue()...)) <= shortEpilogue {
		for i, sums := range vectors {
			store(affine.Const(i), sums)
		}
		return
	}
	after := 0
	if b.stage != nil {
		after = b.stage.bytes()
	}
	slab := k.Shared(b.Sum(), len(vectors)*b.lanes, after)
	for i, sums := range vectors {
		k.Store(slab, affine.Const(i*b.lanes), sums)
	}
	k.For(len(vectors), nil, func(i affine.Expr, _ []*ir.Value) []*ir.Value {
		store(i, k.Load(slab, i.Mul(b.lanes), width))
		return nil
	})
}

// transpose returns a vector for each element of the rows, of which there are at most as many as a register has lanes.
func transpose(k *kernel.Builder, rows []*ir.Value, lanes int) []*ir.Value {
	count, width := 1, kernel.Len(rows[0])
	for count < len(rows) {
		count *= 2
	}
	mixed := make([]*ir.Value, count)
	for i := range mixed {
		mixed[i] = k.Pick(rows[min(i, len(rows)-1)], lanes, func(i int) int { return i % width })
	}
	// Each round interleaves the first half of the vectors with the second. After the last, each column lies side by side.
	for done := 1; done < count; done *= 2 {
		var next []*ir.Value
		for i := range count / 2 {
			for _, half := range []int{0, lanes / 2} {
				next = append(next, k.Mix(mixed[i], mixed[i+count/2], lanes, func(j int) int { return j%2*lanes + half + j/2 }))
			}
		}
		mixed = next
	}
	columns := make([]*ir.Value, width)
	for i := range columns {
		columns[i] = k.Slice(mixed[i*count/lanes], i*count%lanes, len(rows))
	}
	return columns
}
