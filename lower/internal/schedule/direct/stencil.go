package direct

import (
	"errors"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// stencil is a problem in the terms of a forward convolution, whichever of its tensors is computed:
//
//	result[channel, pixel] ~ image[channel, depth, pixel + tap] * filter[channel, depth, tap]
type stencil struct {
	*schedule.Problem
	// image lacks the padding that the axes describe. other is the filter, or in a weight gradient the result's gradient.
	image, other fuse.Formula
	// access is where the image is read, without its fused producers. Every candidate plan asks about it many times.
	access          fuse.Formula
	axes            []axis // slowest first; the batch is an axis with one tap
	channels, depth schedule.Group
}

// axis is a dimension of the image, which is read at the position stride*pixel + dilation*tap.
// Stride and dilation have no common factor.
type axis struct {
	pixel, tap       int // loops; tap is -1 if there is only one
	pixels, taps     int
	stride, dilation int
	low, high        int // positions outside [low, high) are padding, or never read
}

var (
	errNotGPU   = errors.New("it is for GPUs")
	errNoPixels = errors.New("it needs a filter that is the same for many pixels")
)

// asConvolution sorts the loops of a problem whose pixels are parallel.
func asConvolution(p *schedule.Problem) (*stencil, error) { return newStencil(p, false) }

// asWeightGradient sorts the loops of a problem whose pixels are reduced.
func asWeightGradient(p *schedule.Problem) (*stencil, error) { return newStencil(p, true) }

func newStencil(p *schedule.Problem, reducesPixels bool) (*stencil, error) {
	if p.Target.Vendor == target.Host {
		return nil, errNotGPU
	}
	windows := p.Task.Product.Windows
	if len(windows) > 0 && fuse.Uses(p.B, windows[0].Parallel) || len(windows) == 0 && p.N.Len() > p.M.Len() {
		p = p.Swapped()
	}
	s := &stencil{Problem: p, image: p.A, other: p.B}
	pixels, taps, order := p.M, p.K, p.Task.Stores[0].Offset
	if reducesPixels {
		pixels, taps, order = p.K, p.M, schedule.MainLoad(p.B).Offset
	}
	if pixels.Len() == 1 {
		return nil, errNoPixels
	}
	depth := slices.Clone(taps.Loops)
	for _, loop := range schedule.SortedGroup(p.Task, pixels.Loops, order).Loops {
		a := s.axisOf(loop, depth)
		depth = slices.DeleteFunc(depth, func(tap int) bool { return tap == a.tap })
		s.axes = append(s.axes, s.takePadding(a))
	}
	s.access = accessOf(s.image)
	s.depth = schedule.GroupOf(p.Task, depth...)
	s.channels = schedule.SortedGroup(p.Task, s.varying(p.Batch, p.N), order)
	return s, nil
}

// accessOf returns a formula's main load under all of its bounds.
func accessOf(f fuse.Formula) fuse.Formula {
	load := schedule.MainLoad(f)
	if load.Buffer == nil {
		return fuse.Zero(f.Type())
	}
	var bounds []fuse.Bound
	for _, part := range fuse.Parts(f) {
		if g, ok := part.(fuse.Guard); ok {
			bounds = append(bounds, g.Bounds.Slice()...)
		}
	}
	return fuse.Guarded(bounds, load, fuse.Zero(load.Type()))
}

// varying returns the loops of two groups that have more than one step.
func (s *stencil) varying(a, b schedule.Group) []int {
	return slices.DeleteFunc(slices.Concat(a.Loops, b.Loops), func(loop int) bool { return s.Task.Loops[loop].Size == 1 })
}

// axisOf pairs a loop over pixels with the tap that slides along it, if the image depends only on the position that the two give.
func (s *stencil) axisOf(pixel int, taps []int) axis {
	alone := axis{pixel: pixel, tap: -1, pixels: s.Task.Loops[pixel].Size, taps: 1, stride: 1, dilation: 1}
	for _, w := range s.Task.Product.Windows {
		a := alone
		switch pixel {
		case w.Parallel:
			a.tap, a.stride, a.dilation = w.Reduced, w.Stride, w.Dilation
		case w.Reduced:
			a.tap, a.stride, a.dilation = w.Parallel, w.Dilation, w.Stride
		}
		if !slices.Contains(taps, a.tap) || a.stride < 1 || a.dilation < 1 {
			continue
		}
		common := affine.GCD(a.stride, a.dilation)
		a.taps, a.stride, a.dilation = s.Task.Loops[a.tap].Size, a.stride/common, a.dilation/common
		if !slices.ContainsFunc(fuse.Indices(s.image), func(e affine.Expr) bool { _, ok := a.pitch(e); return !ok }) {
			return a
		}
	}
	return alone
}

// phases returns the number of interleaved sets of pixels that share no position.
func (a axis) phases() int { return min(a.dilation, a.pixels) }

// pitch returns how much an index grows from one position to the next, if that is all it asks of the pixel and the tap.
func (a axis) pitch(index affine.Expr) (int, bool) {
	byPixel, linear := index.Coef(a.pixel)
	if a.tap < 0 {
		return byPixel, linear
	}
	byTap, linearInTap := index.Coef(a.tap)
	return byPixel / a.stride, linear && linearInTap && byPixel*a.dilation == byTap*a.stride
}

// takePadding moves the image's zero padding along an axis into the axis.
func (s *stencil) takePadding(a axis) axis {
	a.high = (a.pixels-1)*a.stride + (a.taps-1)*a.dilation + 1
	padded, ok := s.image.(fuse.Guard)
	if !ok || padded.Outside != fuse.Zero(s.Elem()) {
		return a
	}
	others := slices.DeleteFunc(padded.Bounds.Slice(), func(b fuse.Bound) bool {
		pitch, alone := a.pitch(b.Index)
		b.Index.Variables(func(loop affine.Atom) { alone = alone && (loop.Pos == a.pixel || loop.Pos == a.tap) })
		if !alone || pitch < 1 {
			return false
		}
		a.low = max(a.low, affine.CeilDiv(-b.Index.Constant(), pitch))
		a.high = min(a.high, affine.CeilDiv(b.Size-b.Index.Constant(), pitch))
		return true
	})
	a.high = max(a.high, a.low)
	s.image = fuse.Guarded(others, padded.Inside, padded.Outside)
	return a
}

// imageAt returns the image or its access at a position on each axis, and zero outside it.
// at gives the channel and the depth, which must be in range.
func (s *stencil) imageAt(image fuse.Formula, at, positions []affine.Expr) fuse.Formula {
	at = slices.Clone(at)
	var bounds []fuse.Bound
	for i, a := range s.axes {
		// Any pixel and tap that give the position will do, in range or not.
		pixels := 1
		for (pixels*a.stride-1)%a.dilation != 0 {
			pixels++
		}
		at[a.pixel] = positions[i].Mul(pixels)
		if a.tap >= 0 {
			at[a.tap] = positions[i].Mul((1 - pixels*a.stride) / a.dilation)
		}
		bounds = append(bounds, fuse.Bound{Index: positions[i].Plus(-a.low), Size: a.high - a.low})
	}
	return fuse.Guarded(bounds, fuse.Substitute(image, at), fuse.Zero(image.Type()))
}

// window returns the loops that a filter has for each channel: the taps, then the depth.
func (s *stencil) window() schedule.Group {
	var loops []int
	for _, a := range s.axes {
		if a.tap >= 0 {
			loops = append(loops, a.tap)
		}
	}
	return schedule.GroupOf(s.Task, append(loops, s.depth.Loops...)...)
}

// isChannelsLast reports whether neighbouring channels lie closer together in the image than neighbouring pixels.
func (s *stencil) isChannelsLast() bool {
	if s.channels.Len() == 1 {
		return false
	}
	pixel := s.axes[len(s.axes)-1].pixel
	loop, _ := schedule.SortedGroup(s.Task, append([]int{pixel}, s.channels.Loops...), schedule.MainLoad(s.access).Offset).Fastest()
	return loop != pixel
}
