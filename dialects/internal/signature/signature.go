// Package signature checks an op's operands, results and attributes against a
// short description, for the back-end dialects whose ops have few rules besides.
package signature

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
)

// Kind is a class of types. It returns "" for a member, and otherwise says what it wanted.
type Kind func(ir.Type) (wanted string)

// Where returns the kind of the types of form T for which holds is true.
func Where[T ir.Type](name string, holds func(T) bool) Kind {
	return func(t ir.Type) string {
		if t, ok := t.(T); ok && holds(t) {
			return ""
		}
		return name
	}
}

// Is returns the kind that has just these types.
func Is(types ...ir.Type) Kind {
	return func(t ir.Type) string {
		if slices.Contains(types, t) {
			return ""
		}
		return alternatives(types)
	}
}

// Workgroup is the address space of the memory that a block's threads share.
const Workgroup = ir.OpaqueAttr("#gpu.address_space<workgroup>")

// The common kinds.
var (
	Index   = Is(ir.Index)
	Integer = Is(ir.Index, ir.I1, ir.I8, ir.I16, ir.I32, ir.I64)
	Vector  = Where("a 1-D vector", func(t ir.VectorType) bool { return t.Rank() == 1 && t.Len() > 0 })
	Global  = Where("a 1-D memref in global memory", func(t ir.MemRefType) bool { return isFlat(t) && t.Space == nil })
	Shared  = Where("a 1-D memref in workgroup memory", func(t ir.MemRefType) bool { return isFlat(t) && t.Space == Workgroup })
)

func isFlat(t ir.MemRefType) bool {
	return t.Rank() == 1 && t.Len() >= 0 && t.Layout == nil && ir.Bits(t.Elem()) > 0
}

// Repeat returns a list of n times the kind.
func Repeat(k Kind, n int) []Kind { return slices.Repeat([]Kind{k}, max(n, 0)) }

// Operands checks that op has one operand of each kind.
func Operands(op *ir.Op, kinds ...Kind) error { return check("operand", op.Operands(), kinds) }

// Results checks that op has one result of each kind.
func Results(op *ir.Op, kinds ...Kind) error { return check("result", op.Results(), kinds) }

func check(role string, values []*ir.Value, kinds []Kind) error {
	if len(values) != len(kinds) {
		return fmt.Errorf("needs %d %s(s) but has %d", len(kinds), role, len(values))
	}
	for i, v := range values {
		if wanted := kinds[i](v.Type()); wanted != "" {
			return fmt.Errorf("%s #%d must be %s, but is %v", role, i, wanted, v.Type())
		}
	}
	return nil
}

// Range checks that an attribute is a multiple of step from low to high.
func Range(op *ir.Op, name string, low, high, step int) error {
	n, ok := ir.AsInt(op.Attr(name))
	switch {
	case !ok:
		return fmt.Errorf("needs an integer attribute '%s'", name)
	case n < low || n > high:
		return fmt.Errorf("'%s' is %d but must lie from %d to %d", name, n, low, high)
	case n%step != 0:
		return fmt.Errorf("'%s' is %d but must be a multiple of %d", name, n, step)
	}
	return nil
}

// OneOf checks that an attribute is one of these integers.
func OneOf(op *ir.Op, name string, allowed ...int) error {
	if n, ok := ir.AsInt(op.Attr(name)); !ok || !slices.Contains(allowed, n) {
		return fmt.Errorf("needs an attribute '%s' of %s", name, alternatives(allowed))
	}
	return nil
}

// Absent checks that op has none of these attributes, which upstream knows and convir does not compile.
func Absent(op *ir.Op, names ...string) error {
	for _, name := range names {
		if op.Attr(name) != nil {
			return fmt.Errorf("attribute '%s' is not supported", name)
		}
	}
	return nil
}

// Segments checks that operandSegmentSizes is exactly sizes.
func Segments(op *ir.Op, sizes ...int) error {
	if have := op.IntsAttr(SegmentSizes); !slices.Equal(have, sizes) {
		return fmt.Errorf("'%s' is %v but must be %v", SegmentSizes, have, sizes)
	}
	return nil
}

// SegmentSizes names the attribute that divides an op's operands into groups.
const SegmentSizes = "operandSegmentSizes"

// Flag returns the attribute that is present just when on is true.
func Flag(on bool) ir.Attr {
	if on {
		return ir.UnitAttr{}
	}
	return nil
}

// Len returns the number of elements of a vector, and 1 for any other type.
func Len(t ir.Type) int {
	if v, ok := t.(ir.VectorType); ok {
		return v.Len()
	}
	return 1
}

// Bytes returns the room that a scalar or vector takes in memory.
func Bytes(t ir.Type) int { return Len(t) * ir.Bytes(ir.ElemOf(t)) }

func alternatives[T comparable](items []T) string {
	s := fmt.Sprint(items[0])
	for i, item := range items[1:] {
		separator := ", "
		if i == len(items)-2 {
			separator = " or "
		}
		s += separator + fmt.Sprint(item)
	}
	return s
}

// Accumulator returns the vector in which a matrix instruction sums products of elem.
func Accumulator(elem ir.Type, shape ...int) ir.Type {
	if ir.IsFloat(elem) {
		return ir.Vector(ir.F32, shape...)
	}
	return ir.Vector(ir.I32, shape...)
}
