package vector

import (
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// %x {attrs} : T to U
type castSyntax struct {
	Source asm.Operand `parser:"@@"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'to' @@"`
}

func (s *castSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.From), s.Source)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

var castForm = signature.Form{Grammar: asm.NewGrammar[castSyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	p.Printf(" %v", op.Operand(0))
	p.Attrs()
	p.Printf(" : %v to %v", op.Operand(0).Type(), op.Result(0).Type())
}}

func (slice) Grammar() *asm.Grammar   { return castForm.Grammar }
func (op slice) Print(p *asm.Printer) { castForm.Print(p, op.Op) }

// %x, %y {attrs} : T, where T is the result's type
type listSyntax struct {
	Operands asm.Operands `parser:"@@"`
	Attrs    asm.Dict     `parser:"@@?"`
	Type     asm.Type     `parser:"':' @@"`
}

func (s *listSyntax) Resolve(r *asm.Resolver) {
	r.Operands(nil, s.Operands.List...)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Type))
}

var listForm = signature.Form{Grammar: asm.NewGrammar[listSyntax](), Print: func(p *asm.Printer, op *ir.Op) {
	p.Printf(" %v", op.Operands())
	p.Attrs()
	p.Printf(" : %v", op.Result(0).Type())
}}

// %v[2] {attrs} : T from V, or %x, %v[2] {attrs} : T into V
type elementSyntax struct {
	Operands asm.Operands `parser:"@@"`
	Position asm.Ints     `parser:"@@"`
	Attrs    asm.Dict     `parser:"@@?"`
	Elem     asm.Type     `parser:"':' @@"`
	Vector   asm.Type     `parser:"('from' | 'into') @@"`
}

var elementGrammar = asm.NewGrammar[elementSyntax]()

func (s *elementSyntax) Resolve(r *asm.Resolver) {
	elem, whole := r.Type(s.Elem), r.Type(s.Vector)
	if r.Def.View(nil).(Element).vector == 0 {
		r.TypedOperands(s.Operands, []ir.Type{whole})
		r.Results(elem)
	} else {
		r.TypedOperands(s.Operands, []ir.Type{elem, whole})
		r.Results(whole)
	}
	r.Set(staticPosition, ir.DenseInts(ir.I64, s.Position.List...))
	r.Attrs(s.Attrs)
}

// Grammar implements asm.Custom.
func (Element) Grammar() *asm.Grammar { return elementGrammar }

// Print implements asm.Custom.
func (op Element) Print(p *asm.Printer) {
	t := typeOf(op.Operand(op.vector))
	p.Printf(" %v[%v]", op.Operands(), op.Position())
	p.Attrs(staticPosition)
	p.Printf(" : %v %v %v", t.Elem(), []string{"from", "into"}[op.vector], t)
}

// %u, %v [0, 4] {attrs} : U, V
type shuffleSyntax struct {
	Operands asm.Operands `parser:"@@"`
	Mask     asm.Ints     `parser:"@@"`
	Attrs    asm.Dict     `parser:"@@?"`
	Types    asm.Types    `parser:"':' @@"`
}

var shuffleGrammar = asm.NewGrammar[shuffleSyntax]()

func (s *shuffleSyntax) Resolve(r *asm.Resolver) {
	types := r.Types(s.Types)
	r.TypedOperands(s.Operands, types)
	r.Set(maskAttr, ir.DenseInts(ir.I64, s.Mask.List...))
	r.Attrs(s.Attrs)
	r.Results(ir.Vector(ir.ElemOf(types[0]), len(s.Mask.List)))
}

func (shuffle) Grammar() *asm.Grammar { return shuffleGrammar }

func (op shuffle) Print(p *asm.Printer) {
	p.Printf(" %v [%v]", op.Operands(), op.Positions())
	p.Attrs(maskAttr)
	p.Printf(" : %v", ir.TypesOf(op.Operands()))
}

// <add>, %v, %start fastmath<fast> {attrs} : V into T. The flags permit reordering, which is not done, so they are dropped.
type reductionSyntax struct {
	Kind   Kind        `parser:"'<' @Ident '>'"`
	Vector asm.Operand `parser:"',' @@"`
	Start  asm.Operand `parser:"(',' @@)? ('fastmath' '<' Ident (',' Ident)* '>')?"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'into' @@"`
}

var reductionGrammar = asm.NewGrammar[reductionSyntax]()

func (s *reductionSyntax) Resolve(r *asm.Resolver) {
	r.Set(kindAttr, s.Kind.attr())
	r.Operands(r.Type(s.From), s.Vector)
	r.Operands(r.Type(s.To), s.Start)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

// Grammar implements asm.Custom.
func (Reduction) Grammar() *asm.Grammar { return reductionGrammar }

// Print implements asm.Custom.
func (op Reduction) Print(p *asm.Printer) {
	p.Printf(" <%v>, %v", string(op.Kind()), op.Operands())
	p.Attrs(op.Def().Properties...)
	p.Printf(" : %v into %v", op.Operand(0).Type(), op.Result(0).Type())
}

// %v, %m[%i] or %m[%i], %mask, %v; then {attrs} : M, V, with the mask's type before V, and "into V" after a masked load
type accessSyntax struct {
	Before  asm.Operands `parser:"@@"`
	Indices asm.Operands `parser:"'[' @@? ']'"`
	After   asm.Operands `parser:"(',' @@)?"`
	Attrs   asm.Dict     `parser:"@@?"`
	Types   asm.Types    `parser:"':' @@"`
	Result  asm.Type     `parser:"('into' @@)?"`
}

var accessGrammar = asm.NewGrammar[accessSyntax]()

func (s *accessSyntax) Resolve(r *asm.Resolver) {
	form, types := r.Def.View(nil).(Access), r.Types(s.Types)
	before, after := form.around()
	if len(types) != max(2, 1+after) || s.Result.Present() != (form.masked && !form.stores) {
		r.Failf("must be written like %s", r.Def.Example)
	}
	r.TypedOperands(s.Before, slices.Concat(types[1:1+before], types[:1]))
	r.Operands(ir.Index, s.Indices.List...)
	r.TypedOperands(s.After, types[1:1+after])
	if r.Attrs(s.Attrs); s.Result.Present() {
		r.Results(r.Type(s.Result))
	} else if !form.stores {
		r.Results(types[1])
	}
}

// Grammar implements asm.Custom.
func (Access) Grammar() *asm.Grammar { return accessGrammar }

// Print implements asm.Custom.
func (a Access) Print(p *asm.Printer) {
	before, _ := a.around()
	memory, indices := a.Memory()
	p.Printf(" %v[%v]", a.Operands()[:before+1], indices)
	types := []ir.Type{memory.Type(), a.Type()}
	if a.masked {
		p.Printf(", %v, %v", a.Mask(), a.Data())
		types = slices.Insert(types, 1, a.Mask().Type())
	}
	p.Attrs()
	if p.Printf(" : %v", types); a.masked && !a.stores {
		p.Printf(" into %v", a.Type())
	}
}
