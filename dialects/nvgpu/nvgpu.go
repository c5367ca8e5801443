// Package nvgpu is the part of MLIR's nvgpu dialect that kernels use: ldmatrix,
// mma.sync and cp.async. Upstream shapes a fragment as registers by elements;
// the constructors take and return flat vectors, and add the casts.
package nvgpu

import (
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops.
var Dialect = &ir.Dialect{
	Name:  "nvgpu",
	Doc:   "Instructions of NVIDIA GPUs from Ampere on.",
	Ops:   []*ir.OpDef{LdMatrixOp, MMASyncOp, AsyncCopyOp, AsyncCreateGroupOp, AsyncWaitOp},
	Types: []ir.TypeDef{signature.PlainType(Token)},
}
