package main

import (
	"fmt"
	"math"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Power raises a float to a constant power.
type Power struct{ *ir.Op }

// PowerOp defines toy.power.
var PowerOp = ir.Define[Power](ir.OpDef{
	Name:       "toy.power",
	Doc:        "Raises a float to a constant power.",
	Example:    "%y = toy.power %x, 5 : f32",
	Traits:     ir.Pure,
	Operands:   1,
	Results:    1,
	Properties: []string{"exponent"},
})

// Base returns the operand.
func (op Power) Base() *ir.Value { return op.Operand(0) }

// Exponent returns the power, which is at least 1.
func (op Power) Exponent() int { return op.IntAttr("exponent") }

// Verify implements ir.Verifier.
func (op Power) Verify() error {
	if in, out := op.Base().Type(), op.Result(0).Type(); !ir.IsFloat(in) || in != out {
		return fmt.Errorf("takes a float to the same type, not %v to %v", in, out)
	}
	if op.Exponent() < 1 {
		return fmt.Errorf("needs a positive exponent, not %d", op.Exponent())
	}
	return nil
}

// Fold implements ir.Folder.
func (op Power) Fold() (*ir.Value, ir.Attr) {
	if op.Exponent() == 1 {
		return op.Base(), nil
	}
	return nil, nil
}

// Eval implements eval.Evaluator.
func (op Power) Eval(f *eval.Frame) error {
	y := math.Pow(f.Get(op.Base()).Scalar.Float(), float64(op.Exponent()))
	f.Set(op.Result(0), eval.Value{Scalar: ir.Fit(op.Base().Type(), ir.FloatScalar(y))})
	return nil
}

type powerSyntax struct {
	Base     asm.Operand `parser:"@@"`
	Exponent asm.Int     `parser:"',' @@"`
	Attrs    asm.Dict    `parser:"@@?"`
	Type     asm.Type    `parser:"':' @@"`
}

var powerGrammar = asm.NewGrammar[powerSyntax]()

func (s *powerSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.Type), s.Base)
	r.Set("exponent", ir.Int(ir.I64, int(s.Exponent)))
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Type))
}

// Grammar implements asm.Custom.
func (Power) Grammar() *asm.Grammar { return powerGrammar }

// Print implements asm.Custom.
func (op Power) Print(p *asm.Printer) {
	p.Printf(" %v, %v", op.Base(), op.Exponent())
	p.Attrs("exponent")
	p.Printf(" : %v", op.Base().Type())
}
