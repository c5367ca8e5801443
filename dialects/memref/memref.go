// Package memref is MLIR's dialect of arrays in memory. Sizes and strides are static.
package memref

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Dialect lists the ops of memref.
var Dialect = &ir.Dialect{
	Name: "memref",
	Doc:  "Allocates, reads, writes and views arrays in memory.",
	Ops: []*ir.OpDef{
		AllocOp, DeallocOp, LoadOp, StoreOp, CopyOp, GlobalOp, GetGlobalOp, ViewOp, SubViewOp, ExpandShapeOp, CollapseShapeOp,
	},
}

const alignmentAttr = "alignment"

func verifyAlignment(op *ir.Op) error {
	if a := op.Attr(alignmentAttr); a != nil {
		if n, ok := ir.AsInt(a); !ok || n < 0 || bits.OnesCount(uint(n)) != 1 {
			return fmt.Errorf("needs an alignment that is a power of two but has %v", a)
		}
	}
	return nil
}

// Alloc makes a new array.
type Alloc struct{ *ir.Op }

// AllocOp defines memref.alloc.
var AllocOp = ir.Define[Alloc](ir.OpDef{
	Name:       "memref.alloc",
	Doc:        "Makes a row-major array whose elements are unspecified.",
	Example:    "%r = memref.alloc() : memref<4x8xf32>",
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{shapes.SegmentsAttr, alignmentAttr},
})

// NewAlloc adds a memref.alloc.
func NewAlloc(b *ir.Builder, t ir.MemRefType) *ir.Value {
	return b.Value(AllocOp, t, ir.Attrs{shapes.SegmentsAttr: shapes.Segments(0, 0)})
}

// Verify checks that the result is a static row-major memref.
func (op Alloc) Verify() error {
	return cmp.Or(verifyRowMajor(op.Result(0).Type()), shapes.OnlyArrays(op.Op, 0, 2), verifyAlignment(op.Op))
}

// Eval makes an array of zeros.
func (op Alloc) Eval(f *eval.Frame) error {
	buffer, err := shapes.NewBuffer(op.Result(0).Type())
	f.Set(op.Result(0), eval.Value{Buffer: buffer})
	return err
}

// Grammar implements asm.Custom.
func (Alloc) Grammar() *asm.Grammar { return shapes.NewArrayGrammar }

// Print implements asm.Custom.
func (op Alloc) Print(p *asm.Printer) { shapes.PrintNewArray(p, op.Op) }

// NameOf implements asm.Namer.
func (Alloc) NameOf(*ir.Value) string { return "alloc" }

// Dealloc frees an array.
type Dealloc struct{ *ir.Op }

// DeallocOp defines memref.dealloc.
var DeallocOp = ir.Define[Dealloc](ir.OpDef{
	Name:     "memref.dealloc",
	Doc:      "Frees an array that memref.alloc made.",
	Example:  "memref.dealloc %x : memref<4x8xf32>",
	Operands: 1,
})

// Verify checks that the operand is a memref.
func (op Dealloc) Verify() error { return shapes.Alike[ir.MemRefType](op.Operand(0)) }

// Eval leaves the array to Go's collector.
func (op Dealloc) Eval(*eval.Frame) error { return nil }

type deallocSyntax struct {
	Array asm.Operand `parser:"@@"`
	Attrs asm.Dict    `parser:"@@?"`
	Type  asm.Type    `parser:"':' @@"`
}

var deallocGrammar = asm.NewGrammar[deallocSyntax]()

func (s *deallocSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.Type), s.Array)
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (Dealloc) Grammar() *asm.Grammar { return deallocGrammar }

// Print implements asm.Custom.
func (op Dealloc) Print(p *asm.Printer) {
	p.Printf(" %v", op.Operand(0))
	p.Attrs()
	p.Printf(" : %v", op.Operand(0).Type())
}

// Load reads one element.
type Load struct{ *ir.Op }

// LoadOp defines memref.load.
var LoadOp = ir.Define[Load](ir.OpDef{
	Name:       "memref.load",
	Doc:        "Reads one element.",
	Example:    "%r = memref.load %x[%i, %j] : memref<4x8xf32>",
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{alignmentAttr, "nontemporal"},
})

// NewLoad adds a memref.load.
func NewLoad(b *ir.Builder, array *ir.Value, subscripts ...*ir.Value) *ir.Value {
	return b.Value(LoadOp, shapes.Elem(array), nil, append([]*ir.Value{array}, subscripts...)...)
}

// MemRef returns the array that is read.
func (op Load) MemRef() *ir.Value { return op.Operand(0) }

// Subscripts returns an index for each dimension.
func (op Load) Subscripts() []*ir.Value { return op.Operands()[1:] }

// Verify checks the subscripts and the element type.
func (op Load) Verify() error {
	return cmp.Or(shapes.Access[ir.MemRefType](op.Operands(), op.Result(0)), verifyAlignment(op.Op))
}

// Eval reads the element.
func (op Load) Eval(f *eval.Frame) error {
	cell, err := locate(f, op.MemRef(), op.Subscripts())
	if err == nil {
		f.Set(op.Result(0), eval.Value{Scalar: *cell})
	}
	return err
}

// Grammar implements asm.Custom.
func (Load) Grammar() *asm.Grammar { return shapes.ReadGrammar }

// Print implements asm.Custom.
func (op Load) Print(p *asm.Printer) { shapes.PrintAccess(p, op.MemRef(), op.Subscripts()) }

// Store writes one element.
type Store struct{ *ir.Op }

// StoreOp defines memref.store.
var StoreOp = ir.Define[Store](ir.OpDef{
	Name:       "memref.store",
	Doc:        "Writes one element.",
	Example:    "memref.store %value, %x[%i, %j] : memref<4x8xf32>",
	Operands:   ir.Variadic,
	Properties: []string{alignmentAttr, "nontemporal"},
})

// NewStore adds a memref.store.
func NewStore(b *ir.Builder, value, array *ir.Value, subscripts ...*ir.Value) {
	b.Create(StoreOp, ir.State{Operands: append([]*ir.Value{value, array}, subscripts...)})
}

// Value returns what is written.
func (op Store) Value() *ir.Value { return op.Operand(0) }

// MemRef returns the array that is written.
func (op Store) MemRef() *ir.Value { return op.Operand(1) }

// Subscripts returns an index for each dimension.
func (op Store) Subscripts() []*ir.Value { return op.Operands()[2:] }

// Verify checks the subscripts and the element type.
func (op Store) Verify() error {
	if op.NumOperands() == 0 {
		return fmt.Errorf("needs a value, an array and its subscripts")
	}
	return cmp.Or(shapes.Access[ir.MemRefType](op.Operands()[1:], op.Value()), verifyAlignment(op.Op))
}

// Eval writes the element.
func (op Store) Eval(f *eval.Frame) error {
	cell, err := locate(f, op.MemRef(), op.Subscripts())
	if err == nil {
		*cell = f.Get(op.Value()).Scalar
	}
	return err
}

type storeSyntax struct {
	Value  asm.Operand         `parser:"@@"`
	Access shapes.AccessSyntax `parser:"',' @@"`
}

var storeGrammar = asm.NewGrammar[storeSyntax]()

func (s *storeSyntax) Resolve(r *asm.Resolver) {
	r.Operands(ir.ElemOf(r.Type(s.Access.Type)), s.Value)
	s.Access.Declare(r)
}

// Grammar implements asm.Custom.
func (Store) Grammar() *asm.Grammar { return storeGrammar }

// Print implements asm.Custom.
func (op Store) Print(p *asm.Printer) {
	p.Printf(" %v,", op.Value())
	shapes.PrintAccess(p, op.MemRef(), op.Subscripts())
}

func locate(f *eval.Frame, array *ir.Value, subscripts []*ir.Value) (*ir.Scalar, error) {
	buffer := f.Get(array).Buffer
	offset, err := shapes.Position(f, subscripts, buffer.Shape, buffer.Strides)
	if err != nil {
		return nil, err
	}
	return &buffer.Data[buffer.Offset+offset], nil
}

// Copy copies one array over another.
type Copy struct{ *ir.Op }

// CopyOp defines memref.copy.
var CopyOp = ir.Define[Copy](ir.OpDef{
	Name:     "memref.copy",
	Doc:      "Copies the first array over the second, which has the same shape and any layout.",
	Example:  "memref.copy %x, %y : memref<4xf32> to memref<4xf32, strided<[2]>>",
	Operands: 2,
})

// Source returns the array that is read.
func (op Copy) Source() *ir.Value { return op.Operand(0) }

// Target returns the array that is written.
func (op Copy) Target() *ir.Value { return op.Operand(1) }

// Verify checks that the arrays have one shape.
func (op Copy) Verify() error {
	if !slices.Equal(shapes.Of(op.Source()), shapes.Of(op.Target())) {
		return fmt.Errorf("needs arrays of one shape but has %v and %v", op.Source().Type(), op.Target().Type())
	}
	return shapes.Alike[ir.MemRefType](op.Source(), op.Target())
}

// Eval copies the elements.
func (op Copy) Eval(f *eval.Frame) error {
	from, to := f.Get(op.Source()).Buffer, f.Get(op.Target()).Buffer
	for i := range op.Source().Type().(ir.MemRefType).Len() {
		to.Data[to.Offset+eval.Offset(i, to.Shape, to.Strides)] = from.Data[from.Offset+eval.Offset(i, from.Shape, from.Strides)]
	}
	return nil
}

type copySyntax struct {
	Source asm.Operand `parser:"@@"`
	Target asm.Operand `parser:"',' @@"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'to' @@"`
}

var copyGrammar = asm.NewGrammar[copySyntax]()

func (s *copySyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.From), s.Source)
	r.Operands(r.Type(s.To), s.Target)
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (Copy) Grammar() *asm.Grammar { return copyGrammar }

// Print implements asm.Custom.
func (op Copy) Print(p *asm.Printer) {
	p.Printf(" %v", op.Operands())
	p.Attrs()
	p.Printf(" : %v to %v", op.Source().Type(), op.Target().Type())
}
