package nvgpu

import (
	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// %m[%i]
type placeSyntax struct {
	Memory asm.Operand `parser:"@@"`
	Index  asm.Operand `parser:"'[' @@ ']'"`
}

func (s placeSyntax) declare(r *asm.Resolver, t asm.Type) {
	r.Operands(r.Type(t), s.Memory)
	r.Operands(ir.Index, s.Index)
}

// %m[%i] {attrs} : M -> V
type ldMatrixSyntax struct {
	Place  placeSyntax `parser:"@@"`
	Attrs  asm.Dict    `parser:"@@?"`
	Memory asm.Type    `parser:"':' @@"`
	Result asm.Type    `parser:"'->' @@"`
}

func (s *ldMatrixSyntax) Resolve(r *asm.Resolver) {
	s.Place.declare(r, s.Memory)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Result))
}

var ldMatrixForm = signature.Form{Grammar: asm.NewGrammar[ldMatrixSyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	p.Printf(" %v[%v]", op.Operand(0), op.Operand(1))
	p.Attrs()
	p.Printf(" : %v -> %v", op.Operand(0).Type(), op.Result(0).Type())
}}

// (%a, %b, %c) {attrs} : (A, B, C) -> C
type mmaSyntax struct {
	Operands asm.Operands `parser:"'(' @@ ')'"`
	Attrs    asm.Dict     `parser:"@@?"`
	Type     asm.Type     `parser:"':' @@"`
}

func (s *mmaSyntax) Resolve(r *asm.Resolver) {
	t := asm.TypeAs[ir.FunctionType](r, s.Type, "a function type")
	r.TypedOperands(s.Operands, t.Inputs())
	r.Attrs(s.Attrs)
	r.Results(t.Results()...)
}

var mmaForm = signature.Form{Grammar: asm.NewGrammar[mmaSyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	p.Printf("(%v)", op.Operands())
	p.Attrs()
	p.Printf(" : ")
	p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results()))
}}

// %from[%i], %to[%j], 8, %present {attrs} : From to To
type copySyntax struct {
	From     placeSyntax `parser:"@@"`
	To       placeSyntax `parser:"',' @@"`
	Count    asm.Int     `parser:"',' @@"`
	Present  asm.Operand `parser:"(',' @@)?"`
	Attrs    asm.Dict    `parser:"@@?"`
	FromType asm.Type    `parser:"':' @@"`
	ToType   asm.Type    `parser:"'to' @@"`
}

func (s *copySyntax) Resolve(r *asm.Resolver) {
	s.To.declare(r, s.ToType)
	s.From.declare(r, s.FromType)
	r.Operands(ir.Index, s.Present)
	r.Set(countAttr, ir.Int(ir.Index, int(s.Count)))
	r.Set(signature.SegmentSizes, ir.DenseInts(ir.I32, copySegments(s.Present.Present())...))
	r.Attrs(s.Attrs)
	r.Results(Token)
}

var copyForm = signature.Form{Grammar: asm.NewGrammar[copySyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	p.Printf(" %v[%v], %v[%v], %v", op.Operand(2), op.Operand(3), op.Operand(0), op.Operand(1), op.IntAttr(countAttr))
	if op.NumOperands() > copyPlaces {
		p.Printf(", %v", op.Operand(copyPlaces))
	}
	p.Attrs(countAttr, signature.SegmentSizes)
	p.Printf(" : %v to %v", op.Operand(2).Type(), op.Operand(0).Type())
}}

// %token, %token {attrs}
type tokensSyntax struct {
	Tokens asm.Operands `parser:"((?! @@ ('=' | ':')) @@)?"` // with none, the next op's results follow
	Attrs  asm.Dict     `parser:"@@?"`
}

func (s *tokensSyntax) Resolve(r *asm.Resolver) {
	r.Operands(Token, s.Tokens.List...)
	if r.Attrs(s.Attrs); r.Def.Results == 1 {
		r.Results(Token)
	}
}

var tokensForm = signature.Form{Grammar: asm.NewGrammar[tokensSyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	if op.NumOperands() == 0 { // upstream prints a bare name, but then takes the next op's result for a token
		p.Generic()
		return
	}
	p.Printf(" %v", op.Operands())
	p.Attrs()
}}
