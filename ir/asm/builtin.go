package asm

import (
	"slices"

	"github.com/convir/convir/ir"
)

// genericSyntax is the form that every op has: "name"(operands)[successors] <{properties}> (regions) {attrs} : type.
type genericSyntax struct {
	Operands   Operands `parser:"'(' @@? ')'"`
	Successors []label  `parser:"('[' @@ (',' @@)* ']')?"`
	Properties Dict     `parser:"('<' @@ '>')?"`
	Regions    []Region `parser:"('(' @@ (',' @@)* ')')?"`
	Attrs      Dict     `parser:"@@?"`
	Type       Type     `parser:"':' @@"`
}

var genericGrammar = NewGrammar[genericSyntax]()

func (s *genericSyntax) Resolve(r *Resolver) {
	t := TypeAs[ir.FunctionType](r, s.Type, "a function type")
	r.TypedOperands(s.Operands, t.Inputs())
	r.Results(t.Results()...)
	r.Attrs(s.Properties)
	r.Attrs(s.Attrs)
	if r.Def.Traits&ir.Unregistered != 0 && s.Properties.Present() {
		// Only this op's text says which attributes are its own.
		r.Def = ir.DefineUnregistered(r.Def.Name)
		for _, e := range r.Dict(s.Properties).Entries() {
			r.Def.Properties = append(r.Def.Properties, e.Name)
		}
	}
	for _, l := range s.Successors {
		r.state.Successors = append(r.state.Successors, r.p.blockNamed(r.text(l.run)))
	}
	for _, region := range s.Regions {
		r.Region(region)
	}
}

func (p *Printer) generic(op *ir.Op) {
	p.Printf("%v(%v)", ir.StringAttr(op.Name()), op.Operands())
	if len(op.Successors()) > 0 {
		p.Printf("[%v]", op.Successors())
	}
	entries := op.Attrs.Entries()
	own := slices.DeleteFunc(entries, func(e ir.NamedAttr) bool { return !slices.Contains(op.Def().Properties, e.Name) })
	if len(own) > 0 {
		p.text(" <")
		p.entries(own)
		p.text(">")
	}
	if len(op.Regions()) > 0 {
		p.text(" (")
		commas(p, op.Regions(), func(r *ir.Region) { p.Region(r, showEmptyBlock) })
		p.text(")")
	}
	p.Attrs(op.Def().Properties...)
	p.text(" : ")
	p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results()))
}

// module gives ir.Module its syntax, which package ir cannot name.
type module struct{ *ir.Op }

// viewOf is def.View, for which a module has a custom form too.
func viewOf(def *ir.OpDef, op *ir.Op) ir.View {
	if def == ir.ModuleOp {
		return module{op}
	}
	return def.View(op)
}

type moduleSyntax struct {
	Name  Symbol `parser:"@@?"`
	Attrs Dict   `parser:"('attributes' @@)?"`
	Body  Region `parser:"@@"`
}

var moduleGrammar = NewGrammar[moduleSyntax]()

func (s *moduleSyntax) Resolve(r *Resolver) {
	r.SymbolName(s.Name)
	r.Attrs(s.Attrs)
	r.EnsureBlock(r.Region(s.Body), nil)
}

func (module) Grammar() *Grammar      { return moduleGrammar }
func (module) DefaultDialect() string { return "builtin" }

func (m module) Print(p *Printer) {
	if name, ok := m.Attr(ir.SymbolName).(ir.StringAttr); ok {
		p.Printf(" %v", ir.Symbol(string(name)))
		p.KeywordAttrs(ir.SymbolName)
	} else {
		p.KeywordAttrs()
	}
	p.Printf(" %v", m.Regions()[0])
}
