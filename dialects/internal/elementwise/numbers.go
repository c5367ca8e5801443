package elementwise

import (
	"fmt"
	"strings"

	"github.com/convir/convir/ir"
)

// Class is a set of element types.
type Class struct {
	Name string
	Has  func(ir.Type) bool
}

// The classes of element types. As upstream has it, signs belong to ops and not to types.
var (
	Floats   = Class{"floats", ir.IsFloat}
	Integers = Class{"signless integers", isSignless}
	Counts   = Class{"signless integers or indices", func(t ir.Type) bool { return t == ir.Index || isSignless(t) }}
)

func isSignless(t ir.Type) bool {
	it, ok := t.(ir.IntType)
	return ok && it.Sign == ir.Signless
}

// Check reports an element type that is not of the class.
func (c Class) Check(what string, t ir.Type) error {
	if !c.Has(ir.ElemOf(t)) {
		return fmt.Errorf("needs %s as its %s but has %v", c.Name, what, t)
	}
	return nil
}

// Uniform is the rule that operands and result have one type, of the class.
func (c Class) Uniform(op *ir.Op) error {
	if err := c.Check("operands", op.Operand(0).Type()); err != nil {
		return err
	}
	return SameTypes(op.Result(0).Type(), op.Operands()...)
}

// SameTypes reports a value whose type is not t.
func SameTypes(t ir.Type, values ...*ir.Value) error {
	for _, v := range values {
		if v.Type() != t {
			return fmt.Errorf("needs the same type throughout but has %v and %v", v.Type(), t)
		}
	}
	return nil
}

// Rounder returns the function that rounds to the float type t.
func Rounder(t ir.Type) func(float64) ir.Scalar {
	switch t := t.(ir.FloatType); t {
	case ir.F32:
		return func(x float64) ir.Scalar { return ir.FloatScalar(float64(float32(x))) }
	default:
		return func(x float64) ir.Scalar { return ir.FloatScalar(t.Round(x)) }
	}
}

// Width is the number of bits of a signless integer or an index. It moves between Scalars and Go's integers.
type Width uint

// WidthOf returns the width of t.
func WidthOf(t ir.Type) Width { return Width(ir.Bits(t)) }

// Signed reads s in two's complement.
func (w Width) Signed(s ir.Scalar) int64 { return s.Int() << (64 - w) >> (64 - w) }

// Unsigned reads s as a natural number.
func (w Width) Unsigned(s ir.Scalar) uint64 { return uint64(s) << (64 - w) >> (64 - w) }

// Wrap keeps the low bits of s.
func (w Width) Wrap(s ir.Scalar) ir.Scalar {
	if w == 1 {
		return s & 1
	}
	return ir.IntScalar(w.Signed(s))
}

func uniform(name, doc string, operands int, class Class, example ir.Type) Kind {
	names := strings.Join([]string{"%x", "%y", "%z"}[:operands], ", ")
	return Kind{
		Name: name, Doc: doc, Example: fmt.Sprintf("%%r = %s %s : %v", name, names, example),
		Operands: operands, Check: class.Uniform,
	}
}

// Float returns the kind of op that takes floats of one type, and rounds what kernel computes from them.
func Float(name, doc string, operands int, kernel func(*ir.Op) Kernel) Kind {
	kind := uniform(name, doc, operands, Floats, ir.F32)
	kind.Flags, kind.Kernel = FastMath, kernel
	return kind
}

// UnaryFloat defines the op that rounds f(x).
func UnaryFloat(name, doc string, f func(x float64) float64) *ir.OpDef {
	return Define(Float(name, doc, 1, func(op *ir.Op) Kernel {
		round := Rounder(Out(op))
		return func(x, _, _ ir.Scalar) ir.Scalar { return round(f(x.Float())) }
	}))
}

// BinaryFloat defines the op that rounds f(x, y).
func BinaryFloat(name, doc string, f func(x, y float64) float64) *ir.OpDef {
	return Define(Float(name, doc, 2, func(op *ir.Op) Kernel {
		round := Rounder(Out(op))
		return func(x, y, _ ir.Scalar) ir.Scalar { return round(f(x.Float(), y.Float())) }
	}))
}

// Signed returns the kind of op that wraps f of its operands, read in two's complement.
func Signed(name, doc string, operands int, f func(x, y int64) int64) Kind {
	kind := uniform(name, doc, operands, Counts, ir.I32)
	kind.Kernel = func(op *ir.Op) Kernel {
		w := WidthOf(Out(op))
		return func(x, y, _ ir.Scalar) ir.Scalar { return w.Wrap(ir.IntScalar(f(w.Signed(x), w.Signed(y)))) }
	}
	return kind
}

// Unsigned returns the kind of op that wraps f of its two operands, read as natural numbers.
func Unsigned(name, doc string, f func(x, y uint64) uint64) Kind {
	kind := uniform(name, doc, 2, Counts, ir.I32)
	kind.Kernel = func(op *ir.Op) Kernel {
		w := WidthOf(Out(op))
		return func(x, y, _ ir.Scalar) ir.Scalar { return w.Wrap(ir.Scalar(f(w.Unsigned(x), w.Unsigned(y)))) }
	}
	return kind
}
