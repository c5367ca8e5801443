// Package migraphx is the input language: rocMLIR's dialect of convolutions, dots and the ops around them.
//
// Its values are arrays of type [Shaped]. Each op has one result, whose sizes
// follow from the operands and attributes; the verifier holds the declared type to them.
//
// # Building
//
// A constructor, such as [NewConvolution], infers a row-major result type. For
// another layout or element type, call SetType on what it returns. Given bad
// operands it still builds the op, and [ir.Verify] names the fault.
//
// # Evaluating
//
// The interpreter holds each array in logical order, whatever its strides, and
// computes an element only when asked for it. Floats are float64, and only
// convert and quantizelinear round them; integers wrap.
package migraphx

import "github.com/convir/convir/ir"

// Dialect lists the ops and the type. It includes convir.backwards_weight_convolution, which works on that type.
var Dialect = &ir.Dialect{
	Name: "migraphx",
	Doc:  "Convolutions, dots and the ops around them, on strided arrays of static shape.",
	Ops: []*ir.OpDef{
		ConvolutionOp, QuantConvolutionOp, BackwardsDataOp, BackwardsWeightOp, DotOp, QuantDotOp,
		AddOp, SubOp, MulOp, DivOp, PowOp, MaxOp, GreaterOp, EqualOp,
		AbsOp, CeilOp, FloorOp, ExpOp, LogOp, NegOp, SqrtOp, RsqrtOp, RecipOp, TanhOp, ReluOp, SigmoidOp, ErfOp,
		ClipOp, WhereOp, ConvertOp, QuantizeOp, DequantizeOp, UnpackOp,
		LiteralOp, TransposeOp, ReshapeOp, SliceOp, BroadcastOp, MultibroadcastOp,
		SoftmaxOp, ReduceSumOp, ReduceMaxOp, ReduceMeanOp,
		AsLogicalShapeOp, AsUnderlyingShapeOp, YieldOp,
	},
	Types: []ir.TypeDef{{Name: shapedName, Parse: parseShaped}},
}
