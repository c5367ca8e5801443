package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// The views in this file build nothing where they would change nothing.

// body computes an element of a result from those of the inputs, followed by its own former value.
type body = func(b *ir.Builder, x []*ir.Value) *ir.Value

func shapeOf(v *ir.Value) []int  { return ir.ShapeOf(v.Type()) }
func elemOf(v *ir.Value) ir.Type { return ir.ElemOf(v.Type()) }

func empty(b *ir.Builder, elem ir.Type, shape []int) *ir.Value {
	return tensor.NewEmpty(b, ir.Tensor(elem, shape...))
}

func transpose(b *ir.Builder, x *ir.Value, permutation []int) *ir.Value {
	if slices.IsSorted(permutation) {
		return x
	}
	return linalg.NewTranspose(b, x, permutation)
}

// broadcast repeats x along the added dimensions of shape.
func broadcast(b *ir.Builder, x *ir.Value, shape, added []int) *ir.Value {
	if affine.Product(shape) == affine.Product(shapeOf(x)) {
		return tensor.Reshape(b, x, shape...)
	}
	return linalg.NewBroadcast(b, x, shape, added)
}

func slice(b *ir.Builder, x *ir.Value, w tensor.Window) *ir.Value {
	if slices.Equal(w.Sizes, shapeOf(x)) {
		return x
	}
	return tensor.NewExtractSlice(b, x, w)
}

// mapElements makes each element of a new tensor from the inputs' at its place. Their dimensions of size 1 repeat.
func mapElements(b *ir.Builder, t ir.TensorType, inputs []*ir.Value, element body) *ir.Value {
	var nest linalg.Nest
	all, shape := nest.Parallels(t.Rank()), t.Shape()
	accesses := make([]linalg.Access, len(inputs))
	for i, x := range inputs {
		accesses[i] = linalg.At(x, slices.Clone(all))
		for d, size := range shapeOf(x) {
			if size != shape[d] {
				accesses[i].Subscripts[d] = affine.Const(0)
			}
		}
	}
	return nest.Generic(b, accesses, linalg.At(tensor.NewEmpty(b, t), all), element)
}
