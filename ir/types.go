package ir

import (
	"strconv"
	"strings"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
)

// Type is the type of a value. Implementations must be comparable; String gives MLIR's spelling.
type Type interface {
	String() string
	IsType()
}

// Signedness says how an integer type reads its top bit.
type Signedness uint8

// The signednesses, spelled iN, siN and uiN.
const (
	Signless Signedness = iota
	Signed
	Unsigned
)

// IntType is an integer of 1 to 64 bits.
type IntType struct {
	Bits int
	Sign Signedness
}

// IndexType is the integer type of sizes and subscripts.
type IndexType struct{}

// The common integer types.
var (
	I1    = IntType{Bits: 1}
	I8    = IntType{Bits: 8}
	I16   = IntType{Bits: 16}
	I32   = IntType{Bits: 32}
	I64   = IntType{Bits: 64}
	Index = IndexType{}
)

// Dynamic stands for a size or stride written "?". It is MLIR's own marker.
const Dynamic = -1 << 63

// Shaped is a type of many elements: a tensor, a memref, a vector, or a dialect's own.
type Shaped interface {
	Type
	Shape() []int
	Elem() Type
}

type grid struct {
	shape intern.List[int]
	elem  Type
}

// Shape returns the sizes, slowest first, in a new slice.
func (g grid) Shape() []int { return g.shape.Slice() }

// Elem returns the type of the elements.
func (g grid) Elem() Type { return g.elem }

// Rank returns the number of dimensions.
func (g grid) Rank() int { return g.shape.Len() }

// Len returns the number of elements of a static shape.
func (g grid) Len() int { return affine.Product(g.Shape()) }

func (g grid) body() string {
	if g.Rank() == 0 {
		return g.elem.String()
	}
	return FormatShape(g.Shape()) + "x" + g.elem.String()
}

// TensorType is an immutable ranked array.
type TensorType struct{ grid }

// VectorType is an array held in registers.
type VectorType struct{ grid }

// MemRefType is a mutable array in memory.
type MemRefType struct {
	grid
	Layout Attr // nil for row-major
	Space  Attr // nil for the default address space
}

// Tensor returns tensor<shape x elem>.
func Tensor(elem Type, shape ...int) TensorType { return TensorType{grid{intern.Of(shape...), elem}} }

// Vector returns vector<shape x elem>.
func Vector(elem Type, shape ...int) VectorType { return VectorType{grid{intern.Of(shape...), elem}} }

// MemRef returns the row-major memref<shape x elem>.
func MemRef(elem Type, shape ...int) MemRefType {
	return MemRefType{grid: grid{intern.Of(shape...), elem}}
}

// FunctionType is a signature.
type FunctionType struct{ inputs, results intern.List[Type] }

// Function returns (inputs) -> results.
func Function(inputs, results []Type) FunctionType {
	return FunctionType{intern.Of(inputs...), intern.Of(results...)}
}

// Inputs returns the argument types.
func (t FunctionType) Inputs() []Type { return t.inputs.Slice() }

// Results returns the result types.
func (t FunctionType) Results() []Type { return t.results.Slice() }

// OpaqueType is a type known by its spelling alone, such as "!mhal.token".
type OpaqueType string

// ElemOf returns the element type of a shaped type, and any other type itself.
func ElemOf(t Type) Type {
	if s, ok := t.(Shaped); ok {
		return s.Elem()
	}
	return t
}

// ShapeOf returns the sizes of a shaped type, and nil for any other.
func ShapeOf(t Type) []int {
	if s, ok := t.(Shaped); ok {
		return s.Shape()
	}
	return nil
}

// WithElem returns the tensor or vector t with elements of elem; for a scalar t, elem itself.
func WithElem(t, elem Type) Type {
	switch t := t.(type) {
	case TensorType:
		t.elem = elem
		return t
	case VectorType:
		t.elem = elem
		return t
	}
	return elem
}

// IsFloat reports whether t is a scalar float type.
func IsFloat(t Type) bool {
	_, ok := t.(FloatType)
	return ok
}

// Bits returns the width of a scalar type, and 0 for any other.
func Bits(t Type) int {
	switch t := t.(type) {
	case IntType:
		return t.Bits
	case FloatType:
		return t.format().bits
	case IndexType:
		return 64
	}
	return 0
}

// Bytes returns the room that a scalar takes in memory. Types narrower than a byte take a whole one.
func Bytes(t Type) int {
	bytes := 1
	for bytes*8 < Bits(t) {
		bytes *= 2
	}
	return bytes
}

// FormatShape joins sizes or strides with "x".
func FormatShape(sizes []int) string { return join(sizes, "x", formatSize) }

func formatSize(size int) string {
	if size == Dynamic {
		return "?"
	}
	return strconv.Itoa(size)
}

func join[T comparable](items []T, separator string, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, separator)
}

func (t IntType) String() string    { return [...]string{"i", "si", "ui"}[t.Sign] + strconv.Itoa(t.Bits) }
func (IndexType) String() string    { return "index" }
func (t TensorType) String() string { return "tensor<" + t.body() + ">" }
func (t VectorType) String() string { return "vector<" + t.body() + ">" }
func (t OpaqueType) String() string { return string(t) }

func (t MemRefType) String() string {
	s := "memref<" + t.body()
	for _, a := range []Attr{t.Layout, t.Space} {
		if a != nil {
			s += ", " + elided(a)
		}
	}
	return s + ">"
}

func (t FunctionType) String() string {
	s := "(" + join(t.Inputs(), ", ", Type.String) + ") -> "
	results := t.Results()
	if len(results) == 1 {
		if _, nested := results[0].(FunctionType); !nested {
			return s + results[0].String()
		}
	}
	return s + "(" + join(results, ", ", Type.String) + ")"
}

func (IntType) IsType()      {}
func (IndexType) IsType()    {}
func (FloatType) IsType()    {}
func (TensorType) IsType()   {}
func (VectorType) IsType()   {}
func (MemRefType) IsType()   {}
func (FunctionType) IsType() {}
func (OpaqueType) IsType()   {}
