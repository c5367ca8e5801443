package schedule

import (
	"errors"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
)

// Axis is a spatial dimension of a factor, which is read at Stride*out + Dilation*tap - Pad.
// Positions outside [0, Size) are padding.
type Axis struct {
	Out, Tap         int // loops; Tap is -1 when the filter has one tap
	Stride, Dilation int
	Pad, Size        int
	Pitch            int // elements from one position to the next
}

// Taps returns the filter's length along the axis.
func (a Axis) Taps(task *fuse.Task) int {
	if a.Tap < 0 {
		return 1
	}
	return task.Loops[a.Tap].Size
}

// Strided is a factor that is a plain strided array, padded with zeros.
type Strided struct {
	Buffer *fuse.Buffer
	// Base is the offset at which every loop, and the position on every axis, is 0.
	Base int
	// Steps has the distance in elements for each loop. Those of an axis's loops follow from its Pitch.
	Steps []int
	// Axes lists the dimensions that have a window or padding, slowest first.
	Axes []Axis
}

var errNotStrided = errors.New("it needs factors that are strided arrays, padded with zeros along single dimensions")

// AsStrided returns a factor as a strided array. With rows the parallel loops that slide, the axes are those of a
// convolution. With rows the reduced loops they are those of a weight gradient, where Out counts pixels and Tap is parallel.
func (p *Problem) AsStrided(f fuse.Formula, rows Group) (Strided, error) {
	load, bounds, ok := fuse.AsView(f)
	if !ok {
		return Strided{}, errNotStrided
	}
	s := Strided{Buffer: load.Buffer, Base: load.Offset.Constant(), Steps: make([]int, len(p.Task.Loops))}
	for loop := range s.Steps {
		if s.Steps[loop], ok = load.Offset.Coef(loop); !ok {
			return Strided{}, errNotStrided
		}
	}
	for _, out := range rows.Loops {
		axis, slides := p.window(out, s.Steps)
		if i := slices.IndexFunc(bounds, func(b fuse.Bound) bool { return b.Index.Uses(out) }); i >= 0 {
			if axis, ok = axis.paddedBy(bounds[i], p.Task); !ok {
				return Strided{}, errNotStrided
			}
			bounds = slices.Delete(bounds, i, i+1)
		} else if !slides {
			continue
		}
		axis.Pitch = s.Steps[out] / axis.Stride
		if axis.Pitch*axis.Stride != s.Steps[out] || axis.Tap >= 0 && axis.Pitch*axis.Dilation != s.Steps[axis.Tap] {
			return Strided{}, errNotStrided
		}
		s.Base += axis.Pad * axis.Pitch
		s.Axes = append(s.Axes, axis)
	}
	if len(bounds) > 0 {
		return Strided{}, errNotStrided
	}
	return s, nil
}

// window returns the unpadded axis whose output loop is out, and whether any tap slides along it.
func (p *Problem) window(out int, steps []int) (Axis, bool) {
	axis := Axis{Out: out, Tap: -1, Stride: 1, Dilation: 1}
	for _, w := range p.Task.Product.Windows {
		switch {
		case w.Parallel == out && steps[w.Reduced] != 0:
			axis = Axis{Out: out, Tap: w.Reduced, Stride: w.Stride, Dilation: w.Dilation}
		case w.Reduced == out && steps[w.Parallel] != 0:
			axis = Axis{Out: out, Tap: w.Parallel, Stride: w.Dilation, Dilation: w.Stride}
		}
	}
	axis.Size = (p.Task.Loops[out].Size-1)*axis.Stride + (axis.Taps(p.Task)-1)*axis.Dilation + 1
	return axis, axis.Tap >= 0
}

// paddedBy returns the axis as a bound on its position describes it.
func (a Axis) paddedBy(b fuse.Bound, task *fuse.Task) (Axis, bool) {
	a.Pad, a.Size = -b.Index.Constant(), b.Size
	a.Stride, _ = b.Index.Coef(a.Out)
	position := task.Point()[a.Out].Mul(a.Stride).Add(affine.Const(-a.Pad))
	if a.Tap >= 0 {
		a.Dilation, _ = b.Index.Coef(a.Tap)
		position = position.Add(task.Point()[a.Tap].Mul(a.Dilation))
	}
	return a, a.Stride > 0 && a.Dilation > 0 && position == b.Index
}
