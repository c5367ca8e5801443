package tensor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

const dimAttr = "dim"

// Concat joins tensors along one dimension.
type Concat struct{ *ir.Op }

// ConcatOp defines tensor.concat.
var ConcatOp = ir.Define[Concat](ir.OpDef{
	Name:       "tensor.concat",
	Doc:        "Joins tensors along one dimension.",
	Example:    "%r = tensor.concat dim(1) %x, %y : (tensor<4x3xf32>, tensor<4x5xf32>) -> tensor<4x8xf32>",
	Traits:     ir.Pure,
	Operands:   ir.Variadic,
	Results:    1,
	Properties: []string{dimAttr},
})

// Windows returns where each operand lies in the result.
func (op Concat) Windows() []Window {
	dim, start := op.IntAttr(dimAttr), 0
	windows := make([]Window, op.NumOperands())
	for i, part := range op.Operands() {
		sizes := shapes.Of(part)
		windows[i] = Window{Offsets: make([]int, len(sizes)), Sizes: sizes, Steps: slices.Repeat([]int{1}, len(sizes))}
		windows[i].Offsets[dim], start = start, start+sizes[dim]
	}
	return windows
}

// Verify checks that the operands fill the result.
func (op Concat) Verify() error {
	if op.NumOperands() == 0 {
		return errors.New("needs at least one operand")
	}
	if err := shapes.Alike[ir.TensorType](append(slices.Clip(op.Operands()), op.Result(0))...); err != nil {
		return err
	}
	whole := shapes.Of(op.Result(0))
	dim, ok := ir.AsInt(op.Attr(dimAttr))
	if !ok || dim < 0 || dim >= len(whole) {
		return fmt.Errorf("needs a dim below the rank of %v", op.Result(0).Type())
	}
	left := whole[dim]
	for i, part := range op.Operands() {
		shape := shapes.Of(part)
		if len(shape) != len(whole) || !slices.Equal(shape[:dim], whole[:dim]) || !slices.Equal(shape[dim+1:], whole[dim+1:]) {
			return fmt.Errorf("operand #%d is %v, which differs from %v in more than dimension %d", i, part.Type(), op.Result(0).Type(), dim)
		}
		left = max(left-shape[dim], -1)
	}
	if left != 0 {
		return fmt.Errorf("has operands whose sizes in dimension %d do not add up to %d", dim, whole[dim])
	}
	return nil
}

// Eval reads the operand whose window holds the element.
func (op Concat) Eval(f *eval.Frame) error {
	at := func(int) ir.Scalar { return 0 }
	for i, w := range op.Windows() {
		at = overlay(shapes.Of(op.Result(0)), w, f.Get(op.Operand(i)).Tensor.At, at)
	}
	setLazy(f, op.Op, at)
	return nil
}

type concatSyntax struct {
	Dim    asm.Int      `parser:"'dim' '(' @@ ')'"`
	Parts  asm.Operands `parser:"@@"`
	Attrs  asm.Dict     `parser:"@@?"`
	Types  asm.Types    `parser:"':' '(' @@ ')'"`
	Result asm.Type     `parser:"'->' @@"`
}

var concatGrammar = asm.NewGrammar[concatSyntax]()

func (s *concatSyntax) Resolve(r *asm.Resolver) {
	r.Set(dimAttr, ir.Int(ir.I64, int(s.Dim)))
	r.TypedOperands(s.Parts, r.Types(s.Types))
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Result))
}

// Grammar implements asm.Custom.
func (Concat) Grammar() *asm.Grammar { return concatGrammar }

// Print implements asm.Custom.
func (op Concat) Print(p *asm.Printer) {
	p.Printf(" dim(%v) %v", op.IntAttr(dimAttr), op.Operands())
	p.Attrs(dimAttr)
	p.Printf(" : (%v) -> %v", ir.TypesOf(op.Operands()), op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (Concat) NameOf(*ir.Value) string { return "concat" }
