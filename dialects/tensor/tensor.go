// Package tensor is MLIR's dialect for making, reshaping, padding and slicing tensors. All sizes are static.
package tensor

import (
	"cmp"
	"fmt"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Dialect lists the ops of tensor.
var Dialect = &ir.Dialect{
	Name: "tensor",
	Doc:  "Makes, reshapes, pads and slices tensors of static shape.",
	Ops: []*ir.OpDef{
		EmptyOp, SplatOp, ExtractOp, CastOp, PadOp, YieldOp, ExpandShapeOp, CollapseShapeOp, ExtractSliceOp, InsertSliceOp, ConcatOp,
	},
	Constant: arith.Dialect.Constant,
}

func setLazy(f *eval.Frame, op *ir.Op, at func(int) ir.Scalar) {
	f.Set(op.Result(0), eval.Value{Tensor: eval.Lazy(op.Result(0).Type().(ir.Shaped), at)})
}

// Empty is a tensor that has a shape but no contents yet.
type Empty struct{ *ir.Op }

// EmptyOp defines tensor.empty.
var EmptyOp = ir.Define[Empty](ir.OpDef{
	Name:     "tensor.empty",
	Doc:      "Gives a tensor whose elements are unspecified, as a destination for an op that writes them.",
	Example:  "%r = tensor.empty() : tensor<4x8xf32>",
	Traits:   ir.Pure,
	Operands: ir.Variadic,
	Results:  1,
})

// NewEmpty adds a tensor.empty.
func NewEmpty(b *ir.Builder, t ir.TensorType) *ir.Value { return b.Value(EmptyOp, t, nil) }

// Verify checks that the result is a static tensor.
func (op Empty) Verify() error {
	return cmp.Or(shapes.Alike[ir.TensorType](op.Result(0)), shapes.OnlyArrays(op.Op, 0, 1))
}

// Eval gives zeros.
func (op Empty) Eval(f *eval.Frame) error {
	setLazy(f, op.Op, func(int) ir.Scalar { return 0 })
	return nil
}

// Grammar implements asm.Custom.
func (Empty) Grammar() *asm.Grammar { return shapes.NewArrayGrammar }

// Print implements asm.Custom.
func (op Empty) Print(p *asm.Printer) { shapes.PrintNewArray(p, op.Op) }

// Splat is a tensor that holds one value everywhere.
type Splat struct{ *ir.Op }

// SplatOp defines tensor.splat.
var SplatOp = ir.Define[Splat](ir.OpDef{
	Name:     "tensor.splat",
	Doc:      "Gives a tensor that holds the operand in every element.",
	Example:  "%r = tensor.splat %x : tensor<4x8xf32>",
	Traits:   ir.Pure,
	Operands: 1,
	Results:  1,
})

// Value returns what every element is.
func (op Splat) Value() *ir.Value { return op.Operand(0) }

// Verify checks that the operand is an element of the result.
func (op Splat) Verify() error {
	if op.Value().Type() != shapes.Elem(op.Result(0)) {
		return fmt.Errorf("has a value of type %v for the elements of %v", op.Value().Type(), op.Result(0).Type())
	}
	return shapes.Alike[ir.TensorType](op.Result(0))
}

// Fold spreads a constant.
func (op Splat) Fold() (*ir.Value, ir.Attr) {
	if s, ok := ir.ConstantOf(op.Value()).(ir.ScalarAttr); ok {
		return nil, ir.Dense(op.Result(0).Type().(ir.Shaped), s.Value)
	}
	return nil, nil
}

// Eval spreads the operand.
func (op Splat) Eval(f *eval.Frame) error {
	s := f.Get(op.Value()).Scalar
	setLazy(f, op.Op, func(int) ir.Scalar { return s })
	return nil
}

type splatSyntax struct {
	Value asm.Operand `parser:"@@"`
	Attrs asm.Dict    `parser:"@@?"`
	Type  asm.Type    `parser:"':' @@"`
}

var splatGrammar = asm.NewGrammar[splatSyntax]()

func (s *splatSyntax) Resolve(r *asm.Resolver) {
	t := r.Type(s.Type)
	r.Operands(ir.ElemOf(t), s.Value)
	r.Attrs(s.Attrs)
	r.Results(t)
}

// Grammar implements asm.Custom.
func (Splat) Grammar() *asm.Grammar { return splatGrammar }

// Print implements asm.Custom.
func (op Splat) Print(p *asm.Printer) {
	p.Printf(" %v", op.Value())
	p.Attrs()
	p.Printf(" : %v", op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (Splat) NameOf(*ir.Value) string { return "splat" }

// Extract reads one element.
type Extract struct{ *ir.Op }

// ExtractOp defines tensor.extract.
var ExtractOp = ir.Define[Extract](ir.OpDef{
	Name:     "tensor.extract",
	Doc:      "Reads one element of a tensor.",
	Example:  "%r = tensor.extract %x[%i, %j] : tensor<4x8xf32>",
	Traits:   ir.Pure,
	Operands: ir.Variadic,
	Results:  1,
})

// NewExtract adds a tensor.extract.
func NewExtract(b *ir.Builder, source *ir.Value, subscripts ...*ir.Value) *ir.Value {
	return b.Value(ExtractOp, shapes.Elem(source), nil, append([]*ir.Value{source}, subscripts...)...)
}

// Source returns the tensor that is read.
func (op Extract) Source() *ir.Value { return op.Operand(0) }

// Subscripts returns an index for each dimension.
func (op Extract) Subscripts() []*ir.Value { return op.Operands()[1:] }

// Verify checks the subscripts and the element type.
func (op Extract) Verify() error { return shapes.Access[ir.TensorType](op.Operands(), op.Result(0)) }

// Fold reads a tensor whose elements are all the same.
func (op Extract) Fold() (*ir.Value, ir.Attr) {
	if s, ok := arith.SplatOf(op.Source()); ok {
		return nil, ir.ScalarAttr{Type: op.Result(0).Type(), Value: s}
	}
	if splat, ok := ir.As[Splat](op.Source().Op()); ok {
		return splat.Value(), nil
	}
	return nil, nil
}

// Eval reads the element.
func (op Extract) Eval(f *eval.Frame) error {
	source := f.Get(op.Source()).Tensor
	i, err := shapes.Position(f, op.Subscripts(), source.Shape, eval.RowMajor(source.Shape))
	if err == nil {
		f.Set(op.Result(0), eval.Value{Scalar: source.At(i)})
	}
	return err
}

// Grammar implements asm.Custom.
func (Extract) Grammar() *asm.Grammar { return shapes.ReadGrammar }

// Print implements asm.Custom.
func (op Extract) Print(p *asm.Printer) { shapes.PrintAccess(p, op.Source(), op.Subscripts()) }

// NameOf implements asm.Namer.
func (Extract) NameOf(*ir.Value) string { return "extracted" }

// Cast restates a tensor's type. Between static shapes it changes nothing.
type Cast struct{ *ir.Op }

// CastOp defines tensor.cast.
var CastOp = ir.Define[Cast](ir.OpDef{
	Name:     "tensor.cast",
	Doc:      "Restates a tensor's type. Shapes are static, so it changes nothing and folds away.",
	Example:  "%r = tensor.cast %x : tensor<4xf32> to tensor<4xf32>",
	Traits:   ir.Pure,
	Operands: 1,
	Results:  1,
})

// Verify checks that the two types agree.
func (op Cast) Verify() error {
	from, to := op.Operand(0), op.Result(0)
	if err := shapes.Alike[ir.TensorType](from, to); err != nil || from.Type() == to.Type() {
		return err
	}
	return fmt.Errorf("cannot cast %v to %v", from.Type(), to.Type())
}

// Fold gives the operand.
func (op Cast) Fold() (*ir.Value, ir.Attr) { return op.Operand(0), nil }

// Eval gives the operand.
func (op Cast) Eval(f *eval.Frame) error { return evalSameOrder(f, op.Op) }

type castSyntax struct {
	Source asm.Operand `parser:"@@"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'to' @@"`
}

var castGrammar = asm.NewGrammar[castSyntax]()

func (s *castSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.From), s.Source)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

// Grammar implements asm.Custom.
func (Cast) Grammar() *asm.Grammar { return castGrammar }

// Print implements asm.Custom.
func (op Cast) Print(p *asm.Printer) {
	p.Printf(" %v", op.Operand(0))
	p.Attrs()
	p.Printf(" : %v to %v", op.Operand(0).Type(), op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (Cast) NameOf(*ir.Value) string { return "cast" }
