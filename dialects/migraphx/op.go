package migraphx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Computation is the view of any op that makes one array from others.
type Computation interface {
	ir.View
	// Compute returns the result for these operands, lazily. They have the shapes of the op's own, but
	// may hold other things: a view or a contraction also carries magnitudes and error bounds, as floats.
	Compute(operands ...*eval.Tensor) *eval.Tensor

	// infer checks the operands and attributes, and returns the sizes that the result must have.
	infer() ([]int, error)
}

// Contraction is the view of a convolution or a dot: each element of its result is a sum of products.
type Contraction interface {
	Computation
	// Terms returns the greatest number of products in one sum.
	Terms() int
	// Accumulator returns the type that the sums are kept in: i32 for integers, else f32.
	Accumulator() ir.Type
}

// node is what the views of computations share.
type node struct{ *ir.Op }

// In returns the type of operand i.
func (op node) In(i int) Shaped { return TypeOf(op.Operand(i)) }

// Out returns the type of the result.
func (op node) Out() Shaped { return TypeOf(op.Result(0)) }

func (op node) computation() Computation {
	c, _ := ir.As[Computation](op.Op)
	return c
}

// Verify checks the types and attributes, and that the result has the sizes that follow from them.
func (op node) Verify() error {
	if err := validate("operand", op.Operands()); err != nil {
		return err
	}
	if err := validate("result", op.Results()); err != nil {
		return err
	}
	want, err := op.computation().infer()
	if err == nil && !slices.Equal(op.Out().Shape(), want) {
		return fmt.Errorf("result has shape %s, but the operands and attributes give %s", list(op.Out().Shape()), list(want))
	}
	return err
}

// Eval sets the result to its lazy value.
func (op node) Eval(f *eval.Frame) error {
	operands := make([]*eval.Tensor, op.NumOperands())
	for i := range operands {
		operands[i] = f.Get(op.Operand(i)).Tensor
	}
	f.Set(op.Result(0), eval.Value{Tensor: op.computation().Compute(operands...)})
	return nil
}

func validate(role string, values []*ir.Value) error {
	for i, v := range values {
		t, ok := v.Type().(Shaped)
		if _, early := v.Type().(ir.TensorType); early {
			return fmt.Errorf("%s #%d must be a !%s, but is %v; plain tensors are rocMLIR's form from before 2024", role, i, shapedName, v.Type())
		}
		if !ok {
			return fmt.Errorf("%s #%d must be a !%s, but is %v", role, i, shapedName, v.Type())
		}
		if err := t.Validate(); err != nil {
			return fmt.Errorf("%s #%d: %w", role, i, err)
		}
	}
	return nil
}

// define describes a computation whose view is made by view.
func define[V Computation](name string, operands int, view func(node) V, doc, example string, properties ...string) *ir.OpDef {
	def := ir.OpDef{Name: name, Doc: doc, Example: example, Traits: ir.Pure, Operands: operands, Results: 1, Properties: properties}
	return ir.DefineFamily(def, func(op *ir.Op) V { return view(node{op}) })
}

func withFlags(def *ir.OpDef, flags ...string) *ir.OpDef {
	def.Flags = flags
	return def
}

// build adds a computation with a row-major result. If its sizes cannot be inferred, the verifier will say why.
func build(b *ir.Builder, def *ir.OpDef, elem ir.Type, attrs ir.Attrs, operands ...*ir.Value) *ir.Value {
	result := b.Value(def, Standard(elem), attrs, operands...)
	c, ok := ir.As[Computation](result.Op())
	if ok && (def.Operands == ir.Variadic || def.Operands == len(operands)) && validate("operand", operands) == nil {
		if shape, err := c.infer(); err == nil {
			result.SetType(Standard(elem, shape...))
		}
	}
	return result
}

func intsAttr(op *ir.Op, name string) ([]int, error) {
	values, ok := ir.AsInts(op.Attr(name))
	if !ok {
		return nil, fmt.Errorf("needs the attribute '%s', a list of integers", name)
	}
	return values, nil
}

func intAttr(op *ir.Op, name string) (int, error) {
	n, ok := ir.AsInt(op.Attr(name))
	if !ok {
		return 0, fmt.Errorf("needs the attribute '%s', an integer", name)
	}
	return n, nil
}

// checkAxes requires distinct dimensions of an array of that rank.
func checkAxes(axes []int, rank int) error {
	for i, axis := range axes {
		if axis < 0 || axis >= rank {
			return fmt.Errorf("axis %d is not a dimension of an array of rank %d", axis, rank)
		}
		if slices.Contains(axes[:i], axis) {
			return fmt.Errorf("axis %d is named twice", axis)
		}
	}
	return nil
}

// sameElem requires one element type of the values.
func sameElem(what string, values ...*ir.Value) error {
	for _, v := range values[1:] {
		if a, b := TypeOf(values[0]).elem, TypeOf(v).elem; a != b {
			return fmt.Errorf("%s must have one element type, but have %v and %v", what, a, b)
		}
	}
	return nil
}

// keepsElem requires the result to have the element type of all operands.
func (op node) keepsElem() error {
	return sameElem("operands and result", append(op.Operands(), op.Result(0))...)
}

// elemAmong requires each value's element type to be one of those allowed.
func elemAmong(what string, allowed []ir.Type, values ...*ir.Value) error {
	for _, v := range values {
		if elem := TypeOf(v).elem; !slices.Contains(allowed, elem) {
			names := make([]string, len(allowed))
			for i, t := range allowed {
				names[i] = t.String()
			}
			return fmt.Errorf("%s must have elements of %s, not %v", what, strings.Join(names, ", "), elem)
		}
	}
	return nil
}

// keepsFloat requires operands and result of one float type.
func (op node) keepsFloat() error { return cmp.Or(floatElem("operand", op.Operand(0)), op.keepsElem()) }

func floatElem(what string, v *ir.Value) error {
	if elem := TypeOf(v).elem; !ir.IsFloat(elem) {
		return fmt.Errorf("%s must have float elements, not %v", what, elem)
	}
	return nil
}
