package nvgpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

// registers returns the type of so many 32-bit registers full of elem.
func registers(elem ir.Type, n int) ir.VectorType { return ir.Vector(elem, n, perRegister(elem)) }

func perRegister(elem ir.Type) int { return 4 / ir.Bytes(elem) }

func flatten(b *ir.Builder, v *ir.Value) *ir.Value {
	return vector.ShapeCast(b, v, signature.Len(v.Type()))
}

// LdMatrixOp defines nvgpu.ldmatrix.
var LdMatrixOp = ldMatrixForm.Define(ir.OpDef{
	Name: "nvgpu.ldmatrix",
	Doc:  "A warp reads 1, 2 or 4 tiles of 8 rows of 16 bytes. Lane 8t+r names row r of tile t, and gets one register of each tile.",
	Example: "%a = nvgpu.ldmatrix %s[%i] {numTiles = 4 : i32, transpose = false}" +
		" : memref<512xf16, #gpu.address_space<workgroup>> -> vector<4x2xf16>",
	Operands: 2, Results: 1, Properties: []string{"numTiles", "transpose"},
}, func(op *ir.Op) error {
	elem := ir.ElemOf(op.Result(0).Type())
	if size := ir.Bytes(elem); size < 1 || size > 4 || size != 2 && op.IntAttr("transpose") != 0 {
		return fmt.Errorf("cannot move %v: elements have at most 32 bits, and 16 if transposed", elem)
	}
	return cmp.Or(
		signature.Operands(op, signature.Shared, signature.Index), signature.OneOf(op, "numTiles", 1, 2, 4),
		signature.Results(op, signature.Is(registers(elem, op.IntAttr("numTiles")))),
	)
})

// LdMatrix reads 1, 2 or 4 tiles from workgroup memory, and returns 4 bytes of each.
func LdMatrix(b *ir.Builder, memory, index *ir.Value, tiles int, transpose bool) *ir.Value {
	attrs := ir.Attrs{"numTiles": ir.Int(ir.I32, tiles), "transpose": ir.Bool(transpose)}
	return flatten(b, b.Value(LdMatrixOp, registers(ir.ElemOf(memory.Type()), tiles), attrs, memory, index))
}

// MMASyncOp defines nvgpu.mma.sync.
var MMASyncOp = mmaForm.Define(ir.OpDef{
	Name: "nvgpu.mma.sync",
	Doc:  "A warp computes A x B + C for a tile of 16x8, over 32 bytes of k.",
	Example: "%d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]}" +
		" : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>",
	Traits: ir.Pure, Operands: 3, Results: 1, Properties: []string{"mmaShape"},
}, func(op *ir.Op) error {
	elem := ir.ElemOf(op.Operand(0).Type())
	if !upstreamMultiplies(elem) {
		return fmt.Errorf("multiplies f16, bf16 or i8, not %v", elem)
	}
	if have, want := op.IntsAttr("mmaShape"), mmaShape(elem); !slices.Equal(have, want) {
		return fmt.Errorf("'mmaShape' is %v but must be %v for %v", have, want, elem)
	}
	acc := signature.Is(signature.Accumulator(elem, 2, 2))
	return cmp.Or(signature.Operands(op, signature.Is(registers(elem, 4)), signature.Is(registers(elem, 2)), acc), signature.Results(op, acc))
})

func upstreamMultiplies(elem ir.Type) bool { return elem == ir.F16 || elem == ir.BF16 || elem == ir.I8 }

func mmaShape(elem ir.Type) []int { return []int{16, 8, 8 * perRegister(elem)} }

// MMASync returns x*y + acc, for 16 bytes of x, 8 bytes of y and 4 accumulators.
func MMASync(b *ir.Builder, x, y, acc *ir.Value) *ir.Value {
	elem := ir.ElemOf(x.Type())
	if !upstreamMultiplies(elem) {
		return b.Value(convir.MMASyncOp, acc.Type(), nil, x, y, acc)
	}
	x, y, acc = vector.ShapeCast(b, x, 4, perRegister(elem)), vector.ShapeCast(b, y, 2, perRegister(elem)), vector.ShapeCast(b, acc, 2, 2)
	return flatten(b, b.Value(MMASyncOp, acc.Type(), ir.Attrs{"mmaShape": ir.IntArray(mmaShape(elem)...)}, x, y, acc))
}
