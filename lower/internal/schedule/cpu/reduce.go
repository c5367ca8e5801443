package cpu

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// reduce returns the sums of a tile, row by row.
func (b *block) reduce(t tile) []*ir.Value {
	var sums []*ir.Value
	for range t.rows.steps {
		for _, s := range t.slots {
			sums = append(sums, b.k.Zeros(b.Sum(), b.held(s)))
		}
	}
	return b.nest(b.reduction[:len(b.reduction)-b.unrolled], t, 0, sums)
}

// held returns the length of a vector of sums. Where both factors come in whole
// registers so does a ragged one, because it then shares their loads with its neighbours.
// Half a register does so too, and takes half the time on cores that work through a wide one in two steps.
func (t *tiling) held(s slot) int {
	switch whole := t.laneDim && t.Stage == 1 || !t.laneDim && t.Pack == 1 && !t.tight; {
	case !whole:
		return t.width(s)
	case t.width(s) <= t.lanes/2:
		return t.lanes / 2
	}
	return t.lanes
}

// nest builds the rolled loops of the reduction. No tap that falls on padding is ever
// multiplied. Along the rows, tap stands for all those that the same rows have.
func (b *block) nest(loops []int, t tile, tap int, sums []*ir.Value) []*ir.Value {
	if len(loops) == 0 {
		return b.step(t, tap, sums)
	}
	loop, d := loops[0], b.dimOf(loops[0])
	from := func(first, tap int) kernel.LoopBody {
		return func(i affine.Expr, sums []*ir.Value) []*ir.Value {
			return b.nest(loops[1:], tile{moved(t.at, loop, i.Plus(first)), t.rows, t.slots}, tap, sums)
		}
	}
	switch size := b.sizes[loop]; {
	case loop == b.rowDim.tap:
		for _, run := range t.rows.runs() {
			sums = b.k.For(run.len(), sums, from(run.first, run.first))
		}
		return sums
	case d.padded() && d.out != b.lane:
		first, end := d.reach(t.at[d.out])
		return b.k.ForRange(b.k.Clamp(first, size), b.k.Clamp(end, size), 1, sums, from(0, tap))
	default:
		return b.k.For(size, sums, from(0, tap))
	}
}

// term is a row and a tap along the rows, counted from the tile's point.
type term struct{ row, tap int }

// terms returns the pairs that one step multiplies, in the order of the image's positions.
func (t *tiling) terms(rows kind, tap int) []term {
	var terms []term
	for row, taps := range rows.taps {
		if t.Slide == 0 && taps.has(tap) {
			terms = append(terms, term{row, 0})
		}
		for tap := taps.first; t.Slide == 1 && tap < taps.end; tap++ {
			terms = append(terms, term{row, tap})
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(t.position(a), t.position(b)) })
	return terms
}

func (t *tiling) position(x term) int { return x.row*t.rowDim.stride + x.tap*t.rowDim.dilation }

// streamsImage reports whether each vector has operands of its own, so that it is best finished before the next.
func (t *tiling) streamsImage() bool { return t.laneDim && !t.filterOnRows }

// step builds the innermost loop's body. Its order lets one factor stay in a few registers while the other passes through one.
func (b *block) step(t tile, tap int, sums []*ir.Value) []*ir.Value {
	sums = slices.Clone(sums)
	terms, operands := b.terms(t.rows, tap), operands{b, map[operand]*ir.Value{}}
	multiply := func(x term, vector, channel int) {
		at := moved(t.at, b.row, affine.Const(x.row))
		if b.Slide == 1 {
			at[b.rowDim.tap] = affine.Const(x.tap)
		}
		at[b.shuffled] = affine.Const(channel)
		s, sum := t.slots[vector], &sums[x.row*len(t.slots)+vector]
		weights := operands.filter(t, at, x.row, vector)
		*sum = b.k.MulAdd(operands.image(at, s, channel), weights, *sum)
	}
	if !b.streamsImage() {
		for _, x := range terms {
			for vector := range t.slots {
				multiply(x, vector, 0)
			}
		}
		return sums
	}
	for vector := range t.slots {
		for channel := range b.sizes[b.shuffled] {
			for _, x := range terms {
				multiply(x, vector, channel)
			}
		}
	}
	return sums
}

// operands reads the factors for one step, each once.
type operands struct {
	*block
	known map[operand]*ir.Value
}

type operand struct {
	formula fuse.Formula
	width   int
}

func (o operands) eval(f fuse.Formula, width int) *ir.Value {
	key := operand{f, width}
	if o.known[key] == nil {
		o.known[key] = o.k.Eval(f, width)
	}
	return o.known[key]
}

func (o operands) vector(f fuse.Formula, width int) *ir.Value {
	return o.k.Convert(o.eval(f, width), o.Sum())
}

func (o operands) repeated(f fuse.Formula, width int) *ir.Value {
	return o.k.Convert(o.k.Splat(o.k.Extract(o.eval(f, 1), 0), width), o.Sum())
}

func (o operands) image(at []affine.Expr, s slot, channel int) *ir.Value {
	read := func(at []affine.Expr) fuse.Formula {
		if o.stage != nil {
			return o.staged(at)
		}
		return fuse.Substitute(o.conv.image, at)
	}
	if !o.laneDim {
		return o.repeated(read(at), o.held(s))
	}
	inputs, outputs := o.sizes[o.shuffled], o.sizes[o.folded]
	width := o.held(s) / outputs * inputs
	loaded := o.vector(read(o.across(at, s, o.shuffled, kernel.Element(width))), width)
	return o.k.Pick(loaded, o.held(s), func(i int) int { return i/outputs*inputs + channel })
}

func (o operands) filter(t tile, at []affine.Expr, row, vector int) *ir.Value {
	s := t.slots[vector]
	width := o.held(s)
	switch {
	case o.packed == nil && o.filterOnLanes:
		return o.vector(fuse.Substitute(o.conv.filter, o.across(at, s, o.folded, kernel.Element(width))), width)
	case o.packed == nil:
		return o.repeated(fuse.Substitute(o.conv.filter, at), width)
	case o.filterOnLanes:
		room := o.room(s)
		offset := o.packedOffset(t, at).Plus(vector * o.room(t.slots[0])).Add(kernel.Element(room))
		return o.k.Slice(o.vector(fuse.Load{Buffer: o.packed, Offset: offset}, room), 0, width)
	case o.filterOnRows:
		return o.repeated(fuse.Load{Buffer: o.packed, Offset: o.packedOffset(t, at).Plus(row)}, width)
	}
	return o.repeated(fuse.Load{Buffer: o.packed, Offset: o.packedOffset(t, at)}, width)
}
