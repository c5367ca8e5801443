package vector

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// Access is a load or store of consecutive elements, masked or not.
type Access struct {
	*ir.Op
	stores, masked bool
}

// The ops that touch memory.
var (
	LoadOp = defineAccess(Access{}, "vector.load", "Reads consecutive elements. `alignment` is in bytes.",
		"%v = vector.load %m[%i] {alignment = 16 : i64} : memref<64xf16>, vector<8xf16>")
	StoreOp = defineAccess(Access{stores: true}, "vector.store", "Writes consecutive elements.",
		"vector.store %v, %m[%i] : memref<64xf16>, vector<8xf16>")
	MaskedLoadOp = defineAccess(Access{masked: true}, "vector.maskedload",
		"Reads the elements whose mask is set, and takes the others from its last operand. A mask that is a broadcast guards one whole access.",
		"%v = vector.maskedload %m[%i], %mask, %zeros : memref<64xf16>, vector<8xi1>, vector<8xf16> into vector<8xf16>")
	MaskedStoreOp = defineAccess(Access{stores: true, masked: true}, "vector.maskedstore", "Writes the elements whose mask is set.",
		"vector.maskedstore %m[%i], %mask, %v : memref<64xf16>, vector<8xi1>, vector<8xf16>")
)

func defineAccess(form Access, name, doc, example string) *ir.OpDef {
	def := ir.OpDef{Name: name, Doc: doc, Example: example, Operands: ir.Variadic, Results: 1, Properties: []string{"alignment", "nontemporal"}}
	if form.stores {
		def.Results = 0
	}
	return ir.DefineFamily(def, func(op *ir.Op) Access { return Access{op, form.stores, form.masked} })
}

// Load reads n elements of a 1-D memref. The address is a multiple of align bytes; 0 claims only the element's alignment.
func Load(b *ir.Builder, n int, memory, index *ir.Value, align int) *ir.Value {
	return b.Value(LoadOp, ir.Vector(ir.ElemOf(memory.Type()), n), aligned(memory, align), memory, index)
}

// Store writes v to a 1-D memref.
func Store(b *ir.Builder, v, memory, index *ir.Value, align int) {
	b.Create(StoreOp, ir.State{Operands: []*ir.Value{v, memory, index}, Attrs: aligned(memory, align)})
}

// MaskedLoad reads the elements whose mask is set, and takes the others from otherwise.
// A mask of type i1 is broadcast, and guards the whole access.
func MaskedLoad(b *ir.Builder, memory, index, mask, otherwise *ir.Value, align int) *ir.Value {
	return b.Value(MaskedLoadOp, otherwise.Type(), aligned(memory, align), memory, index, maskFor(b, otherwise, mask), otherwise)
}

// MaskedStore writes the elements of v whose mask is set. A mask of type i1 is broadcast.
func MaskedStore(b *ir.Builder, v, memory, index, mask *ir.Value, align int) {
	b.Create(MaskedStoreOp, ir.State{Operands: []*ir.Value{memory, index, maskFor(b, v, mask), v}, Attrs: aligned(memory, align)})
}

func maskFor(b *ir.Builder, v, mask *ir.Value) *ir.Value {
	if mask.Type() == ir.I1 {
		return Broadcast(b, mask, typeOf(v).Len())
	}
	return mask
}

func aligned(memory *ir.Value, align int) ir.Attrs {
	if align <= ir.Bytes(ir.ElemOf(memory.Type())) {
		return nil
	}
	return ir.Attrs{"alignment": ir.Int(ir.I64, align)}
}

// around returns how many operands stand before the memref, and after its indices.
func (a Access) around() (before, after int) {
	switch {
	case a.masked:
		return 0, 2
	case a.stores:
		return 1, 0
	}
	return 0, 0
}

// Memory returns the memref and the position of the first element.
func (a Access) Memory() (memory *ir.Value, indices []*ir.Value) {
	before, after := a.around()
	return a.Operand(before), a.Operands()[before+1 : a.NumOperands()-after]
}

// Mask returns the mask, or nil.
func (a Access) Mask() *ir.Value {
	if !a.masked {
		return nil
	}
	return a.Operand(a.NumOperands() - 2)
}

// Data returns what a store writes, or what a masked load gives where its mask is clear. A plain load has none.
func (a Access) Data() *ir.Value {
	switch {
	case a.masked:
		return a.Operand(a.NumOperands() - 1)
	case a.stores:
		return a.Operand(0)
	}
	return nil
}

// Type returns the type of the vector that is moved.
func (a Access) Type() ir.Type {
	if a.stores {
		return a.Data().Type()
	}
	return a.Result(0).Type()
}

// Alignment returns the bytes of which the address is a multiple.
func (a Access) Alignment() int { return cmp.Or(a.IntAttr("alignment"), ir.Bytes(ir.ElemOf(a.Type()))) }

// Verify checks that the memref, the indices, the mask and the vector agree.
func (a Access) Verify() error {
	const largestAlignment = 1 << 30
	before, after := a.around()
	if a.NumOperands() <= before+after {
		return errors.New("has too few operands")
	}
	memory, _ := a.Memory()
	m, ok := memory.Type().(ir.MemRefType)
	if !ok {
		return fmt.Errorf("needs a memref, but has %v", memory.Type())
	}
	if signature.Vector(a.Type()) != "" || ir.ElemOf(a.Type()) != m.Elem() {
		return fmt.Errorf("needs a 1-D vector of %v, but has %v", m.Elem(), a.Type())
	}
	if n := a.IntAttr("alignment"); a.Attr("alignment") != nil && (bits.OnesCount(uint(n)) != 1 || uint(n) > largestAlignment) {
		return fmt.Errorf("'alignment' is %v but must be a power of two up to %d", a.Attr("alignment"), largestAlignment)
	}
	data, mask := signature.Is(a.Type()), signature.Is(ir.WithElem(a.Type(), ir.I1))
	return signature.Operands(a.Op, slices.Concat(
		signature.Repeat(data, before), signature.Repeat(signature.Is(m), 1),
		signature.Repeat(signature.Index, m.Rank()), []signature.Kind{mask, data}[:after],
	)...)
}

// CreateMaskOp defines vector.create_mask.
var CreateMaskOp = listForm.Define(ir.OpDef{
	Name:    "vector.create_mask",
	Doc:     "A mask whose first so many elements are set. The count may be negative, or past the length.",
	Example: "%mask = vector.create_mask %count : vector<8xi1>",
	Traits:  ir.Pure, Operands: 1, Results: 1,
}, verifyCreateMask)

func verifyCreateMask(op *ir.Op) error {
	return cmp.Or(signature.Operands(op, signature.Index), signature.Results(op, vectorOf(ir.I1)))
}

func vectorOf(elem ir.Type) signature.Kind {
	return signature.Where("a 1-D vector of "+elem.String(), func(t ir.VectorType) bool {
		return signature.Vector(t) == "" && t.Elem() == elem
	})
}
