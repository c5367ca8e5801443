package memref

import (
	"cmp"
	"fmt"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

func typeOf(v *ir.Value) ir.MemRefType { return v.Type().(ir.MemRefType) }

// viewType returns the type of a row-major view of source.
func viewType(source *ir.Value, elem ir.Type, shape []int) ir.MemRefType {
	t := ir.MemRef(elem, shape...)
	t.Space = typeOf(source).Space
	return t
}

// View reads a part of an array of bytes as an array of another type.
// It is for compiled code; the interpreter, which holds numbers and not bytes, does not run it.
type View struct{ *ir.Op }

// ViewOp defines memref.view.
var ViewOp = ir.Define[View](ir.OpDef{
	Name:     "memref.view",
	Doc:      "Reads the bytes from an offset on as a row-major array of any type.",
	Example:  "%r = memref.view %bytes[%offset][] : memref<4096xi8> to memref<16x8xf32>",
	Traits:   ir.Pure,
	Operands: 2,
	Results:  1,
})

// NewView adds a memref.view at an offset in bytes. The result lies in the source's address space.
func NewView(b *ir.Builder, source, offset *ir.Value, elem ir.Type, shape ...int) *ir.Value {
	return b.Value(ViewOp, viewType(source, elem, shape), nil, source, offset)
}

// Source returns the array of bytes.
func (op View) Source() *ir.Value { return op.Operand(0) }

// Offset returns the index of the view's first byte.
func (op View) Offset() *ir.Value { return op.Operand(1) }

// Verify checks the types, and that a view at a constant offset lies inside its source.
func (op View) Verify() error {
	if err := cmp.Or(verifyRowMajor(op.Source().Type()), verifyRowMajor(op.Result(0).Type()), shapes.Indices(op.Offset())); err != nil {
		return err
	}
	source, view := typeOf(op.Source()), typeOf(op.Result(0))
	if source.Rank() != 1 || source.Elem() != ir.I8 {
		return fmt.Errorf("needs a one-dimensional source of i8 but has %v", source)
	}
	offset, _ := arith.IntOf(op.Offset())
	if size := ir.Bytes(view.Elem()); offset < 0 || offset > source.Len() || view.Len() > (source.Len()-offset)/size {
		return fmt.Errorf("views %d elements of %d byte(s) at offset %d, but its source has %d bytes", view.Len(), size, offset, source.Len())
	}
	return verifySpace(source, view)
}

type viewSyntax struct {
	Source asm.Operand `parser:"@@"`
	Offset asm.Operand `parser:"'[' @@ ']'"`
	Sizes  asm.Mixed   `parser:"@@"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'to' @@"`
}

var viewGrammar = asm.NewGrammar[viewSyntax]()

func (s *viewSyntax) Resolve(r *asm.Resolver) {
	if len(s.Sizes.Static) > 0 {
		r.Failf("has dynamic sizes; only static shapes are supported")
	}
	r.Operands(r.Type(s.From), s.Source)
	r.Operands(ir.Index, s.Offset)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

// Grammar implements asm.Custom.
func (View) Grammar() *asm.Grammar { return viewGrammar }

// Print implements asm.Custom.
func (op View) Print(p *asm.Printer) {
	p.Printf(" %v[%v][]", op.Source(), op.Offset())
	p.Attrs()
	p.Printf(" : %v to %v", op.Source().Type(), op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (View) NameOf(*ir.Value) string { return "view" }

// Window is a part of an array: along each dimension, Sizes elements that begin at Offsets and lie Steps apart.
type Window = shapes.Window

// SubView is a view of a Window of its Source. It may leave out dimensions of size 1.
type SubView struct{ shapes.Slice }

// SubViewOp defines memref.subview.
var SubViewOp = ir.DefineFamily(ir.OpDef{
	Name:       "memref.subview",
	Doc:        "Views the part of an array at the given offsets, sizes and steps. The result may leave out dimensions of size 1.",
	Example:    "%r = memref.subview %x[0, 1] [4, 3] [1, 2] : memref<4x8xf32> to memref<4x3xf32, strided<[8, 2], offset: 1>>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: shapes.SliceProperties(),
}, func(op *ir.Op) SubView { return SubView{shapes.Slice{Op: op}} })

// NewSubView adds a memref.subview of the given shape, which is the window's Sizes less any of its ones.
func NewSubView(b *ir.Builder, source *ir.Value, w Window, shape []int) *ir.Value {
	t := viewType(source, shapes.Elem(source), shape)
	op := SubView{shapes.Slice{Op: b.Value(SubViewOp, t, shapes.SliceAttrs(w, 1), source).Op()}}
	if from, err := layoutOf(typeOf(source)); err == nil {
		t.Layout = from.sliced(op.Window(), shape).attr()
		op.Result(0).SetType(t)
	}
	return op.Result(0)
}

// Verify checks that the window lies inside the source, and that the result's layout describes it.
func (op SubView) Verify() error {
	if err := shapes.OnlyArrays(op.Op, 1, 3); err != nil {
		return err
	}
	if err := shapes.VerifySlice[ir.MemRefType](op.Slice, op.Source(), op.Result(0)); err != nil {
		return err
	}
	return verifyView(op)
}

func (op SubView) derive(from layout) (layout, error) {
	return from.sliced(op.Window(), shapes.Of(op.Result(0))), nil
}

// Fold removes a view of everything.
func (op SubView) Fold() (*ir.Value, ir.Attr) {
	if shapes.IsWhole(op.Slice) {
		return op.Source(), nil
	}
	return nil, nil
}

// Eval gives the view.
func (op SubView) Eval(f *eval.Frame) error { return evalView(f, op) }

// NameOf implements asm.Namer.
func (SubView) NameOf(*ir.Value) string { return "subview" }

// ExpandShape is a view with split dimensions. Its methods Source and Groups say of what, and how.
type ExpandShape struct{ shapes.Reshape }

// ExpandShapeOp defines memref.expand_shape.
var ExpandShapeOp = ir.DefineFamily(ir.OpDef{
	Name:       "memref.expand_shape",
	Doc:        "Views an array with each dimension split into a group of dimensions.",
	Example:    "%r = memref.expand_shape %x [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xf32> into memref<4x2x3xf32>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{shapes.GroupsAttr, shapes.OutputShapeAttr},
}, func(op *ir.Op) ExpandShape { return ExpandShape{shapes.Reshape{Op: op}} })

// NewExpandShape adds a memref.expand_shape of a row-major source.
func NewExpandShape(b *ir.Builder, source *ir.Value, groups [][]int, shape []int) *ir.Value {
	attrs := shapes.ReshapeAttrs(groups, ir.DenseInts(ir.I64, shape...))
	return b.Value(ExpandShapeOp, viewType(source, shapes.Elem(source), shape), attrs, source)
}

// Verify checks the groups and the result's layout.
func (op ExpandShape) Verify() error {
	if err := shapes.VerifyExpand[ir.MemRefType](op.Reshape); err != nil {
		return err
	}
	return verifyView(op)
}

func (op ExpandShape) derive(from layout) (layout, error) {
	return from.expanded(op.Groups(), shapes.Of(op.Result(0))), nil
}

// Eval gives the view.
func (op ExpandShape) Eval(f *eval.Frame) error { return evalView(f, op) }

// NameOf implements asm.Namer.
func (ExpandShape) NameOf(*ir.Value) string { return "expand_shape" }

// CollapseShape is a view with merged dimensions. Its methods Source and Groups say of what, and how.
type CollapseShape struct{ shapes.Reshape }

// CollapseShapeOp defines memref.collapse_shape.
var CollapseShapeOp = ir.DefineFamily(ir.OpDef{
	Name:       "memref.collapse_shape",
	Doc:        "Views an array with each group of dimensions, which must be contiguous, merged into one.",
	Example:    "%r = memref.collapse_shape %x [[0], [1, 2]] : memref<4x2x3xf32> into memref<4x6xf32>",
	Traits:     ir.Pure,
	Operands:   1,
	Results:    1,
	Properties: []string{shapes.GroupsAttr},
}, func(op *ir.Op) CollapseShape { return CollapseShape{shapes.Reshape{Op: op}} })

// NewCollapseShape adds a memref.collapse_shape of a row-major source.
func NewCollapseShape(b *ir.Builder, source *ir.Value, groups [][]int) *ir.Value {
	t := viewType(source, shapes.Elem(source), shapes.Collapsed(shapes.Of(source), groups))
	return b.Value(CollapseShapeOp, t, shapes.ReshapeAttrs(groups, nil), source)
}

// Verify checks the groups and the result's layout.
func (op CollapseShape) Verify() error {
	if err := shapes.VerifyCollapse[ir.MemRefType](op.Reshape); err != nil {
		return err
	}
	return verifyView(op)
}

func (op CollapseShape) derive(from layout) (layout, error) {
	view, contiguous := from.collapsed(op.Groups(), shapes.Of(op.Source()))
	if !contiguous {
		return view, fmt.Errorf("cannot merge dimensions of %v that are not contiguous", op.Source().Type())
	}
	return view, nil
}

// Eval gives the view.
func (op CollapseShape) Eval(f *eval.Frame) error { return evalView(f, op) }

// NameOf implements asm.Namer.
func (CollapseShape) NameOf(*ir.Value) string { return "collapse_shape" }

// alias is an op whose result shares its source's elements, under a layout derived from the source's.
type alias interface {
	ir.View
	Source() *ir.Value
	derive(from layout) (layout, error)
}

func verifyView(op alias) error {
	source := typeOf(op.Source())
	from, err := layoutOf(source)
	if err != nil {
		return err
	}
	view, err := op.derive(from)
	return cmp.Or(err, view.verify(source, typeOf(op.Generic().Result(0))))
}

func evalView(f *eval.Frame, op alias) error {
	buffer, result := *f.Get(op.Source()).Buffer, op.Generic().Result(0)
	view, err := op.derive(layout{buffer.Offset, buffer.Strides})
	buffer.Shape, buffer.Offset, buffer.Strides = shapes.Of(result), view.offset, view.strides
	f.Set(result, eval.Value{Buffer: &buffer})
	return err
}
