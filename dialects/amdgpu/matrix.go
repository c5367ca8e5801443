package amdgpu

import (
	"cmp"
	"errors"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

const (
	mfmaLanes     = 64
	wmmaTile      = 16
	noPermutation = ir.OpaqueAttr("#amdgpu<mfma_perm_b none>")
)

// MFMAOp defines amdgpu.mfma.
var MFMAOp = productForm(" blgp = none").Define(ir.OpDef{
	Name:    "amdgpu.mfma",
	Doc:     "CDNA's matrix instruction: a wave of 64 computes A x B + C for one square tile.",
	Example: "%d = amdgpu.mfma 16x16x16 %a * %b + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>",
	Traits:  ir.Pure, Operands: 3, Results: 1, Properties: []string{"abid", "blgp", "blocks", "cbsz", "k", "m", "n"},
}, verifyMFMA)

// MFMA returns x*y + acc. The lengths of the fragments tell which instruction is meant.
func MFMA(b *ir.Builder, x, y, acc *ir.Value) *ir.Value {
	tile, k := mfmaShape(x.Type(), acc.Type())
	if x.Type() == ir.Vector(ir.F32, 1) {
		x, y = vector.Extract(b, x, 0), vector.Extract(b, y, 0)
	}
	return b.Value(MFMAOp, acc.Type(), shapeAttrs(tile, tile, k), x, y, acc)
}

func mfmaShape(operand, acc ir.Type) (tile, k int) {
	tile = 16
	if signature.Len(acc) == 32*32/mfmaLanes {
		tile = 32
	}
	return tile, signature.Len(operand) * mfmaLanes / tile
}

func verifyMFMA(op *ir.Op) error {
	tile, k := mfmaShape(op.Operand(0).Type(), op.Operand(2).Type())
	if blgp := op.Attr("blgp"); op.IntAttr("blocks") > 1 || op.IntAttr("abid") != 0 || op.IntAttr("cbsz") != 0 || blgp != nil && blgp != noPermutation {
		return errors.New("must have one block, and no broadcast or permutation")
	}
	return cmp.Or(verifyProduct(op, tile, k, tile*tile/mfmaLanes), signature.Absent(op, "reducePrecision", "negateA", "negateB", "negateC"))
}

// WMMAOp defines amdgpu.wmma.
var WMMAOp = productForm("").Define(ir.OpDef{
	Name:    "amdgpu.wmma",
	Doc:     "RDNA's matrix instruction: a wave of 32 computes A x B + C for a tile of 16x16x16. Integers are signed.",
	Example: "%d = amdgpu.wmma 16x16x16 %a * %b + %c : vector<8xf16>, vector<8xf16>, vector<8xf32>",
	Traits:  ir.Pure, Operands: 3, Results: 1, Properties: []string{"k", "m", "n", "subwordOffset"},
}, func(op *ir.Op) error {
	if op.IntAttr("subwordOffset") != 0 {
		return errors.New("must have no 'subwordOffset'")
	}
	return cmp.Or(verifyProduct(op, wmmaTile, wmmaTile, 8), signature.Absent(op, "unsignedA", "unsignedB", "clamp"))
})

// WMMA returns x*y + acc.
func WMMA(b *ir.Builder, x, y, acc *ir.Value) *ir.Value {
	return b.Value(WMMAOp, acc.Type(), shapeAttrs(wmmaTile, wmmaTile, wmmaTile), x, y, acc)
}

func shapeAttrs(m, n, k int) ir.Attrs {
	return ir.Attrs{"m": ir.Int(ir.I32, m), "n": ir.Int(ir.I32, n), "k": ir.Int(ir.I32, k)}
}

func verifyProduct(op *ir.Op, tile, k, results int) error {
	t := op.Operand(0).Type()
	fragment := signature.Where("f32 or a 1-D vector", func(t ir.Type) bool { return t == ir.F32 || signature.Vector(t) == "" })
	acc := signature.Is(signature.Accumulator(ir.ElemOf(t), results))
	return cmp.Or(
		signature.Operands(op, fragment, signature.Is(t), acc), signature.Results(op, acc),
		signature.OneOf(op, "m", tile), signature.OneOf(op, "n", tile), signature.OneOf(op, "k", k),
	)
}
