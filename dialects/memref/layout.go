package memref

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// layout says where the elements of a memref lie.
type layout struct {
	offset  int
	strides []int
}

func layoutOf(t ir.MemRefType) (layout, error) {
	if t.Layout == nil {
		return layout{0, eval.RowMajor(t.Shape())}, nil
	}
	strided, ok := t.Layout.(ir.StridedAttr)
	l := layout{strided.Offset, strided.Strides()}
	if !ok || len(l.strides) != t.Rank() || l.offset == ir.Dynamic || slices.Contains(l.strides, ir.Dynamic) {
		return layout{}, fmt.Errorf("needs a static offset, and a static stride for each dimension, but has %v", t)
	}
	return l, nil
}

func (l layout) attr() ir.Attr { return ir.Strided(l.offset, l.strides...) }

// verify checks that a view of type t has this layout and lies in the address space of its source.
func (l layout) verify(source, t ir.MemRefType) error {
	stated, err := layoutOf(t)
	if err != nil {
		return err
	}
	agree := stated.offset == l.offset
	for d, size := range t.Shape() {
		agree = agree && (size == 1 || stated.strides[d] == l.strides[d])
	}
	if !agree {
		return fmt.Errorf("gives a view of layout %v but its result is %v", l.attr(), t)
	}
	return verifySpace(source, t)
}

func verifySpace(source, view ir.MemRefType) error {
	if source.Space != view.Space {
		return fmt.Errorf("cannot move from the address space of %v to that of %v", source, view)
	}
	return nil
}

func verifyRowMajor(t ir.Type) error {
	if m, ok := t.(ir.MemRefType); !ok || m.Layout != nil {
		return fmt.Errorf("needs a row-major memref but has %v", t)
	}
	return shapes.StaticType(t)
}

func (l layout) sliced(w shapes.Window, shape []int) layout {
	offset, strides := w.Place(l.strides)
	view := layout{offset: l.offset + offset}
	kept, _ := w.Kept(shape)
	for _, d := range kept {
		view.strides = append(view.strides, strides[d])
	}
	return view
}

// expanded returns the layout once each dimension is split into its group of shape.
func (l layout) expanded(groups [][]int, shape []int) layout {
	strides := slices.Repeat([]int{1}, len(shape))
	for i, group := range groups {
		stride := l.strides[i]
		for _, d := range slices.Backward(group) {
			strides[d], stride = stride, stride*shape[d]
		}
	}
	return layout{l.offset, strides}
}

// collapsed returns the layout once each group of shape is merged, and whether the groups are contiguous.
func (l layout) collapsed(groups [][]int, shape []int) (layout, bool) {
	view := layout{l.offset, make([]int, len(groups))}
	for i, group := range groups {
		for _, d := range group {
			if shape[d] != 1 || d == group[0] {
				view.strides[i] = l.strides[d]
			}
		}
	}
	for d, stride := range view.expanded(groups, shape).strides {
		if shape[d] != 1 && stride != l.strides[d] {
			return view, false
		}
	}
	return view, true
}
