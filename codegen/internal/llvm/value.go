package llvm

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// scalar is a scalar type of LLVM.
type scalar struct {
	name string
	bits int
}

var (
	i1, i8, i16, i32, i64 = integer(1), integer(8), integer(16), integer(32), integer(64)

	half   = scalar{"half", 16}
	bfloat = scalar{"bfloat", 16}
	f32    = scalar{"float", 32}
	f64    = scalar{"double", 64}

	void = typ{scalar{name: "void"}, 1}
)

func integer(bits int) scalar { return scalar{"i" + strconv.Itoa(bits), bits} }

// The address spaces, which AMDGPU and NVPTX number alike.
const (
	genericSpace = 0
	globalSpace  = 1
	sharedSpace  = 3
)

func pointer(space int) typ {
	if space == genericSpace {
		return scalar{"ptr", 64}.one()
	}
	return scalar{fmt.Sprintf("ptr addrspace(%d)", space), 64}.one()
}

// typ is a vector type of LLVM, or with one lane a scalar type.
type typ struct {
	elem  scalar
	lanes int
}

func (s scalar) times(lanes int) typ { return typ{s, lanes} }
func (s scalar) one() typ            { return typ{s, 1} }

func (t typ) with(elem scalar) typ { return typ{elem, t.lanes} }
func (t typ) bits() int            { return t.elem.bits * t.lanes }

// ints returns the integer type of the same layout.
func (t typ) ints() typ { return t.with(integer(t.elem.bits)) }

func (t typ) String() string {
	if t.lanes == 1 {
		return t.elem.name
	}
	return "<" + strconv.Itoa(t.lanes) + " x " + t.elem.name + ">"
}

// suffix spells the type as the name of an overloaded intrinsic does.
func (t typ) suffix() string {
	name := t.elem.name
	switch t.elem {
	case half, f32, f64:
		name = "f" + strconv.Itoa(t.elem.bits)
	case bfloat:
		name = "bf16"
	}
	if t.lanes == 1 {
		return name
	}
	return "v" + strconv.Itoa(t.lanes) + name
}

// value is an operand: a register, a symbol or a constant. It prints with its type.
type value struct {
	typ typ
	ref string
}

func (v value) String() string { return v.typ.String() + " " + v.ref }

func (t typ) poison() value { return value{t, "poison"} }

// int returns the integer constant with n in every lane.
func (t typ) int(n int64) value {
	if unused := 64 - t.elem.bits; t.elem != i1 {
		return t.splat(strconv.FormatInt(n<<unused>>unused, 10))
	}
	return t.splat(strconv.FormatBool(n != 0))
}

// float returns the constant of floats or doubles with x in every lane.
func (t typ) float(x float64) value {
	if t.elem == f32 {
		x = float64(float32(x))
	}
	switch {
	case math.IsNaN(x):
		return t.splat("0x7FF8000000000000")
	case math.IsInf(x, 0):
		return t.splat(fmt.Sprintf("0x%X", math.Float64bits(x)))
	}
	text := strconv.FormatFloat(x, 'e', -1, 64)
	if !strings.Contains(text, ".") {
		text = strings.Replace(text, "e", ".0e", 1)
	}
	return t.splat(text)
}

func (t typ) splat(element string) value {
	if t.lanes == 1 {
		return value{t, element}
	}
	return value{t, "splat (" + t.elem.name + " " + element + ")"}
}

// constantVector returns the vector of these constant scalars.
func constantVector(elements []value) value {
	t := elements[0].typ.elem.times(len(elements))
	for _, e := range elements {
		if e != elements[0] {
			return value{t, "<" + list(elements) + ">"}
		}
	}
	return t.splat(elements[0].ref)
}

func int32s(n int) value { return i32.one().int(int64(n)) }

func list[T fmt.Stringer](items []T) string { return strings.Join(each(items, T.String), ", ") }

func each[From, To any](items []From, f func(From) To) []To {
	mapped := make([]To, len(items))
	for i, item := range items {
		mapped[i] = f(item)
	}
	return mapped
}

func typeOf(v value) typ { return v.typ }
