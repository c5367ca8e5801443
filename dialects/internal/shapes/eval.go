package shapes

import (
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// NewBuffer returns a row-major buffer of zeros with the shape and elements of t.
func NewBuffer(t ir.Type) (*eval.Buffer, error) {
	return Hold(eval.Lazy(t.(ir.Shaped), func(int) ir.Scalar { return 0 }))
}

// Hold computes all of t into a new row-major buffer.
func Hold(t *eval.Tensor) (*eval.Buffer, error) {
	data, err := eval.Allocate(t.Len())
	for i := range data {
		data[i] = t.At(i)
	}
	return &eval.Buffer{Elem: t.Elem, Shape: t.Shape, Strides: eval.RowMajor(t.Shape), Data: data}, err
}

// Position returns the offset under strides of the element of shape that subscripts name.
func Position(f *eval.Frame, subscripts []*ir.Value, shape, strides []int) (int, error) {
	offset := 0
	for d, v := range subscripts {
		i := int(f.Get(v).Scalar.Int())
		if i < 0 || i >= shape[d] {
			return 0, fmt.Errorf("has the subscript %d in dimension %d, whose size is %d", i, d, shape[d])
		}
		offset += i * strides[d]
	}
	return offset, nil
}
