// Package scf is MLIR's dialect of structured control flow: loops and conditions that give values.
//
// The constructors take closures, which fill the regions and return what they yield:
//
//	sum := scf.NewFor(b, zero, n, one, []*ir.Value{start}, func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value {
//		return []*ir.Value{arith.Add(b, carried[0], memref.NewLoad(b, x, i))}
//	}).Result(0)
package scf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Dialect lists the ops of scf.
var Dialect = &ir.Dialect{
	Name: "scf",
	Doc:  "Loops and conditions that give values.",
	Ops:  []*ir.OpDef{ForOp, IfOp, YieldOp},
}

// Yield ends the regions of For and If.
type Yield struct{ *ir.Op }

// YieldOp defines scf.yield.
var YieldOp = ir.Define[Yield](ir.OpDef{
	Name:     "scf.yield",
	Doc:      "Ends a region of scf.for or scf.if and gives its values. One without values may be left out.",
	Example:  "scf.yield %x : f32",
	Traits:   ir.Pure | ir.Terminator,
	Operands: ir.Variadic,
})

// NewYield adds an scf.yield.
func NewYield(b *ir.Builder, values ...*ir.Value) { b.Create(YieldOp, ir.State{Operands: values}) }

// Verify checks that the values are those that the enclosing op gives.
func (op Yield) Verify() error {
	parent := op.Parent()
	if parent == nil || parent.Def() != ForOp && parent.Def() != IfOp {
		return errors.New("must end a region of scf.for or scf.if")
	}
	if have, want := ir.TypesOf(op.Operands()), ir.TypesOf(parent.Results()); !slices.Equal(have, want) {
		return fmt.Errorf("yields %v, but the enclosing %s gives %v", have, parent.Name(), want)
	}
	return nil
}

// Grammar implements asm.Custom.
func (Yield) Grammar() *asm.Grammar { return asm.YieldGrammar }

// Print implements asm.Custom.
func (Yield) Print(p *asm.Printer) { p.Yield() }

// printRegion leaves out a yield that says nothing.
func printRegion(p *asm.Printer, region *ir.Region) {
	style := asm.HideEntryArgs
	if yield := region.Entry().Last(); yield.NumOperands() == 0 && yield.Attrs.Len() == 0 {
		style |= asm.HideTerminator
	}
	p.Printf(" ")
	p.Region(region, style)
}

func verifyYields(block *ir.Block) error {
	if block != nil && block.Last().Def() != YieldOp {
		return fmt.Errorf("has a region that ends with %s and not scf.yield", block.Last().Name())
	}
	return nil
}

func setResults(f *eval.Frame, op *ir.Op, values []eval.Value) {
	for i, v := range values {
		f.Set(op.Result(i), v)
	}
}
