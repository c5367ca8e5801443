package asm

import "github.com/convir/convir/ir"

// YieldGrammar reads the form of most terminators: {attrs} %a, %b : f32, f32. [Printer.Yield] prints it.
var YieldGrammar = NewGrammar[yieldSyntax]()

type yieldSyntax struct {
	Attrs    Dict     `parser:"@@?"`
	Operands Operands `parser:"(@@"`
	Types    Types    `parser:" ':' @@)?"`
}

func (s *yieldSyntax) Resolve(r *Resolver) {
	r.Attrs(s.Attrs)
	r.TypedOperands(s.Operands, r.Types(s.Types))
}

// Yield prints the op in the form that YieldGrammar reads.
func (p *Printer) Yield() {
	if p.Attrs(); p.op.NumOperands() > 0 {
		operands := p.op.Operands()
		p.Printf(" %v : %v", operands, ir.TypesOf(operands))
	}
}
