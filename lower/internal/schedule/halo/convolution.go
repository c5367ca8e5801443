package halo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// convolution is a problem in which A is the filter and B the image, so that M counts output channels and N pixels.
type convolution struct {
	*schedule.Problem
	in       target.Instruction
	image    schedule.Strided
	axes     []axis         // one for each loop of N
	channels schedule.Group // the reduced loops that are no taps
	// merged is how many narrow groups share an instruction, under a block-diagonal filter. Together they are a bundle.
	merged int
	// fold is how many taps of the last axis share a unit when channels are too few to fill it, and otherwise 0.
	fold int
}

// axis is a loop over pixels. The patch holds every grain-th position along it, and stride and dilation count those.
type axis struct {
	source           schedule.Axis
	outputs          int
	taps             int // after folding
	grain            int
	stride, dilation int
}

func recognize(p *schedule.Problem) (*convolution, error) {
	if p.Target.Vendor == target.Host {
		return nil, errors.New("it is for GPUs")
	}
	if !isImage(p, p.B) {
		p = p.Swapped()
	}
	c := &convolution{Problem: p}
	choices := p.Instructions()
	if c.in = slices.MinFunc(choices, func(a, b target.Instruction) int { return a.M - b.M }); c.in.Family == target.FMA || c.in.Elem != p.Elem() || c.in.K%c.unit() != 0 {
		return nil, fmt.Errorf("%s has no matrix instruction for %v", p.Target.Name, p.Elem())
	}
	var err error
	if c.image, err = p.AsStrided(p.B, p.N); err != nil {
		return nil, err
	}
	c.channels = schedule.GroupOf(p.Task, slices.DeleteFunc(slices.Clone(p.K.Loops), func(loop int) bool {
		return slices.ContainsFunc(c.image.Axes, func(a schedule.Axis) bool { return a.Tap == loop })
	})...)
	if wide := c.in.Widened(unitBytes); wide.K == c.in.K || c.channels.Len()%wide.K == 0 {
		c.in = wide // each lane reads whole units
	}
	c.merged = max(min(c.in.M/p.M.Len(), c.in.K/c.channels.Len(), p.Batch.Len()), 1)
	for i, loop := range p.N.Loops {
		source := schedule.Axis{Out: loop, Tap: -1, Stride: 1, Dilation: 1, Size: p.N.Sizes[i], Pitch: c.image.Steps[loop]}
		if at := slices.IndexFunc(c.image.Axes, func(a schedule.Axis) bool { return a.Out == loop }); at >= 0 {
			source = c.image.Axes[at]
		}
		if source.Stride < 1 || source.Dilation < 1 || source.Tap >= 0 && !slices.Contains(p.K.Loops, source.Tap) {
			return nil, errors.New("it needs windows that slide forward")
		}
		c.axes = append(c.axes, c.newAxis(source, p.N.Sizes[i], i == len(p.N.Loops)-1))
	}
	return c, nil
}

// isImage reports whether a window slides over f or, where there is none, whether f runs along its own loops and not along k.
func isImage(p *schedule.Problem, f fuse.Formula) bool {
	for _, w := range p.Task.Product.Windows {
		if p.Task.Loops[w.Parallel].Size > 1 && p.Task.Loops[w.Reduced].Size > 1 {
			return fuse.Uses(f, w.Parallel)
		}
	}
	fastest, _ := p.K.Fastest()
	return schedule.Step(schedule.MainLoad(f).Offset, fastest) != 1
}

func (c *convolution) newAxis(source schedule.Axis, outputs int, isLast bool) axis {
	taps, dilation := source.Taps(c.Task), source.Dilation
	if isLast && taps > 1 && c.merged == 1 && c.channels.Len() <= c.unit() {
		c.fold = min(c.unit()/c.channels.Len(), taps)
		taps, dilation = affine.RoundUp(affine.CeilDiv(taps, c.fold), c.unitsPerStep()), dilation*c.fold
	}
	grain := source.Stride
	if taps > 1 {
		grain = affine.GCD(grain, dilation)
	}
	return axis{source, outputs, taps, grain, source.Stride / grain, dilation / grain}
}

// unit returns the elements in a unit of the patch.
func (c *convolution) unit() int { return unitBytes / ir.Bytes(c.in.Elem) }

func (c *convolution) unitsPerStep() int { return c.in.K / c.unit() }

func (c *convolution) bundles() int { return affine.CeilDiv(c.Batch.Len(), c.merged) }

// rows and depth return the output and input channels of a bundle.
func (c *convolution) rows() int  { return c.merged * c.M.Len() }
func (c *convolution) depth() int { return c.merged * c.channels.Len() }

// multipliesStrangers reports whether the filter has zeros that meet pixels from outside an output's window.
func (c *convolution) multipliesStrangers() bool {
	last := c.axes[len(c.axes)-1]
	return c.merged > 1 || c.fold > 0 && c.fold*last.taps > last.source.Taps(c.Task)
}

// ungroup returns the group, and the place in it, of one of a bundle's channels, when each group has so many.
func (c *convolution) ungroup(bundle, channel affine.Expr, each int) (group, within affine.Expr) {
	if c.merged == 1 {
		return bundle, channel
	}
	flat := bundle.Mul(c.merged * each).Add(channel)
	return flat.FloorDiv(each), flat.Mod(each)
}

// runOfChannels returns a length such that the channels of a block lie side by side in runs of it,
// given the distance from one channel to the next, and from one group to the next.
func (c *convolution) runOfChannels(channels schedule.Group, step func(loop int) int) int {
	loop, size := channels.Fastest()
	if size > 1 && step(loop) != 1 {
		return 1
	}
	if group, groups := c.Batch.Fastest(); c.merged > 1 && size == channels.Len() && step(group) == size {
		return affine.GCD(c.merged, groups) * size
	}
	return size
}
