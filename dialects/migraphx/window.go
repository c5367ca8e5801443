package migraphx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
)

// MaxStep is the greatest stride, dilation or padding of a convolution.
const MaxStep = 1<<31 - 1

const outputPadding = "convir.output_padding"

// Window says how a filter moves over an image. Each list has an entry for each spatial dimension.
// For a constructor, a nil list or a zero Group means no padding, steps of 1, or one group.
type Window struct {
	Stride, Dilation []int
	PadLow, PadHigh  []int
	Group            int
}

// span returns how far a filter of that many taps reaches along spatial dimension d.
func (w Window) span(d, taps int) int { return cappedProduct(w.Dilation[d], taps-1) + 1 }

// completed fills in the defaults for an image of type t.
func (w Window) completed(t Shaped) Window {
	orAll := func(values []int, n int) []int {
		if values == nil {
			return slices.Repeat([]int{n}, max(t.Rank()-2, 0))
		}
		return values
	}
	if w.Group == 0 {
		w.Group = 1
	}
	return Window{orAll(w.Stride, 1), orAll(w.Dilation, 1), orAll(w.PadLow, 0), orAll(w.PadHigh, 0), w.Group}
}

func (w Window) attrs() ir.Attrs {
	return ir.Attrs{
		"stride": ir.IntArray(w.Stride...), "dilation": ir.IntArray(w.Dilation...), "group": ir.Int(ir.I64, w.Group),
		"padding": ir.IntArray(slices.Concat(w.PadLow, w.PadHigh)...), "padding_mode": ir.Int(ir.I64, 0),
	}
}

// Window returns the attributes.
func (op conv) Window() Window {
	padding := op.IntsAttr("padding")
	low, high := padding[:len(padding)/2:len(padding)/2], padding[len(padding)/2:]
	return Window{op.IntsAttr("stride"), op.IntsAttr("dilation"), low, high, op.IntAttr("group")}
}

func (op conv) checkWindow() error {
	for _, rule := range []struct {
		name           string
		perAxis, least int
	}{{"stride", 1, 1}, {"dilation", 1, 1}, {"padding", 2, 0}} {
		if err := op.checkSteps(rule.name, rule.perAxis, rule.least); err != nil {
			return err
		}
	}
	if mode := op.Attr("padding_mode"); mode != nil {
		if n, ok := ir.AsInt(mode); !ok || n != 0 {
			return fmt.Errorf("padding_mode must be 0 (explicit), but is %v; the other modes are for dynamic shapes", mode)
		}
	}
	group, err := intAttr(op.Op, "group")
	if err == nil && group < 1 {
		return fmt.Errorf("group must be at least 1, but is %d", group)
	}
	return err
}

func (op conv) checkSteps(name string, perAxis, least int) error {
	values, err := intsAttr(op.Op, name)
	switch want := perAxis * op.SpatialRank(); {
	case err != nil:
		return err
	case len(values) != want:
		return fmt.Errorf("%s needs %d entries, %d for each spatial dimension, but has %d", name, want, perAxis, len(values))
	case slices.Min(values) < least:
		return fmt.Errorf("%s must be at least %d, but is %s", name, least, list(values))
	case slices.Max(values) > MaxStep:
		return fmt.Errorf("%s must be at most %d, but is %s", name, MaxStep, list(values))
	}
	return nil
}

// forward returns the shape of the convolution of an image with a filter.
func (w Window) forward(image, filter []int) ([]int, error) {
	switch {
	case image[1]%w.Group != 0:
		return nil, fmt.Errorf("%d input channels do not divide into %d groups", image[1], w.Group)
	case filter[0]%w.Group != 0:
		return nil, fmt.Errorf("%d output channels do not divide into %d groups", filter[0], w.Group)
	case filter[1] != image[1]/w.Group:
		return nil, fmt.Errorf("filter has %d input channels, but %d channels in %d group(s) need %d", filter[1], image[1], w.Group, image[1]/w.Group)
	}
	result, padded := []int{image[0], filter[0]}, cappedProduct(image[0], image[1])
	for d, size := range image[2:] {
		size += w.PadLow[d] + w.PadHigh[d]
		span := w.span(d, filter[2+d])
		if padded = cappedProduct(padded, size); padded > MaxLen || span > MaxLen {
			return nil, errWindowOverflow
		}
		if span > size {
			return nil, fmt.Errorf("filter spans %d elements of spatial dimension %d, but the padded input has only %d", span, d, size)
		}
		result = append(result, (size-span)/w.Stride[d]+1)
	}
	return result, nil
}

// backward returns the shape of the transposed convolution of a gradient with a filter, with extra elements at each high end.
func (w Window) backward(gradient, filter, extra []int) ([]int, error) {
	switch {
	case gradient[1]%w.Group != 0:
		return nil, fmt.Errorf("%d input channels do not divide into %d groups", gradient[1], w.Group)
	case filter[0] != gradient[1]:
		return nil, fmt.Errorf("filter has %d input channels in dimension 0, but the input has %d", filter[0], gradient[1])
	}
	result := []int{gradient[0], cappedProduct(w.Group, filter[1])}
	padded := cappedProduct(gradient[0], gradient[1])
	for d, size := range gradient[2:] {
		span := w.span(d, filter[2+d])
		full := cappedProduct(w.Stride[d], size-1) + span + extra[d]
		if padded = cappedProduct(padded, size+2*span); padded > MaxLen || full > MaxLen {
			return nil, errWindowOverflow
		}
		if full <= w.PadLow[d]+w.PadHigh[d] {
			return nil, fmt.Errorf("padding of %d and %d leaves nothing of the %d elements of spatial dimension %d", w.PadLow[d], w.PadHigh[d], full, d)
		}
		result = append(result, full-w.PadLow[d]-w.PadHigh[d])
	}
	return result, nil
}

var errWindowOverflow = errors.New("sizes overflow: the padded image or the dilated filter has more than 2^48 elements")
