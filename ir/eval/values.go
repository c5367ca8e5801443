package eval

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Value is what an SSA value holds while the interpreter runs.
type Value struct {
	Scalar ir.Scalar
	Tensor *Tensor // for tensors, vectors and a dialect's own array types
	Buffer *Buffer // for memrefs
}

// Tensor is an immutable array whose elements may be computed on demand, so
// that a sample of a huge result costs only what the sample needs.
type Tensor struct {
	Elem  ir.Type
	Shape []int
	// At returns the element at a row-major position. It must be safe for concurrent use.
	At func(i int) ir.Scalar
}

// Len returns the number of elements.
func (t *Tensor) Len() int { return affine.Product(t.Shape) }

// Values computes all elements, in row-major order.
func (t *Tensor) Values() []ir.Scalar {
	values := make([]ir.Scalar, t.Len())
	for i := range values {
		values[i] = t.At(i)
	}
	return values
}

// Lazy returns the tensor of type t whose elements at computes.
func Lazy(t ir.Shaped, at func(i int) ir.Scalar) *Tensor { return &Tensor{t.Elem(), t.Shape(), at} }

// Stored returns the tensor of type t with these row-major values.
func Stored(t ir.Shaped, values []ir.Scalar) *Tensor {
	return Lazy(t, func(i int) ir.Scalar { return values[i] })
}

// Buffer is a mutable strided array. Views of one buffer share Data.
type Buffer struct {
	Elem           ir.Type
	Shape, Strides []int
	Offset         int
	Data           []ir.Scalar
}

// RowMajor returns the strides of a dense array of that shape.
func RowMajor(shape []int) []int {
	strides := make([]int, len(shape))
	for i, stride := len(shape)-1, 1; i >= 0; i-- {
		strides[i], stride = stride, stride*shape[i]
	}
	return strides
}

// Offset returns where the element at row-major position i of shape lies under strides.
func Offset(i int, shape, strides []int) int {
	offset := 0
	for d := len(shape) - 1; d >= 0; d-- {
		offset += i % shape[d] * strides[d]
		i /= shape[d]
	}
	return offset
}
