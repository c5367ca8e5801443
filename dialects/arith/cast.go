package arith

import (
	"cmp"
	"fmt"
	"math"

	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
)

// The ops that change the element type.
var (
	ExtFOp   = cast("extf", "Widens a float.", ir.F16, ir.F32, elementwise.FastMath, widens(elementwise.Floats), refloat)
	TruncFOp = cast("truncf", "Rounds a float to a narrower type.", ir.F32, ir.F16, elementwise.FastMath|elementwise.Rounding, narrows(elementwise.Floats), refloat)
	ExtSIOp  = cast("extsi", "Widens a signed integer.", ir.I8, ir.I32, 0, widens(elementwise.Integers), resizeSigned)
	ExtUIOp  = cast("extui", "Widens an unsigned integer.", ir.I8, ir.I32, 0, widens(elementwise.Integers), resizeUnsigned)
	TruncIOp = cast("trunci", "Keeps the low bits of an integer.", ir.I32, ir.I8, elementwise.Overflow, narrows(elementwise.Integers), resizeSigned)

	SIToFPOp = cast("sitofp", "Rounds a signed integer to a float.", ir.I32, ir.F32, 0, between(elementwise.Integers, elementwise.Floats), signedToFloat)
	UIToFPOp = cast("uitofp", "Rounds an unsigned integer to a float.", ir.I32, ir.F32, 0, between(elementwise.Integers, elementwise.Floats), unsignedToFloat)
	FPToSIOp = cast("fptosi", "Rounds a float toward zero, to a signed integer that must hold it.", ir.F32, ir.I32, 0,
		between(elementwise.Floats, elementwise.Integers), floatToSigned)
	FPToUIOp = cast("fptoui", "Rounds a float toward zero, to an unsigned integer that must hold it.", ir.F32, ir.I32, 0,
		between(elementwise.Floats, elementwise.Integers), floatToUnsigned)

	BitcastOp     = cast("bitcast", "Reads the same bits as another type of that width.", ir.F32, ir.I32, 0, checkBitcast, reinterpret)
	IndexCastOp   = cast("index_cast", "Converts between an index and a signed integer.", ir.I32, ir.Index, 0, checkIndexCast, resizeSigned)
	IndexCastUIOp = cast("index_castui", "Converts between an index and an unsigned integer.", ir.I32, ir.Index, 0, checkIndexCast, resizeUnsigned)
)

// Cast adds the cast def of x to elements of type elem.
func Cast(b *ir.Builder, def *ir.OpDef, x *ir.Value, elem ir.Type) *ir.Value {
	return b.Value(def, ir.WithElem(x.Type(), elem), nil, x)
}

// Convert adds the casts that take x from elements of type from to elements of type to.
//
// The two types may be signed or unsigned, although x and the result are signless; i1 counts as
// unsigned. As in C, integers wrap, and a float that becomes an integer is cut toward zero and must fit.
func Convert(b *ir.Builder, x *ir.Value, from, to ir.Type) *ir.Value {
	source, target := Signless(from), Signless(to)
	bySign := func(t ir.Type, signed, unsigned *ir.OpDef) *ir.Value {
		if it, ok := t.(ir.IntType); ok && (it.Sign == ir.Unsigned || it == ir.I1) {
			return Cast(b, unsigned, x, target)
		}
		return Cast(b, signed, x, target)
	}
	fromFloat, toFloat, growth := ir.IsFloat(from), ir.IsFloat(to), ir.Bits(to)-ir.Bits(from)
	switch {
	case source == target:
		return x
	case fromFloat && toFloat && growth == 0:
		return Cast(b, TruncFOp, Cast(b, ExtFOp, x, ir.F32), to)
	case fromFloat && toFloat && growth > 0:
		return Cast(b, ExtFOp, x, to)
	case fromFloat && toFloat:
		return Cast(b, TruncFOp, x, to)
	case fromFloat && to == ir.Index, toFloat && from == ir.Index:
		return Convert(b, Convert(b, x, from, ir.I64), ir.I64, to)
	case fromFloat:
		return bySign(to, FPToSIOp, FPToUIOp)
	case toFloat:
		return bySign(from, SIToFPOp, UIToFPOp)
	case from == ir.Index || to == ir.Index:
		return bySign(from, IndexCastOp, IndexCastUIOp)
	case growth > 0:
		return bySign(from, ExtSIOp, ExtUIOp)
	}
	return Cast(b, TruncIOp, x, target)
}

func cast(name, doc string, from, to ir.Type, flags elementwise.Flags,
	check func(*ir.Op) error, kernel func(from, to ir.Type) elementwise.Kernel,
) *ir.OpDef {
	return elementwise.Define(elementwise.Kind{
		Name: "arith." + name, Doc: doc, Example: fmt.Sprintf("%%r = arith.%s %%x : %v to %v", name, from, to),
		Operands: 1, IsCast: true, Flags: flags, Check: check,
		Kernel: func(op *ir.Op) elementwise.Kernel { return kernel(elementwise.In(op), elementwise.Out(op)) },
		Simplify: func(op *ir.Op) *ir.Value {
			if source := op.Operand(0).Op(); source != nil && undoes(op, source) {
				return onlyIf(source.Operand(0).Type() == op.Result(0).Type(), source.Operand(0))
			}
			return onlyIf(op.Operand(0).Type() == op.Result(0).Type(), op.Operand(0))
		},
	})
}

// undoes reports whether op, if it leads back to the type that source began with, also restores the value.
func undoes(op, source *ir.Op) bool {
	switch op.Name() {
	case "arith.trunci":
		return source.Name() == "arith.extsi" || source.Name() == "arith.extui"
	case "arith.truncf":
		return source.Name() == "arith.extf" && elementwise.Out(source) == ir.F32
	}
	return op.Name() == "arith.bitcast" && source.Def() == op.Def()
}

func between(from, to elementwise.Class) func(*ir.Op) error {
	return func(op *ir.Op) error {
		return cmp.Or(from.Check("operand", op.Operand(0).Type()), to.Check("result", op.Result(0).Type()))
	}
}

func widens(class elementwise.Class) func(*ir.Op) error  { return resizes(class, 1, "wider") }
func narrows(class elementwise.Class) func(*ir.Op) error { return resizes(class, -1, "narrower") }

func resizes(class elementwise.Class, direction int, word string) func(*ir.Op) error {
	return func(op *ir.Op) error {
		from, to := elementwise.In(op), elementwise.Out(op)
		if err := between(class, class)(op); err != nil || cmp.Compare(ir.Bits(to), ir.Bits(from)) == direction {
			return err
		}
		return fmt.Errorf("needs a result %s than its operand, but goes from %v to %v", word, from, to)
	}
}

func checkBitcast(op *ir.Op) error {
	from, to := elementwise.In(op), elementwise.Out(op)
	if ir.Bits(from) != ir.Bits(to) {
		return fmt.Errorf("needs types of one width, but goes from %v to %v", from, to)
	}
	numbers := elementwise.Class{Name: "floats or signless integers", Has: func(t ir.Type) bool {
		return ir.IsFloat(t) || elementwise.Integers.Has(t)
	}}
	return between(numbers, numbers)(op)
}

func checkIndexCast(op *ir.Op) error {
	if from, to := elementwise.In(op), elementwise.Out(op); (from == ir.Index) == (to == ir.Index) {
		return fmt.Errorf("needs an index on one side, but goes from %v to %v", from, to)
	}
	return between(elementwise.Counts, elementwise.Counts)(op)
}

func refloat(_, to ir.Type) elementwise.Kernel {
	round := elementwise.Rounder(to)
	return func(x, _, _ ir.Scalar) ir.Scalar { return round(x.Float()) }
}

func reinterpret(from, to ir.Type) elementwise.Kernel {
	return func(x, _, _ ir.Scalar) ir.Scalar { return ir.Decode(to, ir.Encode(from, x)) }
}

func resizeSigned(from, to ir.Type) elementwise.Kernel {
	in, out := elementwise.WidthOf(from), elementwise.WidthOf(to)
	return func(x, _, _ ir.Scalar) ir.Scalar { return out.Wrap(ir.IntScalar(in.Signed(x))) }
}

func resizeUnsigned(from, to ir.Type) elementwise.Kernel {
	in, out := elementwise.WidthOf(from), elementwise.WidthOf(to)
	return func(x, _, _ ir.Scalar) ir.Scalar { return out.Wrap(ir.Scalar(in.Unsigned(x))) }
}

func signedToFloat(from, to ir.Type) elementwise.Kernel {
	in, round := elementwise.WidthOf(from), elementwise.Rounder(to)
	return func(x, _, _ ir.Scalar) ir.Scalar {
		n := in.Signed(x)
		return round(math.Copysign(forRounding(uint64(max(n, -n)), to), float64(n)))
	}
}

func unsignedToFloat(from, to ir.Type) elementwise.Kernel {
	in, round := elementwise.WidthOf(from), elementwise.Rounder(to)
	return func(x, _, _ ir.Scalar) ir.Scalar { return round(forRounding(in.Unsigned(x), to)) }
}

// forRounding returns a float64 that rounds to t as n does. The bits that
// a float64 has no room for are kept as one, so that they still break a tie.
func forRounding(n uint64, t ir.Type) float64 {
	const spare = 1<<11 - 1
	if t != ir.F64 && n >= 1<<53 && n&spare != 0 {
		n = n&^spare | (spare + 1)
	}
	return float64(n)
}

func floatToSigned(_, to ir.Type) elementwise.Kernel {
	out := elementwise.WidthOf(to)
	largest := int64(math.MaxInt64) >> (64 - out)
	limit := math.Ldexp(1, int(out)-1)
	return func(s, _, _ ir.Scalar) ir.Scalar {
		switch x := s.Float(); {
		case math.IsNaN(x):
			return 0
		case x >= limit:
			return ir.IntScalar(largest)
		default:
			return out.Wrap(ir.IntScalar(int64(max(x, -limit))))
		}
	}
}

func floatToUnsigned(_, to ir.Type) elementwise.Kernel {
	out := elementwise.WidthOf(to)
	limit := math.Ldexp(1, int(out))
	return func(s, _, _ ir.Scalar) ir.Scalar {
		switch x := s.Float(); {
		case x >= limit:
			return out.Wrap(math.MaxUint64)
		case x > 0:
			return out.Wrap(ir.Scalar(x))
		}
		return 0
	}
}
