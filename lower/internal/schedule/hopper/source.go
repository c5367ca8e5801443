package hopper

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// source says how TMA fetches the tiles of one factor.
//
// A box is a number of lines, each a run of neighbouring elements. When memory
// runs along k, a tile is one box whose lines are its rows. Otherwise lines
// count k, and a tile is one box for each 64 of its rows.
type source struct {
	l      *layout
	rows   int // of a tile
	alongK bool
	buffer *fuse.Buffer
	layout convir.MapLayout
	// coords and taps give, for the first point of a box, its place in each dimension and its im2col offsets.
	coords, taps []affine.Expr
}

// describeFactors finds the direction of each factor, and pads the groups that are cut into runs.
func (l *layout) describeFactors() (err error) {
	p := l.problem
	l.a, l.b = &source{l: l, rows: l.M}, &source{l: l, rows: l.N}
	sides := []struct {
		*source
		formula fuse.Formula
		group   *schedule.Group
		share   int // rows of a warpgroup
	}{{l.a, p.A, &l.rows, l.M / l.GroupsM}, {l.b, p.B, &l.cols, l.N / l.GroupsN}}
	for _, s := range sides {
		loop, _ := p.K.Fastest()
		if s.alongK = schedule.Step(schedule.MainLoad(s.formula).Offset, loop) == 1; s.alongK {
			l.depth = p.K.Padded(l.K)
		} else if *s.group = s.group.Padded(s.run()); l.elem != 2 || s.share%s.run() != 0 {
			return fmt.Errorf("a factor that is not contiguous along k needs 16-bit elements, and multiples of %d rows", s.run())
		}
	}
	for _, s := range sides {
		if s.alongK {
			err = s.describe(s.formula, p.K, *s.group, false)
		} else {
			err = s.describe(s.formula, *s.group, p.K, l.a.alongK || l.b.alongK)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// run returns the elements in a line.
func (s *source) run() int {
	if s.alongK {
		return s.l.K
	}
	return lineBytes / s.l.elem
}

// lines returns the lines in a tile.
func (s *source) lines() int { return s.rows * s.l.K / s.run() }

func (s *source) boxLines() int {
	if s.alongK {
		return s.rows
	}
	return s.l.K
}

func (s *source) stageBytes() int { return affine.RoundUp(s.rows*s.l.K*s.l.elem, tileAlign) }

// dimension is one dimension of a tensor map.
type dimension struct {
	size, step int
	coord      affine.Expr
}

var errNoMap = errors.New("a factor's strides do not fit a tensor map")

// describe works out the tensor map. Lines run along the fastest loop of runs,
// and are counted by lines; by its fastest loop alone if the other factor cuts that into runs.
func (s *source) describe(f fuse.Formula, runs, lines schedule.Group, cut bool) error {
	task := s.l.problem.Task
	if cut {
		fastest, _ := lines.Fastest()
		lines = schedule.GroupOf(task, fastest)
	}
	array, err := s.l.problem.AsStrided(f, lines)
	if err != nil {
		return err
	}
	inner, _ := runs.Fastest()
	isTap := func(loop int) bool {
		return slices.ContainsFunc(array.Axes, func(a schedule.Axis) bool { return a.Tap == loop })
	}
	if array.Steps[inner] != 1 || isTap(inner) || array.Buffer.Literal != nil {
		return errors.New("TMA needs each factor in an argument or temporary, contiguous along a loop that is no tap")
	}
	others := slices.DeleteFunc(schedule.SortedGroup(task, everyLoop(task), schedule.MainLoad(f).Offset).Loops, func(loop int) bool {
		return array.Steps[loop] == 0 || loop == inner || isTap(loop) || slices.Contains(lines.Loops, loop)
	})
	s.buffer = array.Buffer
	s.layout = convir.MapLayout{Swizzle: s.run() * s.l.elem, Box: []int{s.run(), s.boxLines()}}
	first, outer := dimensions(task, &array, []int{inner})[0], dimensions(task, &array, others)
	var dims []dimension
	if merged := dimensions(task, &array, lines.Loops); len(array.Axes) == 0 && len(merged) == 1 {
		dims = slices.Concat([]dimension{first}, merged, outer)
		s.layout.Box = append(s.layout.Box, slices.Repeat([]int{1}, len(outer))...)
		s.layout.Steps = slices.Repeat([]int{1}, len(dims))
	} else if dims, err = s.im2col(array, lines, first, outer); err != nil {
		return err
	}
	s.layout.Offset = array.Base * s.l.elem
	for i, d := range dims {
		s.layout.Dims, s.coords = append(s.layout.Dims, d.size), append(s.coords, d.coord)
		if d.size == 1 {
			d.step = lineBytes // any valid stride will do
		}
		if i > 0 {
			s.layout.Strides = append(s.layout.Strides, d.step*s.l.elem)
		}
	}
	if array.Base < 0 || slices.Max(s.layout.Dims) >= 1<<31 || slices.Contains(s.layout.Strides, 0) ||
		slices.ContainsFunc(lines.Loops, func(loop int) bool { return array.Steps[loop] < 0 }) {
		return errNoMap
	}
	if err := s.layout.Check(s.l.elem); err != nil {
		return fmt.Errorf("a factor's tensor map %w", err)
	}
	return nil
}

func everyLoop(task *fuse.Task) []int {
	loops, _ := affine.Identity(len(task.Loops)).Picked()
	return loops
}

// dimensions returns, fastest first, as few dimensions as hold these loops.
// A loop that runs backward is turned round, which moves the array's base.
func dimensions(task *fuse.Task, array *schedule.Strided, loops []int) []dimension {
	var dims []dimension
	for _, loop := range slices.Backward(loops) {
		d := dimension{task.Loops[loop].Size, array.Steps[loop], affine.Dim(loop)}
		if d.step < 0 {
			array.Base += (d.size - 1) * d.step
			d.step, d.coord = -d.step, d.coord.Mul(-1).Plus(d.size-1)
		}
		if n := len(dims) - 1; n >= 0 && d.step == dims[n].size*dims[n].step {
			dims[n].size, dims[n].coord = d.size*dims[n].size, d.coord.Mul(dims[n].size).Add(dims[n].coord)
		} else {
			dims = append(dims, d)
		}
	}
	return dims
}

// im2col returns the dimensions of a map that walks through pixels: channels, each loop of lines, and an outermost one without a window.
func (s *source) im2col(array schedule.Strided, lines schedule.Group, channels dimension, outer []dimension) ([]dimension, error) {
	task := s.l.problem.Task
	if channels.size%s.run() == 0 { // no box reaches into the next group's channels, so groups can be channels too
		for _, d := range outer {
			channels.size, channels.coord = channels.size+(d.size-1)*d.step, channels.coord.Add(d.coord.Mul(d.step))
			if d.step*s.l.elem%16 != 0 {
				return nil, errNoMap
			}
		}
		outer = nil
	}
	// A box that runs past the last pixel goes on into the next group. That is harmless in rows, but not in a sum.
	if len(outer) > 1 || len(outer) == 1 && !s.alongK && lines.Len()%s.l.K != 0 {
		return nil, errNoMap
	}
	dims := []dimension{channels}
	s.layout.Steps = []int{1}
	var reaches []int
	for i, loop := range slices.Backward(lines.Loops) {
		axis := schedule.Axis{Out: loop, Tap: -1, Stride: 1, Size: lines.Sizes[i], Pitch: array.Steps[loop]}
		if at := slices.IndexFunc(array.Axes, func(a schedule.Axis) bool { return a.Out == loop }); at >= 0 {
			axis = array.Axes[at]
		} else if i == 0 && len(outer) == 0 && len(lines.Loops) > 1 {
			outer = []dimension{{axis.Size, axis.Pitch, affine.Dim(loop)}}
			break
		}
		dims = append(dims, dimension{axis.Size, axis.Pitch, affine.Dim(loop).Mul(axis.Stride).Plus(-axis.Pad)})
		s.layout.Steps = append(s.layout.Steps, axis.Stride)
		s.layout.Lower = append(s.layout.Lower, -axis.Pad)
		s.layout.Upper = append(s.layout.Upper, (lines.Sizes[i]-1)*axis.Stride-axis.Pad-(axis.Size-1))
		s.taps, reaches = append(s.taps, affine.Const(0)), append(reaches, (axis.Taps(task)-1)*axis.Dilation)
		if axis.Tap >= 0 {
			s.taps[len(s.taps)-1] = affine.Dim(axis.Tap).Mul(axis.Dilation)
		}
	}
	if limit := 1 << (16 / len(reaches)); slices.Max(reaches) >= limit { // the offsets share 16 bits
		return nil, fmt.Errorf("the filter reaches %d positions, and an im2col map fewer than %d", slices.Max(reaches), limit)
	}
	if len(outer) == 0 {
		outer = []dimension{{size: 1}}
	}
	s.layout.Steps = append(s.layout.Steps, 1)
	return append(dims, outer...), nil
}
