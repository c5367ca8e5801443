package migraphx

import (
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// The ops that join this dialect to others.
var (
	AsLogicalShapeOp = ir.Define[Bridge](ir.OpDef{
		Name: "migraphx.mlir.as.logical.shape", Traits: ir.Pure, Operands: 1, Results: 1,
		Doc:     "Reads an array through its strides, as a tensor of its logical shape.",
		Example: "%t = migraphx.mlir.as.logical.shape %a : <2x3xf32, 1x2> to tensor<2x3xf32>",
	})
	AsUnderlyingShapeOp = ir.Define[Bridge](ir.OpDef{
		Name: "migraphx.mlir.as.underlying.shape", Traits: ir.Pure, Operands: 1, Results: 1,
		Doc:     "Writes a tensor through the strides of an array of that logical shape.",
		Example: "%a = migraphx.mlir.as.underlying.shape %t : tensor<2x3xf32> to <2x3xf32, 1x2>",
	})
	YieldOp = ir.Define[Yield](ir.OpDef{
		Name: "migraphx.yield", Traits: ir.Pure | ir.Terminator, Operands: ir.Variadic,
		Doc:     "Ends a region, with at most one array. No op of this dialect has a region.",
		Example: "migraphx.yield %a : <4xf32, 1>",
	})
)

// Bridge turns an array into a tensor, or back.
type Bridge struct{ *ir.Op }

// Verify checks that the tensor is the array's logical form.
func (op Bridge) Verify() error {
	role, array, tensor := "operand", op.Operand(0), op.Result(0)
	if op.Def() == AsUnderlyingShapeOp {
		role, array, tensor = "result", tensor, array
	}
	if err := validate(role, []*ir.Value{array}); err != nil {
		return err
	}
	if want := TypeOf(array).Logical(); tensor.Type() != want {
		return fmt.Errorf("tensor must be %v, but is %v", want, tensor.Type())
	}
	return nil
}

// Eval keeps the bits of each element.
func (op Bridge) Eval(f *eval.Frame) error {
	x, t := f.Get(op.Operand(0)).Tensor, op.Result(0).Type().(ir.Shaped)
	f.Set(op.Result(0), eval.Value{Tensor: eval.Lazy(t, func(i int) ir.Scalar { return ir.Fit(t.Elem(), x.At(i)) })})
	return nil
}

// Yield ends a region.
type Yield struct{ *ir.Op }

// Verify allows one array at most.
func (op Yield) Verify() error {
	if op.NumOperands() > 1 {
		return fmt.Errorf("takes at most one operand, but has %d", op.NumOperands())
	}
	return validate("operand", op.Operands())
}
