package runtime

import (
	"fmt"
	"math"
	"slices"
)

// MaxMapRank is the most dimensions that a tensor map has.
const MaxMapRank = 5

// Im2col reports whether the map gathers pixels, as opposed to tiles.
func (m *TensorMap) Im2col() bool { return len(m.Lower) > 0 }

// Check reports lists of the wrong length and numbers that no map may hold. The driver has finer rules.
func (m *TensorMap) Check() error {
	rank := len(m.Dims)
	switch {
	case rank < 1 || rank > MaxMapRank:
		return fmt.Errorf("has %d dimensions, not 1 to %d", rank, MaxMapRank)
	case !slices.Contains([]int{1, 2, 4, 8}, m.ElemBytes):
		return fmt.Errorf("has elements of %d bytes, not 1, 2, 4 or 8", m.ElemBytes)
	case !slices.Contains([]int{0, 32, 64, 128}, m.Swizzle):
		return fmt.Errorf("has a swizzle of %d bytes, not 0, 32, 64 or 128", m.Swizzle)
	}
	boxes, corners := rank, 0
	if m.Im2col() {
		boxes, corners = 2, max(rank-2, 0)
	}
	for _, list := range []struct {
		name           string
		values         []int
		length, lo, hi int
	}{
		{"dims", m.Dims, rank, 1, 1 << 32},
		{"strides", m.Strides, rank - 1, 0, 1<<40 - 1},
		{"steps", m.Steps, rank, 1, 8},
		{"box", m.Box, boxes, 1, 1024},
		{"lower", m.Lower, corners, math.MinInt16, math.MaxInt16},
		{"upper", m.Upper, corners, math.MinInt16, math.MaxInt16},
	} {
		if len(list.values) != list.length || slices.ContainsFunc(list.values, func(n int) bool { return n < list.lo || n > list.hi }) {
			return fmt.Errorf("has %s %v, but needs %d numbers from %d to %d", list.name, list.values, list.length, list.lo, list.hi)
		}
	}
	return nil
}

// Span returns the bytes from a checked map's first element to the end of its last. It is exact below 2^53.
func (m *TensorMap) Span() float64 {
	span := float64(m.Dims[0] * m.ElemBytes)
	for d, stride := range m.Strides {
		span += float64(m.Dims[d+1]-1) * float64(stride)
	}
	return span
}
