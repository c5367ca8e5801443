// Package arith is MLIR's dialect of arithmetic on scalars, vectors and tensors.
//
// Most ops need no constructor of their own:
//
//	sum := arith.Apply(b, arith.AddFOp, x, y)
//
// Where upstream leaves a result undefined, the interpreter is still total: a
// quotient or remainder by zero is 0, and a float out of an integer's range saturates.
package arith

import (
	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops of arith.
var Dialect = &ir.Dialect{
	Name: "arith",
	Doc:  "Integer and floating-point arithmetic, on scalars and on each element of vectors and tensors.",
	Ops: []*ir.OpDef{
		ConstantOp,
		AddIOp, SubIOp, MulIOp, DivSIOp, DivUIOp, FloorDivSIOp, CeilDivSIOp, CeilDivUIOp, RemSIOp, RemUIOp,
		MinSIOp, MinUIOp, MaxSIOp, MaxUIOp, AndIOp, OrIOp, XOrIOp, ShLIOp, ShRSIOp, ShRUIOp,
		AddFOp, SubFOp, MulFOp, DivFOp, RemFOp, NegFOp, MinimumFOp, MaximumFOp, MinNumFOp, MaxNumFOp,
		CmpIOp, CmpFOp, SelectOp,
		ExtFOp, TruncFOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, UIToFPOp, FPToSIOp, FPToUIOp,
		BitcastOp, IndexCastOp, IndexCastUIOp,
	},
	Constant: func(b *ir.Builder, value ir.Attr, t ir.Type) *ir.Value {
		if checkConstant(value, t) != nil {
			return nil
		}
		return Const(b, value)
	},
}

// Apply adds an op, of this dialect or another, whose result has the type of its first operand.
func Apply(b *ir.Builder, def *ir.OpDef, operands ...*ir.Value) *ir.Value {
	return b.Value(def, operands[0].Type(), nil, operands...)
}

// Add adds floats or integers, whichever x and y hold. The sum of booleans is their disjunction.
func Add(b *ir.Builder, x, y *ir.Value) *ir.Value {
	return Apply(b, byType(x, AddFOp, AddIOp, OrIOp), x, y)
}

// Mul multiplies floats or integers, whichever x and y hold. The product of booleans is their conjunction.
func Mul(b *ir.Builder, x, y *ir.Value) *ir.Value {
	return Apply(b, byType(x, MulFOp, MulIOp, AndIOp), x, y)
}

func byType(x *ir.Value, floats, integers, booleans *ir.OpDef) *ir.OpDef {
	switch elem := ir.ElemOf(x.Type()); {
	case ir.IsFloat(elem):
		return floats
	case elem == ir.I1:
		return booleans
	}
	return integers
}

// Signless returns t without its sign if it is an integer type, and any other type itself.
func Signless(t ir.Type) ir.Type {
	if it, ok := t.(ir.IntType); ok {
		return ir.IntType{Bits: it.Bits}
	}
	return t
}

// Kernel returns the function by which a valid op of arith or math, other than a constant, computes
// one element. The function ignores the operands that the op does not have.
func Kernel(op *ir.Op) (func(x, y, z ir.Scalar) ir.Scalar, bool) {
	computer, ok := ir.As[elementwise.Computer](op)
	if !ok {
		return nil, false
	}
	return computer.Kernel(), true
}
