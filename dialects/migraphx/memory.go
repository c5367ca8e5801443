package migraphx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Memory is the dense row-major array that holds a Shaped in its corner.
type Memory struct {
	Order []int // the logical dimension at each position, slowest first
	Shape []int // the extent at each position: 1 for a stride of 0, above the size where a stride leaves a gap
}

// Memory returns the dense array that t's strides describe. There is none if
// they overlap, do not divide one another, or lack a stride of 1.
func (t Shaped) Memory() (Memory, bool) {
	m, ok := t.upstreamMemory()
	if !ok {
		return Memory{}, false
	}
	// Upstream stops looking at the first stride of 1, and so misses an overlap with a second.
	shape, strides := t.Shape(), t.Strides()
	for i, stride := range eval.RowMajor(m.Shape) {
		if d := m.Order[i]; shape[d] > 1 && strides[d] != 0 && strides[d] != stride {
			return Memory{}, false
		}
	}
	return m, true
}

// FlatLen returns the length of the buffer that holds t at a function's boundary: that of
// upstream's memory shape, trailing gap included, or failing that the largest offset plus one.
func (t Shaped) FlatLen() int {
	if m, ok := t.upstreamMemory(); ok {
		return cappedProduct(m.Shape...)
	}
	length, strides := 1, t.Strides()
	for d, size := range t.Shape() {
		length = min(length+cappedProduct(size-1, strides[d]), tooLong)
	}
	return length
}

// Flat returns the type of that buffer.
func (t Shaped) Flat() ir.TensorType { return ir.Tensor(Signless(t.elem), t.FlatLen()) }

// order sorts the dimensions by stride and then size, largest first.
func (t Shaped) order() []int {
	shape, strides := t.Shape(), t.Strides()
	order := upTo(len(shape))
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(strides[b], strides[a]), cmp.Compare(shape[b], shape[a]))
	})
	return order
}

func (t Shaped) upstreamMemory() (Memory, bool) {
	order := t.order()
	extents, strides := pick(t.Shape(), order), pick(t.Strides(), order)
	for i, stride := range strides {
		switch {
		case stride == 0:
			extents[i] = 1
		case stride == 1:
		case i+1 == len(strides) || strides[i+1] == 0 || stride%strides[i+1] != 0 || stride/strides[i+1] < extents[i+1]:
			return Memory{}, false
		default:
			extents[i+1] = stride / strides[i+1]
		}
	}
	return Memory{order, extents}, true
}

// Writable reports why the valid type t cannot be a function's result: each element needs a place of its own.
func (t Shaped) Writable() error {
	shape, strides := t.Shape(), t.Strides()
	reach := 0 // the largest offset within the faster dimensions
	for _, d := range slices.Backward(t.order()) {
		switch {
		case shape[d] == 1:
		case strides[d] == 0:
			return fmt.Errorf("cannot write to the broadcast type %s: dimension %d has size %d and stride 0", t.short(), d, shape[d])
		case strides[d] <= reach:
			return fmt.Errorf("cannot write to the overlapping type %s: dimension %d has stride %d, but the faster ones span %d elements",
				t.short(), d, strides[d], reach+1)
		}
		reach += (shape[d] - 1) * strides[d]
	}
	return nil
}
