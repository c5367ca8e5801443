package shapes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
)

// The attributes of slices.
const (
	offsetsAttr = "static_offsets"
	sizesAttr   = "static_sizes"
	stepsAttr   = "static_strides"
)

// SliceProperties returns the names of a slicing op's own attributes.
func SliceProperties() []string { return []string{SegmentsAttr, offsetsAttr, sizesAttr, stepsAttr} }

// Window is a part of an array: along each dimension, Sizes elements that begin at Offsets and lie Steps apart.
// Given to a constructor, nil Offsets are all 0 and nil Steps are all 1.
type Window struct{ Offsets, Sizes, Steps []int }

// SliceAttrs returns the attributes of an op on that many arrays which names the window w.
func SliceAttrs(w Window, arrays int) ir.Attrs {
	if w.Offsets == nil {
		w.Offsets = make([]int, len(w.Sizes))
	}
	if w.Steps == nil {
		w.Steps = slices.Repeat([]int{1}, len(w.Sizes))
	}
	return ir.Attrs{
		SegmentsAttr: staticSegments(arrays, 3),
		offsetsAttr:  ir.DenseInts(ir.I64, w.Offsets...),
		sizesAttr:    ir.DenseInts(ir.I64, w.Sizes...),
		stepsAttr:    ir.DenseInts(ir.I64, w.Steps...),
	}
}

// Place returns where the window lies in an array of these strides: its first element, and its own strides.
func (w Window) Place(strides []int) (offset int, own []int) {
	for d, stride := range strides {
		offset, own = offset+w.Offsets[d]*stride, append(own, w.Steps[d]*stride)
	}
	return offset, own
}

// Kept returns the window's dimensions that those of shape stand for, where
// shape is Sizes with some ones left out. It is not ok if shape is anything else.
func (w Window) Kept(shape []int) (dims []int, ok bool) {
	for d, size := range w.Sizes {
		if len(dims) < len(shape) && shape[len(dims)] == size {
			dims = append(dims, d)
		} else if size != 1 {
			return nil, false
		}
	}
	return dims, len(dims) == len(shape)
}

// Slice is what extract_slice, insert_slice and subview share.
type Slice struct{ *ir.Op }

// Source returns the first operand: what is sliced, or what is inserted.
func (op Slice) Source() *ir.Value { return op.Operand(0) }

// Window returns the part that the op names.
func (op Slice) Window() Window {
	return Window{op.IntsAttr(offsetsAttr), op.IntsAttr(sizesAttr), op.IntsAttr(stepsAttr)}
}

// IsWhole reports whether the window is all of the source, in the source's shape.
func IsWhole(op Slice) bool {
	return op.Source().Type() == op.Result(0).Type() && slices.Equal(op.Window().Sizes, Of(op.Source()))
}

// VerifySlice checks that op's window lies inside whole and has the shape of part.
func VerifySlice[T Array](op Slice, whole, part *ir.Value) error {
	if err := Alike[T](whole, part); err != nil {
		return err
	}
	shape := Of(whole)
	_, badOffsets := List(op.Op, offsetsAttr, len(shape), 0)
	_, badSizes := List(op.Op, sizesAttr, len(shape), 0)
	_, badSteps := List(op.Op, stepsAttr, len(shape), 1)
	if err := cmp.Or(badOffsets, badSizes, badSteps); err != nil {
		return err
	}
	w := op.Window()
	for d, size := range shape {
		if w.Offsets[d] >= size || w.Sizes[d]-1 > (size-1-w.Offsets[d])/w.Steps[d] {
			return fmt.Errorf("takes %d elements from offset %d in steps of %d, but dimension %d of %v has %d",
				w.Sizes[d], w.Offsets[d], w.Steps[d], d, whole.Type(), size)
		}
	}
	if _, ok := w.Kept(Of(part)); !ok {
		return fmt.Errorf("has a window of sizes %v, which is not the shape of %v", w.Sizes, part.Type())
	}
	return nil
}

// Equal reports whether two windows are the same.
func (w Window) Equal(other Window) bool {
	return slices.Equal(w.Offsets, other.Offsets) && slices.Equal(w.Sizes, other.Sizes) && slices.Equal(w.Steps, other.Steps)
}
