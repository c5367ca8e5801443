// Package array holds tensors in host memory, laid out as a compiled function
// expects them, and reads and writes them as NumPy files.
package array

import (
	"fmt"
	"math"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// MaxBytes is the size of the largest array, on a machine that has that much memory.
const MaxBytes = 1 << 37

// Array is a tensor and its buffer. Positions count in row-major order over the logical shape, whatever the strides.
type Array struct {
	runtime.Tensor
	Data []byte // little-endian
}

// Number is a Go type that arrays convert to and from.
type Number interface {
	~float32 | ~float64 | ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32
}

// New returns an array of zeros.
func New(t runtime.Tensor) (Array, error) {
	if limit := min(MaxBytes, physicalMemory()); t.Len > limit/ir.Bytes(t.Elem) {
		return Array{}, fmt.Errorf("an array of %d %v elements does not fit in the %d MiB that this machine and its ulimit allow", t.Len, t.Elem, limit>>20)
	}
	return Array{t, make([]byte, t.Bytes())}, nil
}

// Of returns the array with these values, in row-major order. Floats are rounded to the element type.
func Of[T Number](t runtime.Tensor, values []T) (Array, error) {
	if n := affine.Product(t.Shape); len(values) != n {
		return Array{}, fmt.Errorf("shape %s has %d elements, but %d were given", ir.FormatShape(t.Shape), n, len(values))
	}
	return build(t, ir.F64, func(i int) ir.Scalar { return ir.FloatScalar(float64(values[i])) })
}

// Values returns the elements of a, in row-major order.
func Values[T Number](a Array) []T {
	values := make([]T, a.Count())
	for i := range values {
		values[i] = T(a.At(i).Number(a.Elem))
	}
	return values
}

// Count returns the number of elements in the logical shape.
func (a Array) Count() int { return affine.Product(a.Shape) }

// Offset returns where in the buffer, in elements, a position lies.
func (a Array) Offset(i int) int { return eval.Offset(i, a.Shape, a.Strides) }

// At returns the element at a position.
func (a Array) At(i int) ir.Scalar { return ir.Load(a.Elem, a.Data, a.Offset(i)) }

// Index returns the coordinates of a position.
func (a Array) Index(i int) []int {
	index := make([]int, len(a.Shape))
	for d := len(index) - 1; d >= 0; d-- {
		index[d], i = i%a.Shape[d], i/a.Shape[d]
	}
	return index
}

// build returns the array whose elements are at's, converted from the type from.
func build(t runtime.Tensor, from ir.Type, at func(i int) ir.Scalar) (Array, error) {
	a, err := New(t)
	if err != nil {
		return a, err
	}
	var taken []bool // needed only where strides can put two elements in one place
	if t.Len != a.Count() {
		taken = make([]bool, t.Len)
	}
	for i := range a.Count() {
		value, ok := convert(at(i), from, t.Elem)
		if !ok {
			return a, fmt.Errorf("element %v is %v, which %v cannot hold", a.Index(i), at(i).Number(from), t.Elem)
		}
		offset := a.Offset(i)
		if taken != nil {
			if before := ir.Load(t.Elem, a.Data, offset); taken[offset] && ir.Encode(t.Elem, before) != ir.Encode(t.Elem, value) {
				return a, fmt.Errorf("element %v is %v, but strides %s give it the place of an earlier element that is %v",
					a.Index(i), value.Number(t.Elem), ir.FormatShape(t.Strides), before.Number(t.Elem))
			}
			taken[offset] = true
		}
		ir.Store(t.Elem, a.Data, offset, value)
	}
	return a, nil
}

// convert rounds to a float type unless that overflows, and is exact or fails for an integer type.
func convert(s ir.Scalar, from, to ir.Type) (ir.Scalar, bool) {
	x := s.Number(from)
	if t, ok := to.(ir.FloatType); ok {
		return ir.FloatScalar(x), finite(t.Round(x)) || !finite(x)
	}
	if ir.IsFloat(from) {
		s = ir.IntScalar(int64(x))
	}
	fits := ir.Fit(to, s).Number(to) == x
	if t, ok := to.(ir.IntType); ok && t.Sign == ir.Signless {
		t.Sign = ir.Unsigned // a signless integer may be given either way
		fits = fits || ir.Fit(t, s).Number(t) == x
	}
	return s, fits
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
