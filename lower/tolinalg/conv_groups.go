package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
)

// The second step of a convolution gives groups a dimension of their own, even if there is only one.

// groupImage turns N x C x ... into N x G x C/G x ...
func groupImage(b *ir.Builder, x *ir.Value, groups int) *ir.Value {
	return tensor.SplitDim(b, x, 1, groups)
}

// groupFilter turns K x C x ... into G x K/G x C x ...
func groupFilter(b *ir.Builder, w *ir.Value, groups int) *ir.Value {
	return tensor.SplitDim(b, w, 0, groups)
}

// ungroupImage undoes groupImage.
func ungroupImage(b *ir.Builder, x *ir.Value) *ir.Value { return tensor.MergeDims(b, x, 1, 2) }

// ungroupFilter undoes groupFilter.
func ungroupFilter(b *ir.Builder, w *ir.Value) *ir.Value { return tensor.MergeDims(b, w, 0, 1) }

// grouped returns shape with dimension d divided into that many groups.
func grouped(shape []int, d, groups int) []int {
	return slices.Concat(shape[:d], []int{groups, shape[d] / groups}, shape[d+1:])
}
