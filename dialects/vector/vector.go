// Package vector is the part of MLIR's vector dialect that kernels use. Vectors
// have one dimension, except on one side of a shape_cast.
package vector

import "github.com/convir/convir/ir"

// Dialect lists the ops.
var Dialect = &ir.Dialect{
	Name: "vector",
	Doc:  "Short arrays in registers, and their loads and stores.",
	Ops: []*ir.OpDef{
		LoadOp, StoreOp, MaskedLoadOp, MaskedStoreOp, CreateMaskOp,
		BroadcastOp, ExtractOp, InsertOp, FromElementsOp, ShuffleOp, ExtractStridedSliceOp, BitcastOp, ShapeCastOp,
		FMAOp, ReductionOp,
	},
}

func typeOf(v *ir.Value) ir.VectorType { return v.Type().(ir.VectorType) }
