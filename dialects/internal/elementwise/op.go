// Package elementwise is what the ops of arith and math share: each is a function
// of scalars, applied alike to every element of a vector or a tensor.
package elementwise

import (
	"fmt"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Kernel computes one element. Operands that the op does not have are ignored.
type Kernel func(x, y, z ir.Scalar) ir.Scalar

// MaxOperands is the number of arguments of a Kernel.
const MaxOperands = 3

// Computer is a view whose op applies a Kernel.
type Computer interface {
	ir.View
	Kernel() Kernel
}

// Kind is what tells one elementwise op from another.
type Kind struct {
	Name, Doc, Example string
	Operands           int
	IsCast             bool // written with two types
	Flags              Flags
	// Check holds the rules about element types and attributes.
	Check func(*ir.Op) error
	// Kernel returns the function for a valid op.
	Kernel func(*ir.Op) Kernel
	// Simplify may name the result without computing it. It is optional.
	Simplify func(*ir.Op) *ir.Value
}

// Op is the view of an elementwise op.
type Op struct {
	*ir.Op
	kind *Kind
}

// Define returns the definition of the ops of a kind.
func Define(kind Kind) *ir.OpDef { return DefineAs(kind, func(op Op) Op { return op }) }

// DefineAs is Define for ops whose view adds to Op. They may have more properties than their flags.
func DefineAs[V ir.View](kind Kind, view func(Op) V, properties ...string) *ir.OpDef {
	def := ir.OpDef{
		Name: kind.Name, Doc: kind.Doc, Example: kind.Example, Traits: ir.Pure,
		Operands: kind.Operands, Results: 1, Properties: append(properties, kind.Flags.properties()...),
		Flags: []string{exactProperty},
	}
	return ir.DefineFamily(def, func(op *ir.Op) V { return view(Op{op, &kind}) })
}

// In returns the element type of op's first operand.
func In(op *ir.Op) ir.Type { return ir.ElemOf(op.Operand(0).Type()) }

// Out returns the element type of op's result.
func Out(op *ir.Op) ir.Type { return ir.ElemOf(op.Result(0).Type()) }

// Kernel returns the function that the op applies.
func (op Op) Kernel() Kernel { return op.kind.Kernel(op.Op) }

// Verify checks that all operands have the result's shape, and the rules of the op's kind.
func (op Op) Verify() error {
	result := op.Result(0).Type()
	if ir.Bits(Out(op.Op)) == 0 || ir.WithElem(result, Out(op.Op)) != result {
		return fmt.Errorf("works on numbers, and vectors and tensors of them, but its result is %v", result)
	}
	if err := shapes.StaticType(result); err != nil {
		return err
	}
	if err := op.kind.Check(op.Op); err != nil {
		return err
	}
	for i := range op.NumOperands() {
		t := op.Operand(i).Type()
		picksWhole := i == 0 && t == ir.I1 && op.NumOperands() == MaxOperands
		if t != ir.WithElem(result, ir.ElemOf(t)) && !picksWhole {
			return fmt.Errorf("operand #%d is %v, which has not the shape of the result, %v", i, t, result)
		}
	}
	return op.kind.Flags.verify(op.Op)
}

// Eval applies the kernel to each element.
func (op Op) Eval(f *eval.Frame) error {
	var in [MaxOperands]eval.Value
	for i := range op.NumOperands() {
		in[i] = f.Get(op.Operand(i))
	}
	kernel := op.Kernel()
	shaped, ok := op.Result(0).Type().(ir.Shaped)
	if !ok {
		f.Set(op.Result(0), eval.Value{Scalar: kernel(in[0].Scalar, in[1].Scalar, in[2].Scalar)})
		return nil
	}
	f.Set(op.Result(0), eval.Value{Tensor: shapes.Remember(shaped, false, func(i int) ir.Scalar {
		return kernel(element(in[0], i), element(in[1], i), element(in[2], i))
	})})
	return nil
}

func element(v eval.Value, i int) ir.Scalar {
	if v.Tensor != nil {
		return v.Tensor.At(i)
	}
	return v.Scalar
}

// Fold applies the kind's identities, and computes an op whose operands are uniform constants.
func (op Op) Fold() (*ir.Value, ir.Attr) {
	if op.kind.Simplify != nil {
		if v := op.kind.Simplify(op.Op); v != nil {
			return v, nil
		}
	}
	var in [MaxOperands]ir.Scalar
	for i := range op.NumOperands() {
		s, ok := Splat(op.Operand(i))
		if !ok {
			return nil, nil
		}
		in[i] = s
	}
	return nil, SplatAttr(op.Result(0).Type(), op.Kernel()(in[0], in[1], in[2]))
}

// Splat returns the number that v is known to be, or to hold in every element.
func Splat(v *ir.Value) (ir.Scalar, bool) {
	switch a := ir.ConstantOf(v).(type) {
	case ir.ScalarAttr:
		return a.Value, true
	case ir.DenseAttr:
		if a.IsSplat() {
			return a.At(0), true
		}
	}
	return 0, false
}

// SplatAttr returns the constant of type t that is s, or holds s in every element.
func SplatAttr(t ir.Type, s ir.Scalar) ir.Attr {
	if shaped, ok := t.(ir.Shaped); ok {
		return ir.Dense(shaped, s)
	}
	return ir.ScalarAttr{Type: t, Value: ir.Fit(t, s)}
}
