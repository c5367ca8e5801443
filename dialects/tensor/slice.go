package tensor

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Window is a part of a tensor: along each dimension, Sizes elements that begin at Offsets and lie Steps apart.
// Given to a constructor, nil Offsets are all 0 and nil Steps are all 1.
type Window = shapes.Window

// ExtractSlice takes a Window of its Source. The result may leave out dimensions of size 1.
type ExtractSlice struct{ shapes.Slice }

// ExtractSliceOp defines tensor.extract_slice.
var ExtractSliceOp = ir.DefineFamily(ir.OpDef{
	Name:       "tensor.extract_slice",
	Doc:        "Takes the part of a tensor at the given offsets, sizes and steps. The result may leave out dimensions of size 1.",
	Example:    "%r = tensor.extract_slice %x[0, 1] [4, 3] [1, 2] : tensor<4x8xf32> to tensor<4x3xf32>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: shapes.SliceProperties(),
}, func(op *ir.Op) ExtractSlice { return ExtractSlice{shapes.Slice{Op: op}} })

// NewExtractSlice adds a tensor.extract_slice.
func NewExtractSlice(b *ir.Builder, source *ir.Value, w Window) *ir.Value {
	return b.Value(ExtractSliceOp, ir.Tensor(shapes.Elem(source), w.Sizes...), shapes.SliceAttrs(w, 1), source)
}

// Verify checks that the window lies inside the source and has the result's shape.
func (op ExtractSlice) Verify() error {
	if err := shapes.OnlyArrays(op.Op, 1, 3); err != nil {
		return err
	}
	return shapes.VerifySlice[ir.TensorType](op.Slice, op.Source(), op.Result(0))
}

// Fold removes a slice of everything, of a uniform constant, or of what was just inserted there.
func (op ExtractSlice) Fold() (*ir.Value, ir.Attr) {
	result := op.Result(0).Type()
	if shapes.IsWhole(op.Slice) {
		return op.Source(), nil
	}
	if s, ok := arith.SplatOf(op.Source()); ok {
		return nil, elementwise.SplatAttr(result, s)
	}
	if insert, ok := ir.As[InsertSlice](op.Source().Op()); ok && insert.Source().Type() == result && insert.Window().Equal(op.Window()) {
		return insert.Source(), nil
	}
	return nil, nil
}

// Eval reads the source through the window.
func (op ExtractSlice) Eval(f *eval.Frame) error {
	source, w := f.Get(op.Source()).Tensor, op.Window()
	first, strides := w.Place(eval.RowMajor(source.Shape))
	setLazy(f, op.Op, func(i int) ir.Scalar { return source.At(first + eval.Offset(i, w.Sizes, strides)) })
	return nil
}

// NameOf implements asm.Namer.
func (ExtractSlice) NameOf(*ir.Value) string { return "extracted_slice" }

// InsertSlice is Dest with its Window replaced by Source, which may leave out dimensions of size 1.
type InsertSlice struct{ shapes.Slice }

// InsertSliceOp defines tensor.insert_slice.
var InsertSliceOp = ir.DefineFamily(ir.OpDef{
	Name:       "tensor.insert_slice",
	Doc:        "Gives the second tensor, with the part at the given offsets, sizes and steps replaced by the first.",
	Example:    "%r = tensor.insert_slice %x into %y[0, 1] [4, 3] [1, 2] : tensor<4x3xf32> into tensor<4x8xf32>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: shapes.SliceProperties(),
}, func(op *ir.Op) InsertSlice { return InsertSlice{shapes.Slice{Op: op}} })

// NewInsertSlice adds a tensor.insert_slice. A window without Sizes has the source's.
func NewInsertSlice(b *ir.Builder, source, dest *ir.Value, w Window) *ir.Value {
	if w.Sizes == nil {
		w.Sizes = shapes.Of(source)
	}
	return b.Value(InsertSliceOp, dest.Type(), shapes.SliceAttrs(w, 2), source, dest)
}

// Dest returns the tensor that gives the elements outside the window.
func (op InsertSlice) Dest() *ir.Value { return op.Operand(1) }

// Verify checks that the window lies inside the destination and has the source's shape.
func (op InsertSlice) Verify() error {
	if err := shapes.OnlyArrays(op.Op, 2, 3); err != nil {
		return err
	}
	if err := elementwise.SameTypes(op.Result(0).Type(), op.Dest()); err != nil {
		return err
	}
	return shapes.VerifySlice[ir.TensorType](op.Slice, op.Dest(), op.Source())
}

// Fold removes an insertion that replaces everything, or that puts back what was taken from there.
func (op InsertSlice) Fold() (*ir.Value, ir.Attr) {
	if shapes.IsWhole(op.Slice) {
		return op.Source(), nil
	}
	if taken, ok := ir.As[ExtractSlice](op.Source().Op()); ok && taken.Source() == op.Dest() && taken.Window().Equal(op.Window()) {
		return op.Dest(), nil
	}
	return nil, nil
}

// Eval reads the source inside the window, and the destination elsewhere.
func (op InsertSlice) Eval(f *eval.Frame) error {
	dest := f.Get(op.Dest()).Tensor
	setLazy(f, op.Op, overlay(dest.Shape, op.Window(), f.Get(op.Source()).Tensor.At, dest.At))
	return nil
}

// overlay returns the elements of a tensor that has those of inside in the window w, and of outside elsewhere.
func overlay(shape []int, w Window, inside, outside func(int) ir.Scalar) func(int) ir.Scalar {
	strides := eval.RowMajor(w.Sizes)
	return func(i int) ir.Scalar {
		within := 0
		for d, rest := len(shape)-1, i; d >= 0; d, rest = d-1, rest/shape[d] {
			from := rest%shape[d] - w.Offsets[d]
			if from < 0 || from%w.Steps[d] != 0 || from/w.Steps[d] >= w.Sizes[d] {
				return outside(i)
			}
			within += from / w.Steps[d] * strides[d]
		}
		return inside(within)
	}
}

type insertSyntax struct {
	Source asm.Operand         `parser:"@@"`
	Window shapes.WindowSyntax `parser:"'into' @@"`
	Dest   asm.Type            `parser:"'into' @@"`
}

var insertGrammar = asm.NewGrammar[insertSyntax]()

func (s *insertSyntax) Resolve(r *asm.Resolver) {
	s.Window.Declare(r, 2)
	r.Operands(r.Type(s.Window.Type), s.Source)
	r.Operands(r.Type(s.Dest), s.Window.Array)
	r.Results(r.Type(s.Dest))
}

// Grammar implements asm.Custom.
func (InsertSlice) Grammar() *asm.Grammar { return insertGrammar }

// Print implements asm.Custom.
func (op InsertSlice) Print(p *asm.Printer) {
	p.Printf(" %v into", op.Source())
	shapes.PrintWindow(p, op.Slice, op.Dest())
	p.Printf(" into %v", op.Dest().Type())
}

// NameOf implements asm.Namer.
func (InsertSlice) NameOf(*ir.Value) string { return "inserted_slice" }
