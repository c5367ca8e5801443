package cpu

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// conv is a contraction seen as a convolution. The image is the factor that windows slide over;
// in a weight gradient the filter is thus the gradient, and the taps are its pixels.
type conv struct {
	*schedule.Problem
	// image lacks the padding that dims describe, so it may be read only where they all are inside.
	image, filter fuse.Formula
	dims          []dim // of the image, slowest first
	// The parallel loops of the image alone, of the filter alone, and of both, each fastest first.
	pixels, channels, groups []int
	outputs                  []int // all of them, in the output's order
	sizes                    []int // of all loops
	lanes                    int   // sums in a vector register
	bytes                    int   // of all tensors
	imageBytes, filterBytes  float64
	constant                 bool // the filter is
}

// dim is a dimension of the image, which is read at stride*out + dilation*tap.
type dim struct {
	out, tap         int // a parallel and a reduced loop, either of which may have one step
	stride, dilation int
	span             int // positions that are read
	first, end       int // those that are not padding
}

func (d dim) padded() bool { return d.first > 0 || d.end < d.span }

func (d dim) position(at []affine.Expr) affine.Expr {
	return at[d.out].Mul(d.stride).Add(at[d.tap].Mul(d.dilation))
}

// reach returns the range of taps, not yet cut to the filter's, that lie inside the image at an output.
func (d dim) reach(out affine.Expr) (first, end affine.Expr) {
	from := func(position int) affine.Expr { return out.Mul(-d.stride).Plus(position).CeilDiv(d.dilation) }
	return from(d.first), from(d.end)
}

func newConv(p *schedule.Problem) *conv {
	c := &conv{Problem: p, image: p.A, filter: p.B, lanes: p.Target.VectorBytes / ir.Bytes(p.Sum()), bytes: p.Bytes()}
	for _, loop := range p.Task.Loops {
		c.sizes = append(c.sizes, loop.Size)
	}
	if slices.Compare(c.likeness(p.B), c.likeness(p.A)) > 0 {
		c.image, c.filter = p.B, p.A
	}
	c.outputs, c.constant = schedule.OutputOrder(p.Task).Loops, isConstant(c.filter)
	for _, loop := range slices.Backward(c.outputs) {
		switch inImage, inFilter := fuse.Uses(c.image, loop), fuse.Uses(c.filter, loop); {
		case !inFilter:
			c.pixels = append(c.pixels, loop)
		case inImage:
			c.groups = append(c.groups, loop)
		default:
			c.channels = append(c.channels, loop)
		}
	}
	c.findDims()
	c.peelPadding()
	c.imageBytes, c.filterBytes = float64(ir.Bytes(p.Elem())), float64(p.K.Len()*ir.Bytes(p.Elem()))
	for _, d := range c.dims {
		c.imageBytes *= float64(d.end - d.first)
	}
	for _, loop := range slices.Concat(c.channels, c.groups) {
		c.filterBytes *= float64(c.sizes[loop])
	}
	return c
}

// likeness ranks a factor as the image: it has windows, changes between calls, and is large.
func (c *conv) likeness(f fuse.Formula) []int {
	windows, changes, size := 0, 0, 0
	for _, w := range c.Task.Product.Windows {
		if fuse.Uses(f, w.Parallel) && fuse.Uses(f, w.Reduced) {
			windows++
		}
	}
	if b := schedule.MainLoad(f).Buffer; b != nil {
		if size = b.Len; !b.Constant {
			changes = 1
		}
	}
	return []int{windows, changes, size}
}

// spare adds a loop of one step, to stand in for one that the problem lacks.
func (c *conv) spare() int {
	c.sizes = append(c.sizes, 1)
	return len(c.sizes) - 1
}

// fastest returns the first of the loops, or a spare one.
func (c *conv) fastest(loops []int) int {
	if len(loops) == 0 {
		return c.spare()
	}
	return loops[0]
}

func (c *conv) origin() []affine.Expr { return make([]affine.Expr, len(c.sizes)) }

// dimOf returns the dimension that a loop moves along. For a loop that the image ignores, that has one position.
func (c *conv) dimOf(loop int) dim {
	if i := slices.IndexFunc(c.dims, func(d dim) bool { return d.out == loop || d.tap == loop }); i >= 0 {
		return c.dims[i]
	}
	return dim{out: -1, tap: -1, dilation: 1, span: 1, end: 1}
}

// tapsAlong returns the size of the window that slides along a parallel loop, which is 1 if none does.
func (c *conv) tapsAlong(loop int) int {
	if tap := c.dimOf(loop).tap; tap >= 0 {
		return c.sizes[tap]
	}
	return 1
}

// findDims makes a dimension of each window, and of each other loop that the image uses.
func (c *conv) findDims() {
	add := func(out, tap, stride, dilation int) {
		span := (c.sizes[out]-1)*stride + (c.sizes[tap]-1)*dilation + 1
		c.dims = append(c.dims, dim{out, tap, stride, dilation, span, 0, span})
	}
	for _, w := range c.Task.Product.Windows {
		if common := affine.GCD(w.Stride, w.Dilation); c.slides(w) {
			add(w.Parallel, w.Reduced, w.Stride/common, w.Dilation/common)
		}
	}
	for i, loop := range c.Task.Loops {
		switch {
		case !fuse.Uses(c.image, i) || c.dimOf(i).out >= 0:
		case loop.Reduced:
			add(c.spare(), i, 1, 1)
		default:
			add(i, c.spare(), 1, 1)
		}
	}
	slices.SortStableFunc(c.dims, func(a, b dim) int { return cmp.Compare(c.pitch(b), c.pitch(a)) })
}

// slides reports whether the image depends on a window's loops through their position alone.
func (c *conv) slides(w fuse.Window) bool {
	return w.Dilation > 0 && fuse.Uses(c.image, w.Parallel) && fuse.Uses(c.image, w.Reduced) &&
		!slices.ContainsFunc(fuse.Indices(c.image), func(e affine.Expr) bool {
			out, linearOut := e.Coef(w.Parallel)
			tap, linearTap := e.Coef(w.Reduced)
			return !linearOut || !linearTap || out*w.Dilation != tap*w.Stride
		})
}

// slope returns how much an index grows from one position of a dimension to the next.
func (c *conv) slope(e affine.Expr, d dim) int {
	if c.sizes[d.out] > 1 {
		return schedule.Step(e, d.out) / d.stride
	}
	return schedule.Step(e, d.tap) / d.dilation
}

// pitch returns the elements between two positions of a dimension, in the image's own memory.
func (c *conv) pitch(d dim) int {
	step := c.slope(schedule.MainLoad(c.image).Offset, d)
	return max(step, -step)
}

// peelPadding moves each bound that concerns one dimension alone from the image to that dimension.
func (c *conv) peelPadding() {
	guard, ok := c.image.(fuse.Guard)
	if !ok || guard.Outside != fuse.Zero(guard.Type()) {
		return
	}
	point := make([]affine.Expr, len(c.sizes))
	copy(point, c.Task.Point())
	rest := slices.DeleteFunc(guard.Bounds.Slice(), func(b fuse.Bound) bool {
		for i, d := range c.dims {
			if slope, base := c.slope(b.Index, d), b.Index.Constant(); slope > 0 && b.Index == d.position(point).Mul(slope).Plus(base) {
				c.dims[i].first = min(max(d.first, affine.CeilDiv(-base, slope)), d.span)
				c.dims[i].end = max(min(d.end, affine.CeilDiv(b.Size-base, slope)), c.dims[i].first)
				return true
			}
		}
		return false
	})
	c.image = fuse.Guarded(rest, guard.Inside, guard.Outside)
}

// imageAt returns the image at a position along each of its dimensions.
func (c *conv) imageAt(positions []affine.Expr) fuse.Formula {
	at := c.origin()
	for i, d := range c.dims {
		if c.sizes[d.out] == 1 {
			at[d.tap] = positions[i]
			continue
		}
		// Stride and dilation are coprime, so some steps out and some taps back come to one position.
		steps := 1
		for (steps*d.stride-1)%d.dilation != 0 {
			steps++
		}
		at[d.out], at[d.tap] = positions[i].Mul(steps), positions[i].Mul((1-steps*d.stride)/d.dilation)
	}
	return fuse.Substitute(c.image, at)
}
