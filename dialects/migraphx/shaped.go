package migraphx

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/ir/intern"
)

// Limits on an array.
const (
	MaxRank = 32
	MaxLen  = asm.MaxElements // logical, or in memory
)

const shapedName = "migraphx.shaped"

// Shaped is !migraphx.shaped: sizes in logical order, and for each a stride in elements.
// Strides matter only on a function's arguments and results. It compares with ==.
type Shaped struct {
	shape, strides intern.List[int]
	elem           ir.Type
}

// Strided returns the type with these sizes and strides.
func Strided(elem ir.Type, shape, strides []int) Shaped {
	return Shaped{intern.Of(shape...), intern.Of(strides...), elem}
}

// Standard returns the dense row-major type.
func Standard(elem ir.Type, shape ...int) Shaped { return Strided(elem, shape, eval.RowMajor(shape)) }

// TypeOf returns the type of v if that is a Shaped, and the zero Shaped otherwise.
func TypeOf(v *ir.Value) Shaped {
	t, _ := v.Type().(Shaped)
	return t
}

// InOrder returns the dense type of t's sizes whose dimensions lie in memory in
// this order, slowest first. It must be a permutation: 0, 2, 3, 1 is channels last.
func (t Shaped) InOrder(order ...int) Shaped {
	shape, strides := t.Shape(), make([]int, t.Rank())
	for i, stride := range eval.RowMajor(pick(shape, order)) {
		strides[order[i]] = stride
	}
	return Strided(t.elem, shape, strides)
}

// WithElem returns t with another element type.
func (t Shaped) WithElem(elem ir.Type) Shaped { return Shaped{t.shape, t.strides, elem} }

// Shape returns the logical sizes in a new slice.
func (t Shaped) Shape() []int { return t.shape.Slice() }

// Strides returns the strides in a new slice.
func (t Shaped) Strides() []int { return t.strides.Slice() }

// Elem returns the type of the elements.
func (t Shaped) Elem() ir.Type { return t.elem }

// Rank returns the number of dimensions.
func (t Shaped) Rank() int { return t.shape.Len() }

// Len returns the number of logical elements.
func (t Shaped) Len() int { return affine.Product(t.Shape()) }

// Logical returns the tensor type of t's sizes, with signless elements.
func (t Shaped) Logical() ir.TensorType { return ir.Tensor(Signless(t.elem), t.Shape()...) }

// IsType makes Shaped an ir.Type.
func (Shaped) IsType() {}

func (t Shaped) String() string { return "!" + shapedName + t.short() }

// short is the spelling in an op's list of types.
func (t Shaped) short() string {
	if t.Rank() == 0 {
		return fmt.Sprintf("<%v>", t.elem)
	}
	return fmt.Sprintf("<%sx%v, %s>", ir.FormatShape(t.Shape()), t.elem, ir.FormatShape(t.Strides()))
}

// Validate reports why convir cannot compute with t. The sizes and lengths of a type that passes do not overflow.
func (t Shaped) Validate() error {
	shape, strides := t.Shape(), t.Strides()
	var fault string
	switch {
	case !isNumber(t.elem):
		fault = "has elements that are neither integers nor floats"
	case len(strides) != len(shape):
		fault = fmt.Sprintf("has %d sizes but %d strides", len(shape), len(strides))
	case len(shape) > MaxRank:
		fault = fmt.Sprintf("has rank %d, above the limit of %d", len(shape), MaxRank)
	case slices.Contains(shape, ir.Dynamic) || slices.Contains(strides, ir.Dynamic):
		fault = "has a dynamic shape; only static shapes are supported"
	case anyBelow(shape, 1):
		fault = "is empty; every size must be at least 1"
	case anyBelow(strides, 0):
		fault = "has a negative stride"
	case cappedProduct(shape...) > MaxLen:
		fault = "overflows: it has more than 2^48 elements"
	case t.FlatLen() > MaxLen:
		fault = "overflows: its strides span more than 2^48 elements"
	default:
		return nil
	}
	return errors.New("type " + t.short() + " " + fault)
}

var shapedSyntax = regexp.MustCompile(`^\s*((?:(?:\d+|\?)\s*x\s*)*)([^,]*?)\s*(?:,\s*((?:\d+|\?)(?:\s*x\s*(?:\d+|\?))*)\s*)?$`)

func parseShaped(body string, nested func(string) (ir.Type, error)) (ir.Type, error) {
	parts := shapedSyntax.FindStringSubmatch(body)
	if parts == nil || parts[2] == "" {
		return nil, errors.New("expected sizes, an element type and strides, as in <2x3xf32, 3x1>")
	}
	elem, err := nested(parts[2])
	if err != nil {
		return nil, err
	}
	var lists [2][]int
	for i, text := range []string{parts[1], parts[3]} {
		for field := range strings.FieldsSeq(strings.ReplaceAll(text, "x", " ")) {
			n := ir.Dynamic
			if field != "?" {
				if n, err = strconv.Atoi(field); err != nil {
					return nil, fmt.Errorf("size or stride %s overflows 64 bits", field)
				}
			}
			lists[i] = append(lists[i], n)
		}
	}
	if len(lists[0]) != len(lists[1]) {
		return nil, fmt.Errorf("a shaped type needs one stride for each size, but has %d sizes and %d strides", len(lists[0]), len(lists[1]))
	}
	return Strided(elem, lists[0], lists[1]), nil
}
