// Package amdgpu is the part of MLIR's amdgpu dialect that kernels use: matrix
// instructions, and loads and stores that check their bounds.
package amdgpu

import "github.com/convir/convir/ir"

// Dialect lists the ops.
var Dialect = &ir.Dialect{
	Name: "amdgpu",
	Doc:  "Instructions of AMD GPUs.",
	Ops:  []*ir.OpDef{MFMAOp, WMMAOp, RawBufferLoadOp, RawBufferStoreOp, SchedBarrierOp},
}
