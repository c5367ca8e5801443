package migraphx

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Formula gives one element of a result from one of each operand. Those that the op lacks are zero.
type Formula func(a, b, c ir.Scalar) ir.Scalar

// Elementwise is an op that applies one formula at each position. Its Def tells which.
type Elementwise struct {
	node
	rule *rule
}

// rule is what sets one elementwise op apart.
type rule struct {
	formula    func(Elementwise) Formula
	types      func(Elementwise) error
	broadcasts bool // whether an operand's sizes may be 1 where the result's are not
	isCast     bool // whether its types are joined by "to"
}

func (r rule) define(name string, operands int, doc, example string) *ir.OpDef {
	return define("migraphx."+name, operands, func(op node) Elementwise { return Elementwise{op, &r} }, doc, example)
}

// NewElementwise builds an op, such as AddOp, ReluOp or WhereOp, whose result has the element type of its last operand.
func NewElementwise(b *ir.Builder, def *ir.OpDef, first *ir.Value, rest ...*ir.Value) *ir.Value {
	operands := append([]*ir.Value{first}, rest...)
	return build(b, def, TypeOf(operands[len(rest)]).elem, nil, operands...)
}

// Formula returns what the op does to one element.
func (op Elementwise) Formula() Formula { return op.rule.formula(op) }

func (op Elementwise) infer() ([]int, error) {
	if err := op.rule.types(op); err != nil {
		return nil, err
	}
	shape := op.In(0).Shape()
	for i := 1; i < op.NumOperands(); i++ {
		other := op.In(i).Shape()
		if !op.rule.broadcasts && !slices.Equal(shape, other) {
			return nil, fmt.Errorf("operands must have one shape, but have %s and %s", list(shape), list(other))
		}
		if !slices.EqualFunc(shape, other, func(a, b int) bool { return a == b || a == 1 || b == 1 }) {
			return nil, fmt.Errorf("operands must have one rank, and sizes that are equal or 1, but have shapes %s and %s", list(shape), list(other))
		}
		for d := range shape {
			shape[d] = max(shape[d], other[d])
		}
	}
	return shape, nil
}

// Stretch returns operand with its dimensions of size 1 repeated, to the shape of the result.
func (op Elementwise) Stretch(operand *eval.Tensor) *eval.Tensor {
	shape := op.Out().Shape()
	if slices.Equal(operand.Shape, shape) {
		return operand
	}
	return restride(operand, shape, spread(operand.Shape, upTo(len(shape)), len(shape)), 0)
}

// Compute applies the formula.
func (op Elementwise) Compute(operands ...*eval.Tensor) *eval.Tensor {
	absent := func(int) ir.Scalar { return 0 }
	in := [...]func(int) ir.Scalar{absent, absent, absent}
	for i, operand := range operands {
		in[i] = op.Stretch(operand).At
	}
	formula := op.Formula()
	at := func(i int) ir.Scalar { return formula(in[0](i), in[1](i), in[2](i)) }
	if op.Result(0).HasOneUse() {
		return eval.Lazy(op.Out(), at)
	}
	return op.result(at) // or each fork in a chain would double the work
}

// Fold takes the reciprocal of a reciprocal of floats back to where it started.
func (op Elementwise) Fold() (*ir.Value, ir.Attr) {
	inner := op.Operand(0).Op()
	if op.Def() == RecipOp && inner != nil && inner.Def() == RecipOp && ir.IsFloat(op.Out().elem) && inner.Operand(0).Type() == op.Out() {
		return inner.Operand(0), nil
	}
	return nil, nil
}
