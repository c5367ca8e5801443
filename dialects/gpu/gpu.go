// Package gpu is MLIR's gpu dialect: kernels, the ops that they use to find
// their place in the grid, and launches.
//
// Its verifier is stricter than upstream's. A launch must agree with the grid
// and block that its kernel was built for, and may read only workspace that an
// earlier launch wrote.
package gpu

import (
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops.
var Dialect = &ir.Dialect{
	Name: "gpu",
	Doc:  "Kernels and their launches.",
	Ops:  []*ir.OpDef{ModuleOp, FuncOp, ReturnOp, LaunchFuncOp, ThreadIDOp, BlockIDOp, BarrierOp, ShuffleOp},
}

// Workgroup is the address space of the memory that a block's threads share.
const Workgroup = signature.Workgroup

// Attributes of the module that holds host functions and kernels.
const (
	ContainerAttr = "gpu.container_module"
	ArchAttr      = "convir.arch"
)

// ResultAttr marks the arguments of a host function that stand for its results.
const ResultAttr = "convir.result"

// Shared returns memref<n x elem> in workgroup memory.
func Shared(elem ir.Type, n int) ir.MemRefType {
	t := ir.MemRef(elem, n)
	t.Space = Workgroup
	return t
}

// MarkContainer declares that m holds kernels for the named target.
func MarkContainer(m ir.Module, arch string) {
	m.SetAttr(ContainerAttr, ir.UnitAttr{})
	m.SetAttr(ArchAttr, ir.StringAttr(arch))
}
