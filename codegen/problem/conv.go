package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// Direction says which of a convolution's three tensors is computed from the other two.
type Direction uint8

// The directions.
const (
	Forward        Direction = iota // (filter, input) -> output
	BackwardData                    // (filter, output) -> input
	BackwardWeight                  // (input, output) -> filter
)

func (d Direction) String() string {
	switch d {
	case BackwardData:
		return "bwd-data"
	case BackwardWeight:
		return "bwd-weight"
	}
	return "forward"
}

// Storage says how one of a convolution's tensors lies in memory.
type Storage struct {
	Elem   ir.Type
	Layout Layout
}

// Axis is one spatial dimension of a convolution.
type Axis struct {
	Size, Taps       int // of the input, and of the filter
	Stride, Dilation int
	Low, High        int // the padding
}

func (a Axis) window() int { return a.Dilation*(a.Taps-1) + 1 }

// slack is how far the first window can slide within the padded input.
func (a Axis) slack() int { return a.Size + a.Low + a.High - a.window() }

// Out returns the size of the output.
func (a Axis) Out() int { return a.slack()/a.Stride + 1 }

// Conv is a convolution. Whatever the direction, its fields describe the forward problem.
type Conv struct {
	Direction Direction
	// N is the batch size. C and K count the input and output channels of all groups together.
	N, C, K, Groups        int
	Axes                   []Axis
	Input, Weights, Output Storage
	// BiasReLU adds a last argument with one value for each channel of the result, and clamps the sum at zero.
	BiasReLU bool
	// PerfConfig, unless empty, is the plan that the kernel must follow.
	PerfConfig string
}

// along returns one number from each axis.
func (c Conv) along(get func(Axis) int) []int {
	values := make([]int, len(c.Axes))
	for i, a := range c.Axes {
		values[i] = get(a)
	}
	return values
}

func (c Conv) sizes() []int     { return c.along(func(a Axis) int { return a.Size }) }
func (c Conv) taps() []int      { return c.along(func(a Axis) int { return a.Taps }) }
func (c Conv) strides() []int   { return c.along(func(a Axis) int { return a.Stride }) }
func (c Conv) dilations() []int { return c.along(func(a Axis) int { return a.Dilation }) }
func (c Conv) lows() []int      { return c.along(func(a Axis) int { return a.Low }) }
func (c Conv) highs() []int     { return c.along(func(a Axis) int { return a.High }) }

// grouped is a convolution's tensor with its group as a dimension of its own.
type grouped struct {
	Storage
	name  string
	axes  Layout // names the dimensions of shape
	shape []int
}

func (c Conv) tensors() (input, filter, output grouped) {
	describe := func(s Storage, name, axes string, leading, spatial []int) grouped {
		return grouped{s, name, logical(axes, len(spatial)), slices.Concat(leading, spatial)}
	}
	g := c.Groups
	return describe(c.Input, "input", imageAxes, []int{c.N, g, c.C / g}, c.sizes()),
		describe(c.Weights, "filter", filterAxes, []int{g, c.K / g, c.C / g}, c.taps()),
		describe(c.Output, "output", imageAxes, []int{c.N, g, c.K / g}, c.along(Axis.Out))
}

// Check reports the first rule that the problem breaks. The other methods but Module assume that there is none.
func (c Conv) Check() error {
	if err := cmp.Or(
		checkTypes(c.Input.Elem, c.Weights.Elem, c.Output.Elem),
		checkRange("the batch size", 1, c.N), checkRange("the number of groups", 1, c.Groups),
		checkRange("the number of input channels", 1, c.C), checkRange("the number of output channels", 1, c.K),
		checkRange("an input size", 1, c.sizes()...), checkRange("a filter size", 1, c.taps()...),
		checkRange("a stride", 1, c.strides()...), checkRange("a dilation", 1, c.dilations()...),
		checkRange("a padding", 0, c.lows()...), checkRange("a padding", 0, c.highs()...),
	); err != nil {
		return err
	}
	switch {
	case len(c.Axes) < 1 || len(c.Axes) > maxSpatial:
		return fmt.Errorf("a convolution has 1 to %d spatial dimensions, not %d", maxSpatial, len(c.Axes))
	case c.C%c.Groups != 0:
		return fmt.Errorf("%d input channels do not divide into %d groups", c.C, c.Groups)
	case c.K%c.Groups != 0:
		return fmt.Errorf("%d output channels do not divide into %d groups", c.K, c.Groups)
	case c.Direction != Forward && c.forwardOnly():
		return fmt.Errorf("%v convolutions run forward only", c.Input.Elem)
	}
	for _, a := range c.Axes {
		if a.slack() < 0 {
			return fmt.Errorf("a filter that spans %d does not fit in a padded input of %d", a.window(), a.Size+a.Low+a.High)
		}
	}
	input, filter, output := c.tensors()
	for _, t := range []grouped{input, filter, output} {
		if err := cmp.Or(t.Layout.check(t.name, t.axes), checkElements(t.name, t.shape...)); err != nil {
			return err
		}
	}
	return nil
}

func (c Conv) forwardOnly() bool { return isQuantized(c.Input.Elem) }

// FLOPs is the same in every direction.
func (c Conv) FLOPs() float64 {
	return 2 * count(c.N, c.K, c.C/c.Groups) * count(c.along(Axis.Out)...) * count(c.taps()...)
}

// Bytes counts each tensor once, less input that a forward stride skips.
func (c Conv) Bytes() float64 {
	input, filter, output := c.tensors()
	if c.Direction == Forward {
		copy(input.shape[len(imageAxes):], c.along(func(a Axis) int {
			return int(min(count(a.Size), count(a.Out(), a.Taps)))
		}))
	}
	return bytesOf(input.Elem, input.shape...) + bytesOf(filter.Elem, filter.shape...) + bytesOf(output.Elem, output.shape...)
}

// String leaves out what is usual, as in "forward/f16-n8-c32-k64-14x14-3x3-p1x1".
func (c Conv) String() string {
	input, filter, output := c.tensors()
	parts := []string{fmt.Sprintf("%v/%v", c.Direction, input.Elem)}
	add := func(unusual bool, format string, args ...any) {
		if unusual {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(filter.Elem != input.Elem || output.Elem != ResultType(input.Elem), "%v-%v", filter.Elem, output.Elem)
	add(true, "n%d-c%d-k%d-%s-%s", c.N, c.C, c.K, ir.FormatShape(c.sizes()), ir.FormatShape(c.taps()))
	add(slices.Max(c.lows()) > 0, "p%s", ir.FormatShape(c.lows()))
	add(!slices.Equal(c.lows(), c.highs()), "high%s", ir.FormatShape(c.highs()))
	add(slices.Max(c.strides()) > 1, "s%s", ir.FormatShape(c.strides()))
	add(slices.Max(c.dilations()) > 1, "d%s", ir.FormatShape(c.dilations()))
	add(c.Groups > 1, "g%d", c.Groups)
	for _, t := range []grouped{input, filter, output} {
		add(t.Layout != "" && t.Layout != t.axes, "%c%s", t.name[0], t.Layout)
	}
	add(c.BiasReLU, "bias-relu")
	return strings.Join(parts, "-")
}

// For returns the problem with its fp8 types in the encoding that t multiplies. See [Float8For].
func (c Conv) For(t target.Target) Conv {
	for _, s := range []*Storage{&c.Input, &c.Weights, &c.Output} {
		s.Elem = Float8For(t, s.Elem)
	}
	return c
}

// Float8For turns an OCP fp8 type into its FNUZ counterpart if that is what t multiplies.
// The words fp8 and bf8 mean whichever the chip has. Any other type is returned as it is.
func Float8For(t target.Target, elem ir.Type) ir.Type {
	if counterpart := fnuz[elem]; counterpart != nil && len(t.Instructions(ir.F8E4M3FNUZ)) > 0 {
		return counterpart
	}
	return elem
}

var fnuz = map[ir.Type]ir.Type{ir.F8E4M3FN: ir.F8E4M3FNUZ, ir.F8E5M2: ir.F8E5M2FNUZ}
