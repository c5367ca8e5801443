package amdgpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// BufferBytes is the size of the largest memref that buffer accesses reach.
// An index of BufferBytes over the element's size is out of range for all of them.
const BufferBytes = 1 << 31

// BufferAccess is a load or store that checks its bounds.
type BufferAccess struct{ *ir.Op }

const boundsCheckAttr = "boundsCheck"

var bufferProperties = []string{boundsCheckAttr, "indexOffset", signature.SegmentSizes}

// RawBufferLoadOp defines amdgpu.raw_buffer_load.
var RawBufferLoadOp = ir.Define[BufferAccess](ir.OpDef{
	Name:     "amdgpu.raw_buffer_load",
	Doc:      "Reads up to 16 bytes, or zeros if the index is out of range. `sgprOffset` is added after the range check.",
	Example:  "%v = amdgpu.raw_buffer_load %m[%i] : memref<64xf16>, i32 -> vector<8xf16>",
	Operands: ir.Variadic, Results: 1, Properties: bufferProperties,
})

// RawBufferStoreOp defines amdgpu.raw_buffer_store.
var RawBufferStoreOp = ir.Define[BufferAccess](ir.OpDef{
	Name:     "amdgpu.raw_buffer_store",
	Doc:      "Writes up to 16 bytes, or nothing if the index is out of range.",
	Example:  "amdgpu.raw_buffer_store %v -> %m[%i] : vector<8xf16> -> memref<64xf16>, i32",
	Operands: ir.Variadic, Properties: bufferProperties,
})

// BufferLoad reads a scalar or vector of type t, or zeros if index is out of range. The index is an i32
// that counts elements. So is uniform, which may be nil: it is the same in all lanes, and is added after the check.
func BufferLoad(b *ir.Builder, t ir.Type, memory, index, uniform *ir.Value) *ir.Value {
	s := bufferState(uniform, memory, index)
	s.Results = []ir.Type{t}
	return b.Create(RawBufferLoadOp, s).Result(0)
}

// BufferStore writes v, unless index is out of range.
func BufferStore(b *ir.Builder, v, memory, index, uniform *ir.Value) {
	b.Create(RawBufferStoreOp, bufferState(uniform, v, memory, index))
}

func bufferState(uniform *ir.Value, operands ...*ir.Value) ir.State {
	segments := bufferSegments(len(operands), uniform != nil)
	if uniform != nil {
		operands = append(operands, uniform)
	}
	return ir.State{Operands: operands, Attrs: ir.Attrs{signature.SegmentSizes: ir.DenseInts(ir.I32, segments...)}}
}

func bufferSegments(required int, uniform bool) []int {
	if uniform {
		return slices.Repeat([]int{1}, required+1)
	}
	return append(slices.Repeat([]int{1}, required), 0)
}

// stored returns the number of operands before the memref: one in a store, none in a load.
func (a BufferAccess) stored() int { return 1 - a.NumResults() }

// Value returns what is stored or loaded.
func (a BufferAccess) Value() *ir.Value {
	if a.stored() == 1 {
		return a.Operand(0)
	}
	return a.Result(0)
}

// Place returns the memref, the index, and the uniform offset or nil.
func (a BufferAccess) Place() (memory, index, uniform *ir.Value) {
	operands := append(a.Operands()[a.stored():], nil)
	return operands[0], operands[1], operands[2]
}

// Verify checks the types and the sizes.
func (a BufferAccess) Verify() error {
	if a.NumOperands() < a.stored()+2 {
		return errors.New("needs a memref and an index")
	}
	if check := a.Attr(boundsCheckAttr); check != nil && check != ir.Bool(true) {
		return errors.New("must check its bounds")
	}
	memory, _, uniform := a.Place()
	t, i32 := a.Value().Type(), signature.Is(ir.I32)
	kinds := append(signature.Repeat(signature.Is(t), a.stored()), signature.Global, i32)
	segments := bufferSegments(len(kinds), uniform != nil)
	if uniform != nil {
		kinds = append(kinds, i32)
	}
	if err := cmp.Or(signature.Operands(a.Op, kinds...), signature.Segments(a.Op, segments...)); err != nil {
		return err
	}
	m := memory.Type().(ir.MemRefType)
	if ir.Bits(t) == 0 && signature.Vector(t) != "" || ir.ElemOf(t) != m.Elem() || !slices.Contains([]int{1, 2, 4, 8, 12, 16}, signature.Bytes(t)) {
		return fmt.Errorf("moves 1, 2, 4, 8, 12 or 16 bytes of %v, not %v", m.Elem(), t)
	}
	if m.Len() > BufferBytes/ir.Bytes(m.Elem()) {
		return fmt.Errorf("reaches %d bytes, which is less than %v", int64(BufferBytes), m)
	}
	return nil
}
