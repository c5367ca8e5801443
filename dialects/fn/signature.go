package fn

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// Signature is the syntax that function-like ops share:
//
//	private @name(%x: f32 {attrs}) -> (f32 {attrs})
type Signature struct {
	Visibility string       `parser:"@('private' | 'public' | 'nested')?"`
	Name       asm.Symbol   `parser:"@@"`
	Args       []asm.Arg    `parser:"'(' (@@ (',' @@)*"`
	Unnamed    []attributed `parser:"    | @@ (',' @@)*)? ')'"`
	Results    []attributed `parser:"('->' ('(' (@@ (',' @@)*)? ')'"`
	OnlyResult asm.Type     `parser:"      | @@))?"`
}

type attributed struct {
	Type  asm.Type `parser:"@@"`
	Attrs asm.Dict `parser:"@@?"`
}

// Declare gives the op its name, type and attribute lists, and returns the arguments for its body.
func (s *Signature) Declare(r *asm.Resolver) []asm.Binding {
	args, results := s.Unnamed, s.Results
	for _, arg := range s.Args {
		args = append(args, attributed{arg.Type, arg.Attrs})
	}
	if s.OnlyResult.Present() {
		results = []attributed{{Type: s.OnlyResult}}
	}
	r.SymbolName(s.Name)
	r.Set(TypeAttr, ir.TypeAttr{Type: ir.Function(declare(r, ArgAttrsAttr, args), declare(r, ResultAttrsAttr, results))})
	if s.Visibility != "" {
		r.Set(VisibilityAttr, ir.StringAttr(s.Visibility))
	}
	return r.Bind(s.Args...)
}

// declare sets the named list of attributes, and returns the types.
func declare(r *asm.Resolver, name string, items []attributed) []ir.Type {
	types, dicts := make([]ir.Type, len(items)), make([]ir.DictAttr, len(items))
	for i, item := range items {
		types[i], dicts[i] = r.Type(item.Type), r.Dict(item.Attrs)
	}
	r.Set(name, dictList(dicts))
	return types
}

// SignatureAttrs returns the names of the attributes that PrintSignature shows, and then others.
func SignatureAttrs(others ...string) []string {
	return append([]string{ir.SymbolName, VisibilityAttr, TypeAttr, ArgAttrsAttr, ResultAttrsAttr}, others...)
}

// PrintSignature prints a space and what Signature reads.
func (f Func) PrintSignature(p *asm.Printer) {
	if visibility := f.TextAttr(VisibilityAttr); visibility != "" {
		p.Printf(" %v", visibility)
	}
	inputs, results := f.Type().Inputs(), f.Type().Results()
	p.Printf(" %v", ir.Symbol(f.SymbolName()))
	printAttributed(p, f.Body(), inputs, f.dicts(ArgAttrsAttr, len(inputs)))
	if len(results) == 0 {
		return
	}
	p.Printf(" -> ")
	if dicts := f.dicts(ResultAttrsAttr, len(results)); len(dicts) == 1 && dicts[0].Len() == 0 {
		p.ResultTypes(results)
	} else {
		printAttributed(p, nil, results, dicts)
	}
}

// printAttributed prints types with their attributes, as the arguments of block if there is one.
func printAttributed(p *asm.Printer, block *ir.Block, types []ir.Type, dicts []ir.DictAttr) {
	p.Printf("(")
	for i, t := range types {
		if i > 0 {
			p.Printf(", ")
		}
		if block != nil {
			p.Arg(block.Arg(i), dicts[i])
		} else {
			p.Printf("%v", t)
			p.OptionalDict(" ", dicts[i])
		}
	}
	p.Printf(")")
}

type funcSyntax struct {
	Signature Signature  `parser:"@@"`
	Attrs     asm.Dict   `parser:"('attributes' @@)?"`
	Body      asm.Region `parser:"@@?"`
}

var funcGrammar = asm.NewGrammar[funcSyntax]()

func (s *funcSyntax) Resolve(r *asm.Resolver) {
	r.Attrs(s.Attrs)
	if body := r.Region(s.Body, s.Signature.Declare(r)...); s.Body.Present() {
		r.EnsureBlock(body, nil)
	}
}

// Grammar implements asm.Custom.
func (Func) Grammar() *asm.Grammar { return funcGrammar }

// DefaultDialect lets a body say "return" and "call".
func (Func) DefaultDialect() string { return "func" }

// Print implements asm.Custom.
func (f Func) Print(p *asm.Printer) {
	f.PrintSignature(p)
	p.KeywordAttrs(SignatureAttrs()...)
	if f.Body() != nil {
		p.Printf(" ")
		p.Region(f.Regions()[0], asm.HideEntryArgs)
	}
}
