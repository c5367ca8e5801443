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
	planes := l.WavesG * l.planes()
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

func (l *layout) piecesPerThread() int { return affine.CeilDiv(affine.Product(l.pieceShape()), l.threads()) }

func (l *layout) loadsPerPiece() int {
	if l.patch.alongChannels {
		return 1
	}
	return l.unit()
}

func (l *layout) copiesAsync() bool {
	return l.Target.Has(target.AsyncCopy) && l.patch.alongChannels && l.patch.width*ir.Bytes(l.in.Elem) >= 4
}

// fetch starts to load the patch of a chunk of channels. The function that it returns completes it in shared memory.
func (b *block) fetch(chunk affine.Expr) (deposit func()) {
	k, shape, stage := b.k, b.pieceShape(), b.stageOf(chunk)
	var deposits []func()
	for first := 0; first < affine.Product(shape); first += k.Threads() {
		piece := k.ThreadID().Plus(first)
		mine, at := bounds{}.and(piece, affine.Product(shape)), affine.Delinearize(piece, shape)
		positions, inner := at[1:len(at)-1], at[len(at)-1]
		wanted := mine.and(chunk, b.chunks)
		if b.patch.alongChannels {
			channel := inner.Mul(b.patch.width)
			plane, element := channel.FloorDiv(b.unit()), channel.Mod(b.unit())
			source := b.source(chunk, plane, element.Add(kernel.Element(b.patch.width)), positions, wanted)
			to := b.place(stage, plane, positions).Add(element)
			if b.copiesAsync() {
				k.If(mine, func() { k.CopyView(b.memory, to, source, b.patch.width) })
				continue
			}
			vector := k.Eval(source, b.patch.width)
			deposits = append(deposits, func() { k.Store(b.memory, to, vector, mine...) })
			continue
		}
		plane, last := at[0].Mul(shape[len(shape)-1]).Add(inner), len(positions)-1
		along := func(pixel affine.Expr) []affine.Expr {
			return append(slices.Clone(positions[:last]), positions[last].Mul(b.patch.width).Add(pixel).Plus(-b.lead()))
		}
		vectors := make([]*ir.Value, b.unit())
		for i := range vectors {
			vectors[i] = k.Eval(b.source(chunk, plane, affine.Const(i), along(kernel.Element(b.patch.width)), wanted), b.patch.width)
		}
		deposits = append(deposits, func() {
			for i := range b.patch.width {
				at := along(affine.Const(i))
				k.Store(b.memory, b.place(stage, plane, at), k.Column(vectors, i), mine.and(at[last], b.lastSide().stride*b.lastSide().extent)...)
			}
		})
	}
	return func() {
		for _, deposit := range deposits {
			deposit()
		}
	}
}

// stageOf returns where, in elements, a chunk's patch starts.
func (b *block) stageOf(chunk affine.Expr) affine.Expr {
	return b.k.Opaque(chunk.Mod(b.stages())).Mul(b.stageUnits() * b.unit())
}

func (b *block) place(stage, plane affine.Expr, positions []affine.Expr) affine.Expr {
	place := plane.Mul(b.patch.planeStride)
	for i, s := range b.patch.sides {
		place = place.Add(s.place(positions[i]))
	}
	return stage.Add(place.Mul(b.unit()))
}

// source returns the formula of an element of a unit: the image there, or zero in the padding and past its ends.
func (b *block) source(chunk, plane, element affine.Expr, positions []affine.Expr, inside bounds) fuse.Formula {
	bundle := b.firstBundle.Add(plane.FloorDiv(b.planes()))
	channel := b.firstChunk.Add(chunk).Mul(b.plan.K).Add(plane.Mod(b.planes()).Mul(b.unit()), element)
	tap := affine.Const(0)
	if b.fold > 0 {
		tap, channel = element.FloorDiv(b.channels.Len()), element.Mod(b.channels.Len())
		inside = inside.and(element, b.fold*b.channels.Len())
	}
	group, within := b.ungroup(bundle, channel, b.channels.Len())
	inside = inside.and(channel, b.depth()).and(group, b.Batch.Len())
	offset := affine.Const(b.image.Base).Add(b.distance(b.Batch, group), b.distance(b.channels, within))
	for i, s := range b.patch.sides {
		x := b.corner[i].Mul(s.source.Stride).Add(positions[i].Mul(s.grain)).Plus(-s.source.Pad)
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

// clearTails zeroes what only idle numbers read, lest a stray NaN there set off a repair.
func (b *block) clearTails() {
	k, tail := b.k, b.patch.read-b.patch.positions
	for first := 0; first < b.WavesG*b.planes()*tail; first += k.Threads() {
		at := affine.Delinearize(k.ThreadID().Plus(first), []int{b.WavesG * b.planes(), tail})
		place := at[0].Mul(b.patch.planeStride).Add(at[1]).Plus(b.patch.positions)
		k.Store(b.memory, place.Mul(b.unit()), k.Zeros(b.Elem(), b.unit()), kernel.Below(at[0], b.WavesG*b.planes())...)
	}
}
