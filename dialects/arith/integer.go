package arith

import (
	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
)

// The ops on two integers or indices.
var (
	AddIOp = signed("addi", "Adds integers, wrapping around.", elementwise.Overflow,
		func(x, y int64) int64 { return x + y }, neutral(0), commuted(neutral(0)))
	SubIOp = signed("subi", "Subtracts integers, wrapping around.", elementwise.Overflow,
		func(x, y int64) int64 { return x - y }, neutral(0))
	MulIOp = signed("muli", "Multiplies integers, wrapping around.", elementwise.Overflow,
		func(x, y int64) int64 { return x * y }, neutral(1), commuted(neutral(1)), absorbing(0), commuted(absorbing(0)))

	DivSIOp = signed("divsi", "Divides signed integers, rounding toward zero.", elementwise.Exact,
		total(func(x, y int64) int64 { return x / y }), neutral(1))
	DivUIOp = unsigned("divui", "Divides unsigned integers, rounding down.", elementwise.Exact,
		total(func(x, y uint64) uint64 { return x / y }), neutral(1))
	FloorDivSIOp = signed("floordivsi", "Divides signed integers, rounding down.", 0, total(floorDiv), neutral(1))
	CeilDivSIOp  = signed("ceildivsi", "Divides signed integers, rounding up.", 0, total(ceilDiv[int64]), neutral(1))
	CeilDivUIOp  = unsigned("ceildivui", "Divides unsigned integers, rounding up.", 0, total(ceilDiv[uint64]), neutral(1))
	RemSIOp      = signed("remsi", "Gives the remainder of signed division, which has the dividend's sign.", 0,
		total(func(x, y int64) int64 { return x % y }))
	RemUIOp = unsigned("remui", "Gives the remainder of unsigned division.", 0,
		total(func(x, y uint64) uint64 { return x % y }))

	MinSIOp = signed("minsi", "Gives the lesser of two signed integers.", 0, func(x, y int64) int64 { return min(x, y) }, idempotent)
	MaxSIOp = signed("maxsi", "Gives the greater of two signed integers.", 0, func(x, y int64) int64 { return max(x, y) }, idempotent)
	MinUIOp = unsigned("minui", "Gives the lesser of two unsigned integers.", 0, func(x, y uint64) uint64 { return min(x, y) }, idempotent)
	MaxUIOp = unsigned("maxui", "Gives the greater of two unsigned integers.", 0, func(x, y uint64) uint64 { return max(x, y) }, idempotent)

	AndIOp = unsigned("andi", "Keeps the bits that are set in both integers.", 0, func(x, y uint64) uint64 { return x & y },
		idempotent, neutral(-1), commuted(neutral(-1)), absorbing(0), commuted(absorbing(0)))
	OrIOp = unsigned("ori", "Keeps the bits that are set in either integer.", 0, func(x, y uint64) uint64 { return x | y },
		idempotent, neutral(0), commuted(neutral(0)), absorbing(-1), commuted(absorbing(-1)))
	XOrIOp = unsigned("xori", "Keeps the bits that are set in just one of two integers.", 0,
		func(x, y uint64) uint64 { return x ^ y }, neutral(0), commuted(neutral(0)))

	ShLIOp  = unsigned("shli", "Shifts left.", elementwise.Overflow, func(x, y uint64) uint64 { return x << y }, neutral(0))
	ShRSIOp = signed("shrsi", "Shifts right, repeating the sign bit.", elementwise.Exact,
		func(x, y int64) int64 { return x >> uint64(y) }, neutral(0))
	ShRUIOp = unsigned("shrui", "Shifts right, filling with zeros.", elementwise.Exact,
		func(x, y uint64) uint64 { return x >> y }, neutral(0))
)

func signed(name, doc string, flags elementwise.Flags, f func(x, y int64) int64, laws ...law) *ir.OpDef {
	return defineInteger(elementwise.Signed("arith."+name, doc, 2, f), flags, laws)
}

func unsigned(name, doc string, flags elementwise.Flags, f func(x, y uint64) uint64, laws ...law) *ir.OpDef {
	return defineInteger(elementwise.Unsigned("arith."+name, doc, f), flags, laws)
}

func defineInteger(kind elementwise.Kind, flags elementwise.Flags, laws []law) *ir.OpDef {
	kind.Flags = flags
	kind.Simplify = func(op *ir.Op) *ir.Value {
		for _, law := range laws {
			if v := law(op.Operand(0), op.Operand(1)); v != nil {
				return v
			}
		}
		return nil
	}
	return elementwise.Define(kind)
}

// total makes a division give 0 for a divisor of 0.
func total[T int64 | uint64](divide func(x, y T) T) func(x, y T) T {
	return func(x, y T) T {
		if y == 0 {
			return 0
		}
		return divide(x, y)
	}
}

func floorDiv(x, y int64) int64 {
	if x%y != 0 && (x < 0) != (y < 0) {
		return x/y - 1
	}
	return x / y
}

func ceilDiv[T int64 | uint64](x, y T) T {
	if x%y != 0 && (x < 0) == (y < 0) {
		return x/y + 1
	}
	return x / y
}

// A law names the result of an op on x and y, or returns nil.
type law func(x, y *ir.Value) *ir.Value

func idempotent(x, y *ir.Value) *ir.Value { return onlyIf(x == y, x) }

func neutral(n int64) law   { return func(x, y *ir.Value) *ir.Value { return onlyIf(equals(y, n), x) } }
func absorbing(n int64) law { return func(_, y *ir.Value) *ir.Value { return onlyIf(equals(y, n), y) } }
func commuted(l law) law    { return func(x, y *ir.Value) *ir.Value { return l(y, x) } }

func equals(v *ir.Value, n int64) bool {
	s, ok := SplatOf(v)
	return ok && s == ir.Fit(ir.ElemOf(v.Type()), ir.IntScalar(n))
}

func onlyIf(holds bool, v *ir.Value) *ir.Value {
	if holds {
		return v
	}
	return nil
}
