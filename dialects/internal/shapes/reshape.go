package shapes

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// The attributes of reshapes.
const (
	GroupsAttr      = "reassociation"
	OutputShapeAttr = "static_output_shape"
)

// Reshape is what expand_shape and collapse_shape share, on tensors and on memrefs.
type Reshape struct{ *ir.Op }

// Source returns the array that is reshaped.
func (op Reshape) Source() *ir.Value { return op.Operand(0) }

// Groups returns, for each dimension of the side of lower rank, the dimensions of the other side that make it up.
func (op Reshape) Groups() [][]int {
	list, _ := op.Attr(GroupsAttr).(ir.ArrayAttr)
	var groups [][]int
	for _, item := range list.Items() {
		group, _ := ir.AsInts(item)
		groups = append(groups, group)
	}
	return groups
}

// Fold removes a reshape that changes nothing, or that undoes another.
func (op Reshape) Fold() (*ir.Value, ir.Attr) {
	result := op.Result(0).Type()
	if op.Source().Type() == result {
		return op.Source(), nil
	}
	if inner, ok := ir.As[interface {
		ir.View
		Groups() [][]int
	}](op.Source().Op()); ok && inner.Generic().Operand(0).Type() == result {
		return inner.Generic().Operand(0), nil
	}
	if dense, ok := ir.ConstantOf(op.Source()).(ir.DenseAttr); ok {
		dense.Type = result.(ir.Shaped)
		return nil, dense
	}
	return nil, nil
}

// ReshapeAttrs returns the attributes of a reshape. That of a collapse has a nil outputShape.
func ReshapeAttrs(groups [][]int, outputShape ir.Attr) ir.Attrs {
	return ir.Attrs{GroupsAttr: groupsAttr(groups), OutputShapeAttr: outputShape}
}

func groupsAttr(groups [][]int) ir.Attr {
	items := make([]ir.Attr, len(groups))
	for i, group := range groups {
		items[i] = ir.IntArray(group...)
	}
	return ir.Array(items...)
}

// Collapsed returns the product of shape's sizes in each group.
func Collapsed(shape []int, groups [][]int) []int {
	sizes := make([]int, len(groups))
	for i, group := range groups {
		sizes[i] = affine.Product(shape[group[0]:][:len(group)])
	}
	return sizes
}

// VerifyExpand checks an expand_shape on arrays of the kind T.
func VerifyExpand[T Array](op Reshape) error {
	if err := OnlyArrays(op.Op, 1, 1); err != nil {
		return err
	}
	if err := verifyGroups[T](op, op.Result(0), op.Source()); err != nil {
		return err
	}
	if stated, ok := ir.AsInts(op.Attr(OutputShapeAttr)); !ok || !slices.Equal(stated, Of(op.Result(0))) {
		return fmt.Errorf("has the output shape %v but the result %v", stated, op.Result(0).Type())
	}
	return nil
}

// VerifyCollapse checks a collapse_shape on arrays of the kind T.
func VerifyCollapse[T Array](op Reshape) error { return verifyGroups[T](op, op.Source(), op.Result(0)) }

func verifyGroups[T Array](op Reshape, expanded, collapsed *ir.Value) error {
	if err := Alike[T](expanded, collapsed); err != nil {
		return err
	}
	groups, wide, narrow := op.Groups(), Of(expanded), Of(collapsed)
	if _, ok := op.Attr(GroupsAttr).(ir.ArrayAttr); !ok || len(groups) != len(narrow) {
		return fmt.Errorf("needs a group for each of the %d dimensions of %v but has %d", len(narrow), collapsed.Type(), len(groups))
	}
	if len(groups) == 0 {
		if affine.Product(wide) != 1 {
			return fmt.Errorf("cannot reshape between %v and %v, which has one element", expanded.Type(), collapsed.Type())
		}
		return nil
	}
	if !slices.Equal(slices.Concat(groups...), Iota(0, len(wide))) || slices.ContainsFunc(groups, func(g []int) bool { return len(g) == 0 }) {
		return fmt.Errorf("needs groups that list the %d dimensions of %v in order but has %v", len(wide), expanded.Type(), Stated(op, GroupsAttr))
	}
	for i, size := range Collapsed(wide, groups) {
		if size != narrow[i] {
			return fmt.Errorf("group %v of %v has %d elements, but dimension %d of %v has %d",
				groups[i], expanded.Type(), size, i, collapsed.Type(), narrow[i])
		}
	}
	return nil
}
