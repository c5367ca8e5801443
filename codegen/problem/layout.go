package problem

import (
	"fmt"
	"slices"
	"strings"
)

// Layout is the memory order of a convolution's tensor, slowest first. It holds N, G, C
// and one digit for each spatial dimension, such as "N01GC". As in MIOpen, a filter's N
// and an output's C are the output channel. The empty Layout is the logical order.
type Layout string

// maxSpatial is the most spatial dimensions that a [Conv] can have: one for each digit.
const maxSpatial = len(spatialDigits)

const spatialDigits = "0123456789"

// The logical orders, less the spatial dimensions. Each splits one channel dimension by group.
const (
	imageAxes  = "NGC"
	filterAxes = "GNC"
)

// logical returns the row-major layout of a tensor whose leading dimensions are axes.
func logical(axes string, spatial int) Layout { return Layout(axes + spatialDigits[:spatial]) }

func (l Layout) check(what string, want Layout) error {
	if l != "" && !slices.Equal(slices.Sorted(slices.Values([]byte(l))), slices.Sorted(slices.Values([]byte(want)))) {
		return fmt.Errorf("the %s layout %s is not an order of %s", what, l, want)
	}
	return nil
}

// strides lays out a shape whose dimensions are named by axes.
func (l Layout) strides(axes Layout, shape []int) []int {
	if l == "" {
		l = axes
	}
	strides := make([]int, len(shape))
	stride := 1
	for _, axis := range slices.Backward([]byte(l)) {
		d := strings.IndexByte(string(axes), axis)
		strides[d], stride = stride, stride*shape[d]
	}
	return strides
}
