// Package convir is the project's own back-end dialect. It has the instructions
// for which upstream MLIR has no op on memrefs and vectors, most of them Hopper's.
package convir

import (
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Dialect lists the ops.
var Dialect = &ir.Dialect{
	Name: "convir",
	Doc: "Instructions that upstream has no op for. They are written in generic form. " +
		"A place in workgroup memory is two operands: a 1-D memref and an index.",
	Ops: []*ir.OpDef{
		TensorMapOp, PrefetchMapOp, TMALoadOp,
		MBarrierInitOp, MBarrierArriveOp, MBarrierWaitOp, FenceMBarrierInitOp, FenceProxyOp, WaveBarrierOp,
		GridWaitOp, GridReleaseOp, SetRegistersOp, UniformOp, LaneDotOp,
		MMASyncOp, MatrixDescriptorOp, WGMMAOp, WGMMAFenceOp, WGMMACommitOp, WGMMAWaitOp,
	},
	Types: []ir.TypeDef{signature.PlainType(TensorMapType)},
}

// Place is an element of a 1-D memref.
type Place struct{ Memory, Index *ir.Value }

// PlaceAt returns the place that op's operands i and i+1 name.
func PlaceAt(op *ir.Op, i int) Place { return Place{op.Operand(i), op.Operand(i + 1)} }

func (p Place) operands(more ...*ir.Value) []*ir.Value {
	return slices.Concat([]*ir.Value{p.Memory, p.Index}, more)
}

// Types in the ops' examples.
const (
	exampleBarrier = "memref<8xi64, #gpu.address_space<workgroup>>, index"
	exampleTile    = "memref<4096xf16, #gpu.address_space<workgroup>>, index"
)

// defineBare defines an op that has no operands, results or attributes.
func defineBare(name, doc string) *ir.OpDef {
	return ir.Define[bare](ir.OpDef{Name: name, Doc: doc, Example: `"` + name + `"() : () -> ()`})
}

type bare struct{ *ir.Op }

func number(n int) ir.Attr { return ir.Int(ir.I64, n) }
