package signature

import (
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// Checked is the view of an op whose only behaviour is its rule.
type Checked struct {
	*ir.Op
	rule func(*ir.Op) error
}

// Verify applies the rule.
func (c Checked) Verify() error { return c.rule(c.Op) }

// Define completes def for an op that needs no view of its own, and is written in generic form.
func Define(def ir.OpDef, rule func(*ir.Op) error) *ir.OpDef {
	return ir.DefineFamily(def, func(op *ir.Op) Checked { return Checked{op, rule} })
}

// Form is an op's custom syntax.
type Form struct {
	Grammar *asm.Grammar
	Print   func(*asm.Printer, *ir.Op)
}

// Define is like the function of that name, for an op that is written in this form.
func (f Form) Define(def ir.OpDef, rule func(*ir.Op) error) *ir.OpDef {
	return ir.DefineFamily(def, func(op *ir.Op) custom { return custom{Checked{op, rule}, f} })
}

type custom struct {
	Checked
	form Form
}

func (c custom) Grammar() *asm.Grammar { return c.form.Grammar }
func (c custom) Print(p *asm.Printer)  { c.form.Print(p, c.Op) }

// PlainType defines a dialect's type that has no parameters.
func PlainType(t ir.OpaqueType) ir.TypeDef {
	return ir.TypeDef{Name: string(t[1:]), Parse: func(body string, _ func(string) (ir.Type, error)) (ir.Type, error) {
		if body != "" {
			return nil, fmt.Errorf("%v takes no parameters", t)
		}
		return t, nil
	}}
}
