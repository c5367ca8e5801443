package migraphx

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

var (
	arrowGrammar   = asm.NewGrammar[arrowSyntax]()
	castGrammar    = asm.NewGrammar[castSyntax]()
	scaledGrammar  = asm.NewGrammar[scaledSyntax]()
	literalGrammar = asm.NewGrammar[literalSyntax]()
	yieldGrammar   = asm.NewGrammar[yieldSyntax]()
)

// %a, %b {attrs} : T, T -> T
type arrowSyntax struct {
	Call     *callSyntax     `parser:"  @@"`
	Operands asm.Operands    `parser:"| @@"`
	Attrs    asm.Dict        `parser:"  @@?"`
	Types    []asm.ShortType `parser:"  ':' @@ (',' @@)*"`
	Result   asm.ShortType   `parser:"  '->' @@"`
}

// (%a, %b) {attrs} : (T, T) -> T is how rocMLIR wrote these ops until 2023. It is read, but never printed.
type callSyntax struct {
	Operands asm.Operands `parser:"'(' @@ ')'"`
	Attrs    asm.Dict     `parser:"@@?"`
	Type     asm.Type     `parser:"':' @@"`
}

func (s *callSyntax) resolve(r *asm.Resolver) {
	t := asm.TypeAs[ir.FunctionType](r, s.Type, "a function type")
	r.TypedOperands(s.Operands, t.Inputs())
	r.Attrs(s.Attrs)
	r.Results(t.Results()...)
}

func (s arrowSyntax) Resolve(r *asm.Resolver) {
	if s.Call != nil {
		s.Call.resolve(r)
		return
	}
	types := make([]ir.Type, len(s.Types))
	for i, t := range s.Types {
		types[i] = r.ShortType(t, shapedName)
	}
	r.TypedOperands(s.Operands, types)
	r.Attrs(s.Attrs)
	r.Results(r.ShortType(s.Result, shapedName))
}

// Grammar implements asm.Custom.
func (node) Grammar() *asm.Grammar { return arrowGrammar }

// Print implements asm.Custom.
func (op node) Print(p *asm.Printer) { printOp(p, op.Op, op.NumOperands(), "->") }

// printOp writes the usual form. As upstream does, it spells in full the types of operands past the required ones.
func printOp(p *asm.Printer, op *ir.Op, required int, arrow string, except ...string) {
	p.Printf(" %v", op.Operands())
	p.Attrs(except...)
	separator := " : "
	for i, v := range op.Operands() {
		p.Printf(separator)
		if separator = ", "; i < required {
			p.ShortType(v.Type(), shapedName)
		} else {
			p.Printf("%v", v.Type())
		}
	}
	p.Printf(" %v ", arrow)
	p.ShortType(op.Result(0).Type(), shapedName)
}

// %a {attrs} : T to T
type castSyntax struct {
	Operand asm.Operand   `parser:"@@"`
	Attrs   asm.Dict      `parser:"@@?"`
	From    asm.ShortType `parser:"':' @@"`
	To      asm.ShortType `parser:"'to' @@"`
}

func (s castSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.ShortType(s.From, shapedName), s.Operand)
	r.Attrs(s.Attrs)
	r.Results(r.ShortType(s.To, shapedName))
}

// Grammar implements asm.Custom.
func (op Elementwise) Grammar() *asm.Grammar {
	if op.rule.isCast {
		return castGrammar
	}
	return arrowGrammar
}

// Print implements asm.Custom.
func (op Elementwise) Print(p *asm.Printer) {
	switch {
	case op.rule.isCast:
		printOp(p, op.Op, 1, "to")
	case op.Def().Operands == ir.Variadic:
		printOp(p, op.Op, 2, "->")
	default:
		op.node.Print(p)
	}
}

// Grammar implements asm.Custom.
func (Bridge) Grammar() *asm.Grammar { return castGrammar }

// Print implements asm.Custom.
func (op Bridge) Print(p *asm.Printer) { printOp(p, op.Op, 1, "to") }

// %a scaled by %sa, %b scaled by %sb {attrs} : T scaled by T, T scaled by T -> T
type scaledSyntax struct {
	A          asm.Operand   `parser:"@@"`
	ScaleA     asm.Operand   `parser:"('scaled' 'by' @@)?"`
	B          asm.Operand   `parser:"',' @@"`
	ScaleB     asm.Operand   `parser:"('scaled' 'by' @@)?"`
	Attrs      asm.Dict      `parser:"@@?"`
	TypeA      asm.ShortType `parser:"':' @@"`
	TypeScaleA asm.ShortType `parser:"('scaled' 'by' @@)?"`
	TypeB      asm.ShortType `parser:"',' @@"`
	TypeScaleB asm.ShortType `parser:"('scaled' 'by' @@)?"`
	Result     asm.ShortType `parser:"'->' @@"`
}

func (s scaledSyntax) Resolve(r *asm.Resolver) {
	if s.ScaleA.Present() != s.TypeScaleA.Present() || s.ScaleB.Present() != s.TypeScaleB.Present() {
		r.Failf("needs 'scaled by' on an operand exactly when it is on that operand's type")
	}
	r.Operands(r.ShortType(s.TypeA, shapedName), s.A)
	r.Operands(r.ShortType(s.TypeB, shapedName), s.B)
	r.Operands(r.ShortType(s.TypeScaleA, shapedName), s.ScaleA)
	r.Operands(r.ShortType(s.TypeScaleB, shapedName), s.ScaleB)
	r.Attrs(s.Attrs)
	if r.Dict(s.Attrs).Get(segmentSizes) == nil {
		r.Set(segmentSizes, segments(s.ScaleA.Present()))
	}
	r.Results(r.ShortType(s.Result, shapedName))
}

// Grammar implements asm.Custom.
func (op Dot) Grammar() *asm.Grammar {
	if op.quantized {
		return scaledGrammar
	}
	return arrowGrammar
}

// Print implements asm.Custom.
func (op Dot) Print(p *asm.Printer) {
	switch {
	case !op.quantized:
		op.node.Print(p)
	case !op.IsScaled():
		printOp(p, op.Op, 2, "->", segmentSizes)
	default:
		p.Printf(" %v scaled by %v, %v scaled by %v", op.Operand(0), op.Operand(2), op.Operand(1), op.Operand(3))
		p.Attrs(segmentSizes)
		p.Printf(" : %v scaled by %v, %v scaled by %v -> %v", op.In(0).short(), op.In(2), op.In(1).short(), op.In(3), op.Out().short())
	}
}

// (dense<...> : tensor<...>) {attrs} : T
type literalSyntax struct {
	Value  asm.Attr      `parser:"'(' @@ ')'"`
	Attrs  asm.Dict      `parser:"@@?"`
	Result asm.ShortType `parser:"':' @@"`
}

func (s literalSyntax) Resolve(r *asm.Resolver) {
	r.Set("value", r.Attr(s.Value))
	r.Attrs(s.Attrs)
	r.Results(r.ShortType(s.Result, shapedName))
}

// Grammar implements asm.Custom.
func (Literal) Grammar() *asm.Grammar { return literalGrammar }

// Print implements asm.Custom.
func (op Literal) Print(p *asm.Printer) {
	p.Printf("(%v)", op.Attr("value"))
	p.Attrs("value")
	p.Printf(" : %v", op.Out().short())
}

// {attrs} %a : T
type yieldSyntax struct {
	Attrs   asm.Dict      `parser:"@@?"`
	Operand asm.Operand   `parser:"(@@"`
	Type    asm.ShortType `parser:"':' @@)?"`
}

func (s yieldSyntax) Resolve(r *asm.Resolver) {
	r.Attrs(s.Attrs)
	r.Operands(r.ShortType(s.Type, shapedName), s.Operand)
}

// Grammar implements asm.Custom.
func (Yield) Grammar() *asm.Grammar { return yieldGrammar }

// Print implements asm.Custom.
func (op Yield) Print(p *asm.Printer) {
	p.Attrs()
	for _, v := range op.Operands() {
		p.Printf(" %v : %v", v, TypeOf(v).short())
	}
}
