package direct

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// slab is a tile of the image or of the gradient in shared memory: a line of the block's channels for each cell or pixel.
type slab struct {
	elem           ir.Type
	shape, pitches []int
	channels       schedule.Group
	line, width    int // channels in a line, and in a vector
	// at returns the formula of some channels at a place in the tile.
	at func(c cursor, origin, place []affine.Expr) fuse.Formula
}

func (l *bundler) newSlab(f fuse.Formula, own schedule.Group, line int, shape []int) slab {
	s := slab{elem: l.in.Elem, shape: shape, pitches: make([]int, len(shape)), line: line}
	s.channels = schedule.GroupOf(l.Task, l.varying(l.Batch, own)...)
	s.width = min(l.Width(f, s.channels), l.unit())
	// Lines are an odd number of units long, so any eight in a row start in different banks.
	// The gap after a row of the tile makes that hold across its end too.
	pitch := (line/l.unit() | 1) * l.unit()
	for i, size := range slices.Backward(shape) {
		s.pitches[i], pitch = pitch, pitch*size
		if i > 0 && i == len(shape)-1 {
			pitch += affine.Mod((l.tile[len(l.tile)-1]-size)*s.pitches[i], lineBytes/ir.Bytes(s.elem))
		}
	}
	return s
}

func (l *bundler) newImageSlab() slab {
	spans := make([]int, len(l.axes))
	for i := range spans {
		spans[i] = l.span(i)
	}
	s := l.newSlab(l.A, l.depth, l.waves[0]*l.waves[2]*side, spans)
	s.at = func(c cursor, origin, cell []affine.Expr) fuse.Formula {
		positions := make([]affine.Expr, len(cell))
		for i, a := range c.axes {
			positions[i] = c.position(i, 0).Add(cell[i].Mul(a.dilation))
		}
		return c.imageAt(c.image, origin, positions)
	}
	return s
}

// newGradientSlab has whole slices of pixels, with zeros after the last of the tile.
func (l *bundler) newGradientSlab() slab {
	s := l.newSlab(l.other, l.N, l.waves[0]*l.waves[1]*l.plan.Rows, []int{l.slices() * l.in.K})
	s.at = func(c cursor, origin, place []affine.Expr) fuse.Formula {
		pixel, bounds := c.pixelAt(place[0])
		for i, a := range c.axes {
			origin[a.pixel] = c.corner[i].Add(pixel[i].Mul(a.dilation))
		}
		return fuse.Guarded(bounds, fuse.Substitute(c.other, origin), fuse.Zero(c.Elem()))
	}
	return s
}

// pixelAt returns the pixel of the tile that has that number, and the bounds under which there is one.
func (c cursor) pixelAt(number affine.Expr) ([]affine.Expr, []fuse.Bound) {
	pixel := affine.Delinearize(number.Mod(affine.Product(c.tile)), c.tile)
	return pixel, append(c.exists(pixel), fuse.Bound{Index: number, Size: affine.Product(c.tile)})
}

func (s slab) len() int     { return s.shape[0] * s.pitches[0] }
func (s slab) vectors() int { return affine.Product(s.shape) * s.line / s.width }
func (s slab) bytes() int   { return affine.Product(s.shape) * s.line * ir.Bytes(s.elem) }

func (s slab) place(at []affine.Expr, channel affine.Expr) affine.Expr {
	for i, pitch := range s.pitches {
		channel = channel.Add(at[i].Mul(pitch))
	}
	return channel
}

// fetch starts to bring a column of blocks' share of a tile to an offset in shared memory. The function that it returns completes that.
func (s slab) fetch(k *kernel.Builder, c cursor, column affine.Expr, to kernel.Memory, offset affine.Expr, async bool) (deposit func()) {
	var deposits []func()
	for first := 0; first < s.vectors(); first += k.Threads() {
		vector, perLine := k.ThreadID().Plus(first), s.line/s.width
		mine, within := kernel.Below(vector, s.vectors()), k.Opaque(vector.Mod(perLine)).Mul(s.width)
		at := opaque(k, affine.Delinearize(k.Min(vector.FloorDiv(perLine), affine.Product(s.shape)-1), s.shape))
		channel := column.Mul(s.line).Add(within, kernel.Element(s.width))
		f := s.at(c, s.channels.Spread(c.Origin(), channel), at)
		f = fuse.Guarded(kernel.Below(channel, s.channels.Len()), f, fuse.Zero(f.Type()))
		place := offset.Add(s.place(at, within))
		if async && f.Type() == s.elem && s.width*ir.Bytes(s.elem) >= 4 {
			k.If(mine, func() { k.CopyView(to, place, f, s.width) })
			continue
		}
		v := k.Eval(f, s.width)
		deposits = append(deposits, func() { k.Store(to, place, k.Convert(v, s.elem), mine...) })
	}
	return func() {
		for _, deposit := range deposits {
			deposit()
		}
	}
}
