package nvgpu

import (
	"cmp"
	"fmt"
	"math"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Token orders asynchronous copies in the IR. It has no value at run time.
const Token = ir.OpaqueType("!nvgpu.device.async.token")

const (
	countAttr  = "dstElements"
	copyPlaces = 4 // the operands that name the two places
)

// AsyncCopyOp defines nvgpu.device_async_copy. Its operands are the destination
// and its index, the source and its index, and optionally srcElements.
var AsyncCopyOp = copyForm.Define(ir.OpDef{
	Name:     "nvgpu.device_async_copy",
	Doc:      "Starts a copy of 4, 8 or 16 bytes from global to workgroup memory. With `srcElements` it reads only so many, and fills with zeros.",
	Example:  "%t = nvgpu.device_async_copy %m[%j], %s[%i], 8 : memref<512xf16> to memref<512xf16, #gpu.address_space<workgroup>>",
	Operands: ir.Variadic, Results: 1, Properties: []string{"bypassL1", countAttr, signature.SegmentSizes},
	Flags: []string{"bypassL1"},
}, verifyAsyncCopy)

// AsyncCopy starts a copy of n elements. If present is not nil, only so many are read, and the rest become zero.
// Only a copy of 16 bytes can bypass the first-level cache.
func AsyncCopy(b *ir.Builder, to, toIndex, from, fromIndex *ir.Value, n int, present *ir.Value, bypassL1 bool) *ir.Value {
	operands := []*ir.Value{to, toIndex, from, fromIndex}
	if present != nil {
		operands = append(operands, present)
	}
	return b.Value(AsyncCopyOp, Token, ir.Attrs{
		countAttr: ir.Int(ir.Index, n), "bypassL1": signature.Flag(bypassL1),
		signature.SegmentSizes: ir.DenseInts(ir.I32, copySegments(present != nil)...),
	}, operands...)
}

func copySegments(partial bool) []int {
	if partial {
		return []int{1, 1, 1, 1, 1}
	}
	return []int{1, 1, 1, 1, 0}
}

func verifyAsyncCopy(op *ir.Op) error {
	kinds := []signature.Kind{signature.Shared, signature.Index, signature.Global, signature.Index}
	if op.NumOperands() > len(kinds) {
		kinds = append(kinds, signature.Index)
	}
	if err := cmp.Or(signature.Operands(op, kinds...), signature.Segments(op, copySegments(len(kinds) > copyPlaces)...), signature.Range(op, countAttr, 1, 16, 1)); err != nil {
		return err
	}
	to, from := ir.ElemOf(op.Operand(0).Type()), ir.ElemOf(op.Operand(2).Type())
	switch bytes := op.IntAttr(countAttr) * ir.Bytes(to); {
	case to != from:
		return fmt.Errorf("copies %v to %v", from, to)
	case bytes != 4 && bytes != 8 && bytes != 16:
		return fmt.Errorf("copies %d bytes but must copy 4, 8 or 16", bytes)
	case bytes != 16 && op.Attr("bypassL1") != nil:
		return fmt.Errorf("copies %d bytes, but 'bypassL1' needs 16", bytes)
	}
	return signature.Results(op, signature.Is(Token))
}

// AsyncCreateGroupOp defines nvgpu.device_async_create_group.
var AsyncCreateGroupOp = tokensForm.Define(ir.OpDef{
	Name:     "nvgpu.device_async_create_group",
	Doc:      "Closes a group of all the copies that the thread has started since the last one.",
	Example:  "%group = nvgpu.device_async_create_group",
	Operands: ir.Variadic, Results: 1,
}, func(op *ir.Op) error {
	token := signature.Is(Token)
	return cmp.Or(signature.Operands(op, signature.Repeat(token, op.NumOperands())...), signature.Results(op, token))
})

// AsyncCreateGroup closes a group of the copies started since the last one.
func AsyncCreateGroup(b *ir.Builder) *ir.Value { return b.Value(AsyncCreateGroupOp, Token, nil) }

// AsyncWaitOp defines nvgpu.device_async_wait.
var AsyncWaitOp = tokensForm.Define(ir.OpDef{
	Name:     "nvgpu.device_async_wait",
	Doc:      "Waits until at most `numGroups` of the thread's groups of copies are unfinished.",
	Example:  "nvgpu.device_async_wait %group {numGroups = 1 : i32}",
	Operands: 1, Properties: []string{"numGroups"},
}, func(op *ir.Op) error {
	if op.Attr("numGroups") != nil {
		if err := signature.Range(op, "numGroups", 0, math.MaxInt32, 1); err != nil {
			return err
		}
	}
	return signature.Operands(op, signature.Is(Token))
})

// AsyncWait waits until at most pending groups are unfinished. Any group that is in scope serves as the token.
func AsyncWait(b *ir.Builder, group *ir.Value, pending int) {
	b.Create(AsyncWaitOp, ir.State{Operands: []*ir.Value{group}, Attrs: ir.Attrs{"numGroups": ir.Int(ir.I32, pending)}})
}
