// Package problem describes convolutions, matrix products and attention by
// their sizes, builds a migraphx module from each, and reads the MIOpenDriver
// lines in which people trade convolutions.
package problem

import (
	"fmt"

	"github.com/convir/convir/ir"
)

// Limits on a problem. They keep every size formula within an int.
const (
	maxSize     = 1<<31 - 1 // of one size, stride, dilation or padding
	maxElements = 1 << 48   // in one tensor
)

// Problem is a computation known by its sizes: a [Conv], a [Gemm] or an [Attention].
type Problem interface {
	// Module checks the problem and builds it, with every op and error placed at the given location.
	Module(at ir.Location) (ir.Module, error)
	// Key is the problem as rocMLIR's tuning files write it.
	Key() string
}

// ResultType returns the customary result of multiplying elements of this type:
// i32 for integers, f32 for floats of a byte or less, and otherwise the type itself.
func ResultType(elem ir.Type) ir.Type {
	switch {
	case !ir.IsFloat(elem):
		return ir.I32
	case isQuantized(elem):
		return ir.F32
	}
	return elem
}

// isQuantized reports whether elem is multiplied by the quant_ ops.
func isQuantized(elem ir.Type) bool { return ir.Bits(elem) <= 8 || !ir.IsFloat(elem) }

// count returns the number of elements in a shape, as a float so that it cannot overflow.
func count(shape ...int) float64 {
	n := 1.0
	for _, size := range shape {
		n *= float64(size)
	}
	return n
}

func bytesOf(elem ir.Type, shape ...int) float64 { return float64(ir.Bytes(elem)) * count(shape...) }

// checkRange requires each value to lie in least..maxSize.
func checkRange(what string, least int, values ...int) error {
	for _, v := range values {
		if v < least || v > maxSize {
			return fmt.Errorf("%s is %d, but must be from %d to %d", what, v, least, maxSize)
		}
	}
	return nil
}

func checkElements(what string, shape ...int) error {
	if count(shape...) > maxElements {
		return fmt.Errorf("the %s is %s, which is more than the limit of %d elements", what, ir.FormatShape(shape), maxElements)
	}
	return nil
}

func checkTypes(types ...ir.Type) error {
	for _, t := range types {
		if t == nil || ir.Bits(t) == 0 {
			return fmt.Errorf("an element type must be an integer or a float, not %v", t)
		}
	}
	return nil
}
