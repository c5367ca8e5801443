package halo

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

type bounds []fuse.Bound

func (b bounds) and(index affine.Expr, size int) bounds {
	return append(slices.Clip(b), fuse.Bound{Index: index, Size: size})
}

// lead returns how far before the patch its first vector along the last axis starts, in order to be aligned.
func (l *layout) lead() int { return affine.Mod(-l.lastSide().source.Pad, l.patch.width) }

// pieceShape returns how threads count through the patch: by planes, by the positions on each axis, and by planes again.
//
// A piece is one vector along the channels. Or it is a vector along the last axis from each
// channel of a unit, which the thread transposes; neighbours then take different planes, to store to different banks.
func (l *layout) pieceShape() []int {
	planes := l.allPlanes()
	shape := []int{1}
	for _, s := range l.patch.sides {
		shape = append(shape, s.stride*s.extent)
	}
	if l.patch.alongChannels {
		return append(shape, planes*l.unit()/l.patch.width)
	}
	sideways := affine.GCD(planes, l.patch.width)
	shape[0], shape[len(shape)-1] = planes/sideways, affine.CeilDiv(shape[len(shape)-1]+l.lead(), l.patch.width)
	return append(shape, sideways)
}

func (l *layout) loadsPerPiece() int {
	if l.patch.alongChannels {
		return 1
	}
	return l.unit()
}

func (l *layout) copiesAsync() bool {
	return l.Target.Has(target.AsyncCopy) && l.patch.alongChannels && l.patch.width*ir.Bytes(l.in.Elem) >= 4
}

// visit is one of the patches that a block goes through.
type visit struct {
	corner []affine.Expr // the tile's first output on each axis
	chunk  affine.Expr
	stage  affine.Expr // where it starts in shared memory, in elements
	exists bounds
}

// visit returns the n-th patch of the block, which takes all chunks of one tile and then goes on to the next.
func (b *block) visit(n affine.Expr) visit {
	k, round := b.k, n.FloorDiv(b.chunks)
	tile := k.Opaque(round.Mul(b.grid()[1]).Add(b.firstTile))
	v := visit{
		chunk: k.Opaque(n.Mod(b.chunks)), stage: k.Opaque(n.Mod(b.stages())).Mul(b.stageBytes() / unitBytes * b.unit()),
		exists: bounds{}.and(tile, b.tilesN()),
	}
	for i, at := range affine.Delinearize(k.Variable(k.Index(tile), b.tilesN()), b.tiling()) {
		v.corner = append(v.corner, k.Opaque(at).Mul(b.patch.sides[i].tile))
	}
	return v
}

// fetch starts to load a patch. The function that it returns completes it in shared memory.
func (b *block) fetch(v visit) (deposit func()) {
	k := b.k
	if exists := v.exists; b.copiesAsync() && exists != nil {
		v.exists = nil
		k.If(exists, func() { b.fetch(v) })
		return func() {}
	}
	var deposits []func()
	for at, mine := range b.patch.pieces.Points(k) {
		positions, inner := at[1:len(at)-1], at[len(at)-1]
		if !b.patch.alongChannels {
			shape := b.pieceShape()
			deposits = append(deposits, b.fetchTransposed(v, at[0].Mul(shape[len(shape)-1]).Add(inner), positions, mine))
			continue
		}
		channel := inner.Mul(b.patch.width)
		plane, element := channel.FloorDiv(b.unit()), channel.Mod(b.unit())
		source, to := b.source(v, plane, element.Add(kernel.Element(b.patch.width)), positions, nil), b.place(v, plane, positions).Add(element)
		if b.copiesAsync() {
			k.If(mine, func() { k.CopyView(b.memory, to, source, b.patch.width) })
			continue
		}
		vector := k.Eval(fuse.Guarded(mine, source, fuse.Zero(b.Elem())), b.patch.width)
		deposits = append(deposits, func() { k.Store(b.memory, to, vector, mine...) })
	}
	return func() {
		for _, deposit := range deposits {
			deposit()
		}
	}
}

// fetchTransposed starts to load a few neighbouring units of a plane. The last of the positions counts such runs.
func (b *block) fetchTransposed(v visit, plane affine.Expr, positions []affine.Expr, mine bounds) (deposit func()) {
	k, last, width := b.k, len(positions)-1, b.patch.width
	along := func(pixel affine.Expr) []affine.Expr {
		return append(slices.Clone(positions[:last]), positions[last].Mul(width).Add(pixel).Plus(-b.lead()))
	}
	channels := make([]*ir.Value, b.unit())
	for i := range channels {
		channels[i] = k.Eval(b.source(v, plane, affine.Const(i), along(kernel.Element(width)), mine), width)
	}
	return func() {
		for i := range width {
			at := along(affine.Const(i))
			k.Store(b.memory, b.place(v, plane, at), k.Column(channels, i), mine.and(at[last], b.lastSide().stride*b.lastSide().extent)...)
		}
	}
}

func (b *block) place(v visit, plane affine.Expr, positions []affine.Expr) affine.Expr {
	var position affine.Expr
	for i, s := range b.patch.sides {
		position = position.Add(s.place(positions[i]))
	}
	return v.stage.Add(b.patch.place(b.k, plane, position).Mul(b.unit()))
}

// source returns the formula of an element of a unit: the image there, or zero in the padding and past its ends.
func (b *block) source(v visit, plane, element affine.Expr, positions []affine.Expr, inside bounds) fuse.Formula {
	bundle := b.firstBundle.Add(plane.FloorDiv(b.planes()))
	channel := b.firstChunk.Add(v.chunk).Mul(b.K).Add(plane.Mod(b.planes()).Mul(b.unit()), element)
	tap := affine.Const(0)
	if inside = slices.Concat(v.exists, inside); b.fold > 0 {
		tap, channel = element.FloorDiv(b.channels.Len()), element.Mod(b.channels.Len())
		inside = inside.and(element, b.fold*b.channels.Len())
	}
	group, within := b.ungroup(bundle, channel, b.channels.Len())
	inside = inside.and(channel, b.depth()).and(group, b.Batch.Len())
	offset := affine.Const(b.image.Base).Add(b.distance(b.Batch, group), b.distance(b.channels, within))
	for i, s := range b.patch.sides {
		x := v.corner[i].Mul(s.source.Stride).Add(positions[i].Mul(s.grain)).Plus(-s.source.Pad)
		if i == len(positions)-1 {
			x = x.Add(tap.Mul(s.source.Dilation))
		} else {
			inside = inside.and(positions[i], s.needed())
		}
		offset, inside = offset.Add(x.Mul(s.source.Pitch)), inside.and(x, s.source.Size)
	}
	return fuse.Guarded(inside, fuse.Load{Buffer: b.image.Buffer, Offset: offset}, fuse.Zero(b.Elem()))
}

// distance returns how far into the image a flat position among some loops lies.
func (c *convolution) distance(loops schedule.Group, flat affine.Expr) affine.Expr {
	var offset affine.Expr
	for i, index := range affine.Delinearize(flat, loops.Sizes) {
		offset = offset.Add(index.Mul(c.image.Steps[loops.Loops[i]]))
	}
	return offset
}
