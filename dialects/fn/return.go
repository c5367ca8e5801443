package fn

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// Return ends a function with its operands as the results.
type Return struct{ *ir.Op }

// ReturnOp defines func.return.
var ReturnOp = ir.Define[Return](ir.OpDef{
	Name:     "func.return",
	Doc:      "Ends a function, with its operands as the results.",
	Example:  "func.return %x : f32",
	Traits:   ir.Terminator | ir.Pure,
	Operands: ir.Variadic,
})

// NewReturn adds a return of values.
func NewReturn(b *ir.Builder, values ...*ir.Value) Return {
	return Return{b.Create(ReturnOp, ir.State{Operands: values})}
}

// Verify checks the operands against the function's type.
func (op Return) Verify() error {
	f, ok := ir.As[Func](op.Parent())
	if !ok {
		return errors.New("must be directly inside a 'func.func'")
	}
	if have, want := ir.TypesOf(op.Operands()), f.Type().Results(); !slices.Equal(have, want) {
		return fmt.Errorf("returns %s, but %v is declared to return %s", typeList(have), ir.Symbol(f.SymbolName()), typeList(want))
	}
	return nil
}

// Grammar implements asm.Custom.
func (Return) Grammar() *asm.Grammar { return asm.YieldGrammar }

// Print implements asm.Custom.
func (Return) Print(p *asm.Printer) { p.Yield() }
