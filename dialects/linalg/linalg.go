// Package linalg is MLIR's dialect of structured ops.
//
// A structured op is a perfect loop nest. An affine map for each operand takes the loop
// counters to its subscripts, and a payload computes new output elements from the elements so
// named. linalg.generic spells all that out; a named op, such as linalg.matmul, implies it.
// Either way the op carries its payload and implements [Structured], so a pass need not tell them apart.
//
// On tensors, the op gives a result for each init. On memrefs, it writes the inits in place.
//
// Build a generic op with [Nest], and a named one with [NewNamed].
package linalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops of linalg.
var Dialect = &ir.Dialect{
	Name: "linalg",
	Doc:  "Structured ops: loop nests over tensors or memrefs, described by affine maps and a scalar payload.",
	Ops: slices.Concat(
		[]*ir.OpDef{GenericOp, YieldOp, IndexOp, FillOp, CopyOp, TransposeOp, BroadcastOp, ReduceOp, MapOp, elementwiseOp},
		elementwiseOps, contractionOps, poolingOps,
	),
	Constant: arith.Dialect.Constant,
}
