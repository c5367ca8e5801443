package convir

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// MMASyncOp defines convir.mma_sync, which nvgpu.MMASync builds where upstream's op refuses the type.
var MMASyncOp = signature.Define(ir.OpDef{
	Name:    "convir.mma_sync",
	Doc:     "`nvgpu.mma.sync` for 8-bit floats: a tile of 16x8x32.",
	Example: `%d = "convir.mma_sync"(%a, %b, %c) : (vector<16xf8E4M3FN>, vector<8xf8E4M3FN>, vector<4xf32>) -> vector<4xf32>`,
	Traits:  ir.Pure, Operands: 3, Results: 1,
}, func(op *ir.Op) error {
	a := signature.Is(ir.Vector(ir.F8E4M3FN, 16), ir.Vector(ir.F8E5M2, 16))
	b, acc := signature.Is(ir.Vector(ir.ElemOf(op.Operand(0).Type()), 8)), signature.Is(ir.Vector(ir.F32, 4))
	return cmp.Or(signature.Operands(op, a, b, acc), signature.Results(op, acc))
})

// MatrixDescriptorOp defines convir.matrix_descriptor.
var MatrixDescriptorOp = signature.Define(ir.OpDef{
	Name: "convir.matrix_descriptor",
	Doc:  "Describes a matrix in workgroup memory to `wgmma`. Adding one to the result moves the matrix by 16 bytes.",
	Example: `%d = "convir.matrix_descriptor"(%s, %i) {leading_bytes = 16, stride_bytes = 1024, swizzle = 128}` +
		` : (` + exampleTile + `) -> i64`,
	Traits: ir.Pure, Operands: 2, Results: 1,
}, func(op *ir.Op) error {
	const unit, reach = 16, 1<<18 - 16
	return cmp.Or(
		signature.Operands(op, signature.Shared, signature.Index), signature.Results(op, signature.Is(ir.I64)),
		signature.Range(op, "leading_bytes", 0, reach, unit), signature.Range(op, "stride_bytes", 0, reach, unit),
		signature.OneOf(op, "swizzle", 0, 32, 64, 128),
	)
})

// MatrixDescriptor returns the i64 that describes the matrix at a place. Adding one moves it by 16 bytes.
func MatrixDescriptor(b *ir.Builder, at Place, leadingBytes, strideBytes, swizzle int) *ir.Value {
	attrs := ir.Attrs{"leading_bytes": number(leadingBytes), "stride_bytes": number(strideBytes), "swizzle": number(swizzle)}
	return b.Value(MatrixDescriptorOp, ir.I64, attrs, at.operands()...)
}

// Product says what a wgmma multiplies.
type Product struct {
	Elem ir.Type // f16, bf16, i8, f8E4M3FN or f8E5M2
	// A transposed operand has m or n, not k, as its fastest dimension. It needs 16-bit elements in workgroup memory.
	TransposeA, TransposeB bool
}

// WarpgroupMMA is convir.wgmma. Its operands are A, B, the accumulator and the flag to accumulate.
type WarpgroupMMA struct{ *ir.Op }

// WGMMAOp defines convir.wgmma.
var WGMMAOp = ir.Define[WarpgroupMMA](ir.OpDef{
	Name: "convir.wgmma",
	Doc: "Four warps start A x B + C for a tile of 64 by `n`, over 32 bytes of k; C counts as zero unless the last operand is true. " +
		"A is a descriptor or 16 bytes of registers. Only another `wgmma` may use the result before `wgmma_wait` has returned it.",
	Example:  `%d = "convir.wgmma"(%a, %b, %c, %true) {elem = f16, n = 64} : (i64, i64, vector<32xf32>, i1) -> vector<32xf32>`,
	Operands: 4, Results: 1, Flags: []string{"transpose_a", "transpose_b"},
})

// WGMMA starts x*y + acc, or just x*y unless the i1 accumulate is true. The tile is twice as wide as acc is long.
func WGMMA(b *ir.Builder, x, y, acc, accumulate *ir.Value, p Product) *ir.Value {
	return b.Value(WGMMAOp, acc.Type(), ir.Attrs{
		"n": number(2 * signature.Len(acc.Type())), "elem": ir.TypeAttr{Type: p.Elem},
		"transpose_a": signature.Flag(p.TransposeA), "transpose_b": signature.Flag(p.TransposeB),
	}, x, y, acc, accumulate)
}

// Product returns what is multiplied.
func (op WarpgroupMMA) Product() Product {
	elem, _ := op.Attr("elem").(ir.TypeAttr)
	return Product{elem.Type, op.Attr("transpose_a") != nil, op.Attr("transpose_b") != nil}
}

// Verify checks that the hardware has such an instruction.
func (op WarpgroupMMA) Verify() error {
	p, n := op.Product(), op.IntAttr("n")
	if elems := []ir.Type{ir.F16, ir.BF16, ir.I8, ir.F8E4M3FN, ir.F8E5M2}; !slices.Contains(elems, p.Elem) {
		return fmt.Errorf("needs an attribute 'elem', one of %v", elems)
	}
	if (p.TransposeA || p.TransposeB) && ir.Bytes(p.Elem) != 2 || p.TransposeA && op.Operand(0).Type() != ir.I64 {
		return fmt.Errorf("can transpose only 16-bit elements in workgroup memory")
	}
	step := 8
	if p.Elem == ir.I8 && n > 24 {
		step = 16
	}
	a, acc := signature.Is(ir.I64, ir.Vector(p.Elem, 16/ir.Bytes(p.Elem))), signature.Is(signature.Accumulator(p.Elem, n/2))
	return cmp.Or(
		signature.Range(op.Op, "n", 8, 256, step),
		signature.Operands(op.Op, a, signature.Is(ir.I64), acc, signature.Is(ir.I1)), signature.Results(op.Op, acc),
	)
}

// The ops that bracket a run of wgmmas.
var (
	WGMMAFenceOp  = defineBare("convir.wgmma_fence", "Orders earlier accesses to registers before the `wgmma`s that follow.")
	WGMMACommitOp = defineBare("convir.wgmma_commit", "Closes a group of the `wgmma`s started since the last one.")
)

// WGMMAFence begins a run of wgmmas.
func WGMMAFence(b *ir.Builder) { b.Create(WGMMAFenceOp, ir.State{}) }

// WGMMACommit closes a group of wgmmas.
func WGMMACommit(b *ir.Builder) { b.Create(WGMMACommitOp, ir.State{}) }

// WGMMAWaitOp defines convir.wgmma_wait.
var WGMMAWaitOp = signature.Define(ir.OpDef{
	Name:     "convir.wgmma_wait",
	Doc:      "Waits until at most `pending` groups of `wgmma`s are unfinished. It returns its operands, so that no use of them moves above it.",
	Example:  `%done = "convir.wgmma_wait"(%d) {pending = 0} : (vector<32xf32>) -> vector<32xf32>`,
	Operands: ir.Variadic, Results: ir.Variadic,
}, func(op *ir.Op) error {
	const mostPending = 7
	words := signature.Where("a 1-D vector of whole registers", func(t ir.Type) bool {
		return signature.Vector(t) == "" && signature.Bytes(t)%4 == 0 && ir.Bytes(ir.ElemOf(t)) <= 4
	})
	var same []signature.Kind
	for _, v := range op.Operands() {
		same = append(same, signature.Is(v.Type()))
	}
	return cmp.Or(
		signature.Range(op, "pending", 0, mostPending, 1),
		signature.Operands(op, signature.Repeat(words, len(same))...), signature.Results(op, same...),
	)
})

// WGMMAWait waits until at most pending groups are unfinished, and returns the accumulators for use after it.
func WGMMAWait(b *ir.Builder, pending int, accumulators ...*ir.Value) []*ir.Value {
	return b.Create(WGMMAWaitOp, ir.State{
		Operands: accumulators, Results: ir.TypesOf(accumulators), Attrs: ir.Attrs{"pending": number(pending)},
	}).Results()
}
