// Package shapes holds the rules that tensors and memrefs have in common: static sizes, subscripts, reshapes and slices.
package shapes

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
)

// MaxElements bounds the elements of an array, so that positions and their sums fit in an int.
const MaxElements = 1 << 62

// Static checks that every shaped type among op's operands and results has a known size within MaxElements.
func Static(op *ir.Op) error {
	for _, v := range append(op.Operands(), op.Results()...) {
		if err := StaticType(v.Type()); err != nil {
			return err
		}
	}
	return nil
}

// StaticType checks that t, if it is shaped, has a known size within MaxElements.
func StaticType(t ir.Type) error {
	count := 1
	for _, size := range ir.ShapeOf(t) {
		if size < 0 {
			return fmt.Errorf("has the dynamic shape %v; only static shapes are supported", t)
		}
		if size > MaxElements/count {
			return fmt.Errorf("has the type %v, which holds more than 2^62 elements", t)
		}
		count *= max(size, 1)
	}
	return nil
}

// Of returns the sizes of v.
func Of(v *ir.Value) []int { return ir.ShapeOf(v.Type()) }

// Elem returns the element type of v.
func Elem(v *ir.Value) ir.Type { return ir.ElemOf(v.Type()) }

// Array is a tensor type or a memref type.
type Array interface {
	ir.TensorType | ir.MemRefType
	ir.Shaped
}

// Alike checks that values are static arrays of the kind T, with one element type.
func Alike[T Array](values ...*ir.Value) error {
	for _, v := range values {
		t, ok := v.Type().(T)
		if !ok {
			kind := "tensor"
			if _, isMemRef := ir.Type(t).(ir.MemRefType); isMemRef {
				kind = "memref"
			}
			return fmt.Errorf("needs a %s but has %v", kind, v.Type())
		}
		if t.Elem() != Elem(values[0]) {
			return fmt.Errorf("needs one element type but has %v and %v", Elem(values[0]), t.Elem())
		}
		if err := StaticType(t); err != nil {
			return err
		}
	}
	return nil
}

// Access checks that operands are an array of the kind T and an index for each of its dimensions, and that element is one of its elements.
func Access[T Array](operands []*ir.Value, element *ir.Value) error {
	if len(operands) == 0 {
		return fmt.Errorf("needs an array and its subscripts")
	}
	array, subscripts := operands[0], operands[1:]
	if err := Alike[T](array); err != nil {
		return err
	}
	if rank := len(Of(array)); len(subscripts) != rank {
		return fmt.Errorf("needs %d subscripts for %v but has %d", rank, array.Type(), len(subscripts))
	}
	if element.Type() != Elem(array) {
		return fmt.Errorf("has a value of type %v for an element of %v", element.Type(), array.Type())
	}
	return Indices(subscripts...)
}

// Indices checks that values have the type index.
func Indices(values ...*ir.Value) error {
	if i := slices.IndexFunc(values, func(v *ir.Value) bool { return v.Type() != ir.Index }); i >= 0 {
		return fmt.Errorf("needs an index but has %v", values[i].Type())
	}
	return nil
}

// SegmentsAttr is the attribute that divides an op's operands into its variadic groups.
const SegmentsAttr = "operandSegmentSizes"

// Segments returns the value of SegmentsAttr for groups of these sizes.
func Segments(sizes ...int) ir.Attr { return ir.DenseInts(ir.I32, sizes...) }

func staticSegments(arrays, dynamicGroups int) ir.Attr {
	return Segments(append(slices.Repeat([]int{1}, arrays), make([]int, dynamicGroups)...)...)
}

// OnlyArrays checks that op has just the arrays among its groups of operands, and none that would give a size at run time.
func OnlyArrays(op *ir.Op, arrays, dynamicGroups int) error {
	if op.NumOperands() != arrays {
		return fmt.Errorf("needs %d operand(s) but has %d; only static offsets and sizes are supported", arrays, op.NumOperands())
	}
	want := staticSegments(arrays, dynamicGroups)
	if dynamicGroups > 1 && op.Attr(SegmentsAttr) != want {
		return fmt.Errorf("needs %s = %v but has %v", SegmentsAttr, want, Stated(op, SegmentsAttr))
	}
	return nil
}

// List returns the attribute of op that has an integer for each of n dimensions, none below least.
func List(op *ir.Op, name string, n, least int) ([]int, error) {
	values, ok := ir.AsInts(op.Attr(name))
	switch {
	case !ok || len(values) != n:
		return nil, fmt.Errorf("needs %s to list %d integer(s) but has %v", name, n, Stated(op, name))
	case slices.Contains(values, ir.Dynamic):
		return nil, fmt.Errorf("has a dynamic entry in %s; only static ones are supported", name)
	case n > 0 && (slices.Min(values) < least || slices.Max(values) > MaxElements):
		return nil, fmt.Errorf("needs %s from %d to 2^62 but has %v", name, least, values)
	}
	return values, nil
}

// Iota returns the n integers that begin at first.
func Iota(first, n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = first + i
	}
	return values
}

// Stated returns an attribute as an error shows it, which is "none" if op lacks it.
func Stated(op ir.View, name string) string {
	if attr := op.Generic().Attr(name); attr != nil {
		return attr.String()
	}
	return "none"
}
