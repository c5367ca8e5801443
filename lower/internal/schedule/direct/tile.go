package direct

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// tiling is the work of one thread: a tile of pixels in a few channels, which slides along one axis in steps.
//
// The pixels of a tile lie a dilation apart. So do the positions that they read, which are called
// cells and counted from the tile's corner: pixel j meets cell j*stride + tap, whatever the dilation.
type tiling struct {
	*stencil
	vector int   // channels
	tile   []int // pixels along each axis
	slide  int   // the axis
	steps  int
}

// maxProducts bounds the multiplications that a kernel spells out, and so its size and the time to compile it.
const maxProducts = 6000

// newTiling returns the tiling of a kernel that spells out each multiplication.
func newTiling(s *stencil, vector, height, width, steps int) (*tiling, error) {
	t, err := shapeTiling(s, vector, height, width, steps)
	if window := s.window().Len(); err == nil && (window > maxProducts || t.spelledOut() > maxProducts) {
		return nil, fmt.Errorf("a window of %d is too large to unroll over this tile", window)
	}
	return t, err
}

// shapeTiling puts a tile of height by width on the last two axes. It slides along the first that has taps.
func shapeTiling(s *stencil, vector, height, width, steps int) (*tiling, error) {
	last := len(s.axes) - 1
	switch {
	case min(vector, height, width, steps) < 1:
		return nil, errors.New("its sizes must be at least 1")
	case s.channels.Len()%vector != 0 || vector&(vector-1) != 0:
		return nil, fmt.Errorf("v must be a power of two that divides the %d channels", s.channels.Len())
	case last == 0 && height > 1:
		return nil, errors.New("h must be 1 where the pixels have one dimension")
	}
	t := &tiling{stencil: s, vector: vector, tile: ones(len(s.axes)), slide: s.slidingAxis(), steps: steps}
	t.tile[max(last-1, 0)], t.tile[last] = height, width
	return t, nil
}

func (s *stencil) slidingAxis() int {
	if i := slices.IndexFunc(s.axes, func(a axis) bool { return a.taps > 1 }); i >= 0 {
		return i
	}
	return len(s.axes) - 1
}

// products returns the multiplications in one step.
func (t *tiling) products() int { return t.vector * affine.Product(t.tile) * t.window().Len() }

// spelledOut returns the multiplications in a step, and in the lead-in if that is not part of the only step.
func (t *tiling) spelledOut() int {
	if t.steps == 1 {
		return t.products()
	}
	return t.products() + t.products()*t.overhang()/(2*t.tile[t.slide])
}

// lead returns how many layers of cells a step shares with the next.
func (t *tiling) lead() int { return max(t.axes[t.slide].taps-t.axes[t.slide].stride, 0) }

// overhang returns how many layers of pixels beyond a step's own meet its cells.
func (t *tiling) overhang() int { return affine.CeilDiv(t.lead(), t.axes[t.slide].stride) }

// span returns the number of cells that a tile covers along an axis.
func (t *tiling) span(i int) int { return (t.tile[i]-1)*t.axes[i].stride + t.axes[i].taps }

// reach returns the number of pixels that a thread visits along an axis.
func (t *tiling) reach(i int) int {
	if i == t.slide {
		return t.tile[i] * t.steps
	}
	return t.tile[i]
}

// counts returns how many threads it takes to cover each axis.
func (t *tiling) counts() []int {
	counts := make([]int, len(t.axes))
	for i, a := range t.axes {
		counts[i] = affine.CeilDiv(a.pixels, t.reach(i)*a.dilation) * a.phases()
	}
	return counts
}

// cursor is one thread's tile, at some step.
type cursor struct {
	*tiling
	channel affine.Expr   // the first
	corner  []affine.Expr // the first pixel
}

// cursorAt returns the tile with that index among the counts, for that vector of channels.
func (t *tiling) cursorAt(vector affine.Expr, index []affine.Expr) cursor {
	c := cursor{tiling: t, channel: vector.Mul(t.vector)}
	for i, a := range t.axes {
		phases := a.phases()
		c.corner = append(c.corner, index[i].FloorDiv(phases).Mul(t.reach(i)*a.dilation).Add(index[i].Mod(phases)))
	}
	return c
}

// anyCursor stands for all threads at once, to ask what holds for each.
func (t *tiling) anyCursor() cursor {
	var index []affine.Expr
	for i, count := range t.counts() {
		index = append(index, affine.Loop(3+i, count))
	}
	return t.cursorAt(affine.Loop(2, t.channels.Len()/t.vector), index)
}

// anyStep is to steps what anyCursor is to threads.
func (t *tiling) anyStep() affine.Expr { return affine.Loop(1, t.steps) }

// after returns the tile so many steps on.
func (c cursor) after(steps affine.Expr) cursor {
	c.corner = slices.Clone(c.corner)
	c.corner[c.slide] = c.corner[c.slide].Add(steps.Mul(c.tile[c.slide] * c.axes[c.slide].dilation))
	return c
}

func (c cursor) origin() []affine.Expr {
	return c.channels.Spread(c.Origin(), c.channel.Add(kernel.Element(c.vector)))
}

func (c cursor) position(i, cell int) affine.Expr {
	return c.corner[i].Mul(c.axes[i].stride).Plus(cell * c.axes[i].dilation)
}

// isPadding reports whether a layer of cells is known to lie outside the image.
func (c cursor) isPadding(i, cell int) bool {
	lo, hi, _ := c.position(i, cell).Range()
	return hi < c.axes[i].low || lo >= c.axes[i].high
}

// meetings yields each pixel within extent whose window holds a cell, with the place in the window where it does.
func (t *tiling) meetings(cell []int, depth int, extent []int) iter.Seq2[[]int, int] {
	pixels := make([][]int, len(cell))
	for i, a := range t.axes {
		for pixel := range extent[i] {
			if tap := cell[i] - pixel*a.stride; 0 <= tap && tap < a.taps {
				pixels[i] = append(pixels[i], pixel)
			}
		}
	}
	return func(yield func([]int, int) bool) {
		for pixel := range combinations(pixels) {
			tap := 0
			for i, a := range t.axes {
				tap = tap*a.taps + cell[i] - pixel[i]*a.stride
			}
			if !yield(pixel, tap*t.depth.Len()+depth) {
				return
			}
		}
	}
}
