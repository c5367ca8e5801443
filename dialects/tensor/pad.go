package tensor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

const (
	lowAttr    = "static_low"
	highAttr   = "static_high"
	noFoldAttr = "nofold"
)

// Pad surrounds a tensor with a border.
type Pad struct{ *ir.Op }

// PadOp defines tensor.pad.
var PadOp = ir.Define[Pad](ir.OpDef{
	Name: "tensor.pad",
	Doc:  "Adds elements before and after each dimension. The region gives their value from their subscripts.",
	Example: `%r = tensor.pad %x low[0, 1] high[0, 2] {
^bb0(%i: index, %j: index):
  tensor.yield %zero : f32
} : tensor<4x8xf32> to tensor<4x11xf32>`,
	Traits:     ir.Transparent | ir.SingleBlock,
	Operands:   ir.Variadic,
	Results:    1,
	Regions:    1,
	Properties: []string{shapes.SegmentsAttr, lowAttr, highAttr, noFoldAttr},
	Flags:      []string{noFoldAttr},
})

// NewPad adds a tensor.pad whose border holds value.
func NewPad(b *ir.Builder, source *ir.Value, low, high []int, value *ir.Value) *ir.Value {
	shape := padded(shapes.Of(source), low, high)
	border := b.Region(slices.Repeat([]ir.Type{ir.Index}, len(shape)), func(b *ir.Builder, _ []*ir.Value) {
		b.Create(YieldOp, ir.State{Operands: []*ir.Value{value}})
	})
	return b.Create(PadOp, ir.State{
		Operands: []*ir.Value{source},
		Results:  []ir.Type{ir.Tensor(shapes.Elem(source), shape...)},
		Attrs:    padAttrs(low, high),
		Regions:  []*ir.Region{border},
	}).Result(0)
}

// PadWithZeros surrounds x with zeros. Where low and high add nothing, it returns x itself.
func PadWithZeros(b *ir.Builder, x *ir.Value, low, high []int) *ir.Value {
	if !slices.ContainsFunc(slices.Concat(low, high), func(n int) bool { return n != 0 }) {
		return x
	}
	return NewPad(b, x, low, high, arith.Zero(b, shapes.Elem(x)))
}

func padAttrs(low, high []int) ir.Attrs {
	return ir.Attrs{
		shapes.SegmentsAttr: shapes.Segments(1, 0, 0),
		lowAttr:             ir.DenseInts(ir.I64, low...),
		highAttr:            ir.DenseInts(ir.I64, high...),
	}
}

func padded(shape, low, high []int) []int {
	for d := range shape {
		shape[d] += low[d] + high[d]
	}
	return shape
}

// Source returns the tensor that is padded.
func (op Pad) Source() *ir.Value { return op.Operand(0) }

// Low returns how many elements come before each dimension.
func (op Pad) Low() []int { return op.IntsAttr(lowAttr) }

// High returns how many elements come after each dimension.
func (op Pad) High() []int { return op.IntsAttr(highAttr) }

// Window returns where the source lies in the result.
func (op Pad) Window() Window {
	sizes := shapes.Of(op.Source())
	return Window{Offsets: op.Low(), Sizes: sizes, Steps: slices.Repeat([]int{1}, len(sizes))}
}

// Value returns what the whole border holds, or nil if the region computes it.
// The value is from outside the op, or else a constant in its region.
func (op Pad) Value() *ir.Value {
	if v := op.Body().Last().Operand(0); v.Block() != op.Body() || ir.ConstantOf(v) != nil {
		return v
	}
	return nil
}

// Constant returns the number that the whole border holds, if that is known.
func (op Pad) Constant() (ir.Scalar, bool) { return arith.SplatOf(op.Body().Last().Operand(0)) }

// Verify checks the result's shape and the region.
func (op Pad) Verify() error {
	if err := shapes.OnlyArrays(op.Op, 1, 2); err != nil {
		return err
	}
	shape := shapes.Of(op.Source())
	low, badLow := shapes.List(op.Op, lowAttr, len(shape), 0)
	high, badHigh := shapes.List(op.Op, highAttr, len(shape), 0)
	if err := cmp.Or(shapes.Alike[ir.TensorType](op.Source(), op.Result(0)), badLow, badHigh); err != nil {
		return err
	}
	if !slices.Equal(padded(shape, low, high), shapes.Of(op.Result(0))) {
		return fmt.Errorf("pads %v by %v and %v, which does not make %v", op.Source().Type(), low, high, op.Result(0).Type())
	}
	body, elem := op.Body(), shapes.Elem(op.Source())
	if body == nil || body.NumArgs() != len(shape) || shapes.Indices(body.Args()...) != nil {
		return fmt.Errorf("needs a region that takes %d indices", len(shape))
	}
	if yield := body.Last(); yield.Def() != YieldOp || yield.NumOperands() != 1 || yield.Operand(0) == nil || yield.Operand(0).Type() != elem {
		return fmt.Errorf("needs a region that ends with a tensor.yield of one %v", elem)
	}
	return nil
}

// Fold removes a pad that adds nothing.
func (op Pad) Fold() (*ir.Value, ir.Attr) {
	if op.Source().Type() == op.Result(0).Type() && op.Attr(noFoldAttr) == nil {
		return op.Source(), nil
	}
	return nil, nil
}

// Eval reads the source inside the border.
func (op Pad) Eval(f *eval.Frame) error {
	shape := shapes.Of(op.Result(0))
	border, err := op.border(f, shape)
	setLazy(f, op.Op, overlay(shape, op.Window(), f.Get(op.Source()).Tensor.At, border))
	return err
}

// border returns the border's elements by their positions in the result.
func (op Pad) border(f *eval.Frame, shape []int) (func(int) ir.Scalar, error) {
	if v := op.Value(); v != nil {
		s, isConstant := op.Constant()
		if !isConstant {
			s = f.Get(v).Scalar
		}
		return func(int) ir.Scalar { return s }, nil
	}
	values, err := eval.Allocate(affine.Product(shape))
	strides, subscripts := eval.RowMajor(shape), make([]eval.Value, len(shape))
	compute := overlay(shape, op.Window(), func(int) ir.Scalar { return 0 }, func(i int) ir.Scalar {
		for d, size := range shape {
			subscripts[d].Scalar = ir.IntScalar(int64(i / strides[d] % size))
		}
		var yielded []eval.Value
		if yielded, err = f.Run(op.Body(), subscripts...); err != nil {
			return 0
		}
		return yielded[0].Scalar
	})
	for i := 0; i < len(values) && err == nil; i++ {
		values[i] = compute(i)
	}
	return func(i int) ir.Scalar { return values[i] }, err
}

type padSyntax struct {
	Source asm.Operand `parser:"@@"`
	NoFold bool        `parser:"@'nofold'?"`
	Low    asm.Mixed   `parser:"'low' @@"`
	High   asm.Mixed   `parser:"'high' @@"`
	Border asm.Region  `parser:"@@"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'to' @@"`
}

var padGrammar = asm.NewGrammar[padSyntax]()

func (s *padSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.From), s.Source)
	r.Set(shapes.SegmentsAttr, shapes.Segments(1, 0, 0))
	r.Set(lowAttr, shapes.StaticList(r, s.Low))
	r.Set(highAttr, shapes.StaticList(r, s.High))
	if s.NoFold {
		r.Set(noFoldAttr, ir.UnitAttr{})
	}
	r.Region(s.Border)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

// Grammar implements asm.Custom.
func (Pad) Grammar() *asm.Grammar { return padGrammar }

// Print implements asm.Custom.
func (op Pad) Print(p *asm.Printer) {
	if p.Printf(" %v", op.Source()); op.Attr(noFoldAttr) != nil {
		p.Printf(" nofold")
	}
	p.Printf(" low[%v] high[%v] %v", op.Low(), op.High(), op.Regions()[0])
	p.Attrs(op.Def().Properties...)
	p.Printf(" : %v to %v", op.Source().Type(), op.Result(0).Type())
}

// NameOf implements asm.Namer.
func (Pad) NameOf(v *ir.Value) string {
	if v.Op() == nil {
		return ""
	}
	return "padded"
}

// Yield ends the region of a Pad.
type Yield struct{ *ir.Op }

// YieldOp defines tensor.yield.
var YieldOp = ir.Define[Yield](ir.OpDef{
	Name:     "tensor.yield",
	Doc:      "Gives the value of a border element of tensor.pad.",
	Example:  "tensor.yield %zero : f32",
	Traits:   ir.Pure | ir.Terminator,
	Operands: 1,
})

// Verify checks that the op stands in a pad.
func (op Yield) Verify() error {
	if _, ok := ir.As[Pad](op.Parent()); !ok {
		return errors.New("must end the region of a tensor.pad")
	}
	return nil
}

// Grammar implements asm.Custom.
func (Yield) Grammar() *asm.Grammar { return asm.YieldGrammar }

// Print implements asm.Custom.
func (Yield) Print(p *asm.Printer) { p.Yield() }
