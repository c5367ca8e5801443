package arith

import (
	"fmt"

	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Constant is a number, or a vector or tensor of them, known at compile time.
type Constant struct{ *ir.Op }

// ConstantOp defines arith.constant.
var ConstantOp = ir.Define[Constant](ir.OpDef{
	Name:       "arith.constant",
	Doc:        "Gives a number, or a vector or tensor of numbers.",
	Example:    "%r = arith.constant dense<[1.0, 2.5]> : tensor<2xf32>",
	Traits:     ir.Pure | ir.Constant,
	Results:    1,
	Properties: []string{"value"},
})

// Const adds the constant value, which is an [ir.ScalarAttr] or an [ir.DenseAttr].
func Const(b *ir.Builder, value ir.Attr) *ir.Value {
	return b.Value(ConstantOp, typeOf(value), ir.Attrs{"value": value})
}

// Splat adds the constant of type t that is s, or that holds s in every element.
func Splat(b *ir.Builder, t ir.Type, s ir.Scalar) *ir.Value {
	return Const(b, elementwise.SplatAttr(t, s))
}

// Int adds the constant n of type t, which is any type of number or a vector or tensor of one.
func Int(b *ir.Builder, t ir.Type, n int) *ir.Value {
	if ir.IsFloat(ir.ElemOf(t)) {
		return Float(b, t, float64(n))
	}
	return Splat(b, t, ir.IntScalar(int64(n)))
}

// Float adds the constant x of type t, which is a float type or a vector or tensor of one.
func Float(b *ir.Builder, t ir.Type, x float64) *ir.Value { return Splat(b, t, ir.FloatScalar(x)) }

// Index adds the constant n : index.
func Index(b *ir.Builder, n int) *ir.Value { return Int(b, ir.Index, n) }

// Zero adds the zero of type t.
func Zero(b *ir.Builder, t ir.Type) *ir.Value { return Int(b, t, 0) }

// SplatOf returns the number that v is known to be, or to hold in every element.
func SplatOf(v *ir.Value) (ir.Scalar, bool) { return elementwise.Splat(v) }

// IntOf returns the integer or index that v is known to be.
func IntOf(v *ir.Value) (int, bool) { return ir.AsInt(ir.ConstantOf(v)) }

// Value returns the constant.
func (op Constant) Value() ir.Attr { return op.Attr("value") }

func typeOf(value ir.Attr) ir.Type {
	switch value := value.(type) {
	case ir.ScalarAttr:
		return value.Type
	case ir.DenseAttr:
		return value.Type
	}
	return nil
}

// Verify checks that the value has the result's type.
func (op Constant) Verify() error { return checkConstant(op.Value(), op.Result(0).Type()) }

func checkConstant(value ir.Attr, t ir.Type) error {
	switch have := typeOf(value); {
	case have == nil:
		return fmt.Errorf("needs a number or dense elements as its value but has %v", value)
	case have != t:
		return fmt.Errorf("has a value of type %v but a result of type %v", have, t)
	case ir.WithElem(t, Signless(ir.ElemOf(t))) != t:
		return fmt.Errorf("needs a signless number, vector or tensor but has %v", t)
	}
	return nil
}

// Eval gives the value.
func (op Constant) Eval(f *eval.Frame) error {
	switch value := op.Value().(type) {
	case ir.ScalarAttr:
		f.Set(op.Result(0), eval.Value{Scalar: value.Value})
	case ir.DenseAttr:
		at := value.At
		if value.IsSplat() {
			s := at(0)
			at = func(int) ir.Scalar { return s }
		}
		f.Set(op.Result(0), eval.Value{Tensor: eval.Lazy(value.Type, at)})
	}
	return nil
}

type constantSyntax struct {
	Attrs asm.Dict `parser:"@@?"`
	Value asm.Attr `parser:"@@"`
}

var constantGrammar = asm.NewGrammar[constantSyntax]()

func (s *constantSyntax) Resolve(r *asm.Resolver) {
	value := r.Attr(s.Value)
	if typeOf(value) == nil {
		r.Failf("%v", checkConstant(value, nil))
	}
	r.Attrs(s.Attrs)
	r.Set("value", value)
	r.Results(typeOf(value))
}

// Grammar implements asm.Custom.
func (Constant) Grammar() *asm.Grammar { return constantGrammar }

// Print implements asm.Custom.
func (op Constant) Print(p *asm.Printer) {
	p.Attrs("value")
	p.Printf(" %v", op.Value())
}

// NameOf implements asm.Namer.
func (op Constant) NameOf(v *ir.Value) string {
	switch n, isInt := IntOf(v); {
	case !isInt:
		return "cst"
	case v.Type() == ir.I1:
		return op.Value().String()
	case v.Type() == ir.Index:
		return fmt.Sprintf("c%d", n)
	default:
		return fmt.Sprintf("c%d_%v", n, v.Type())
	}
}
