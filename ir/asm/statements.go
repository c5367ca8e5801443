package asm

import (
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/nearest"
)

// regionParser reads the statements of one region, or of the file.
type regionParser struct {
	*parser
	region *ir.Region
	block  *ir.Block // where ops go; nil before the first
	isFile bool
	labels map[string]*labelled
}

type labelled struct {
	block     *ir.Block
	firstSeen int
}

// statement is an op, a block's header or an alias, before it is given meaning.
type statement struct {
	results []resultGroup
	head    token // the op's name, the block's label or the alias
	def     *ir.OpDef
	grammar *Grammar
	syntax  Syntax
	loc     location
	alias   Attr
}

// resultGroup is %name, or %name:count.
type resultGroup struct {
	name  Operand
	count Int
}

func (p *regionParser) statements(text span) {
	w := p.window(text)
	var s statement
	read := func(tokens *lexer.PeekingLexer) error {
		s = statement{results: s.results[:0]}
		return p.read(&s, tokens)
	}
	for !w.Peek().EOF() {
		previous := attempt{s.grammar, span{s.head.end, text.end}}
		if err := w.read(read); err != nil {
			p.failSyntax(p.furthest(err, previous, attempt{s.grammar, span{s.head.end, text.end}}), s.head.start)
		}
		switch s.head.kind {
		case tokenHash, tokenBang:
			p.defineAlias(s.head.span, s.alias)
		case tokenLabel:
			p.startBlock(label{s.head.span}, s.syntax)
		default:
			p.addOp(&s)
		}
	}
	p.checkLabels()
}

// read takes one statement's tokens, and changes nothing but s.
func (p *regionParser) read(s *statement, tokens *lexer.PeekingLexer) (err error) {
	if err := s.readResults(tokens); err != nil {
		return err
	}
	head := tokens.Peek()
	s.head = token{head.Type, spanOf(head)}
	switch isOp := len(s.results) > 0; {
	case head.Type == tokenString:
		s.def, s.grammar = p.genericDef(s.head.span), genericGrammar
	case head.Type == tokenIdent:
		s.def, s.grammar = p.customDef(s.head.span)
	case head.Type == tokenLabel && !isOp && !p.isFile:
		s.grammar = headerGrammar
	case (head.Type == tokenHash || head.Type == tokenBang) && !isOp && p.isFile:
		if tokens.Next(); !accept(tokens, "=") {
			return expected(tokens, "'=' after an alias's name")
		}
		return required(tokens, s.alias.Parse(tokens), "an attribute or a type")
	default:
		return participle.Errorf(head.Pos, "expected an operation's name")
	}
	tokens.Next()
	if s.syntax, err = s.grammar.parse(tokens); err == nil && s.def != nil && tokens.Peek().Type == tokenLoc {
		err = s.loc.Parse(tokens)
	}
	return err
}

func (s *statement) readResults(tokens *lexer.PeekingLexer) error {
	if tokens.Peek().Type != tokenValue {
		return nil
	}
	for len(s.results) == 0 || accept(tokens, ",") {
		group := resultGroup{count: 1}
		if group.name.Parse(tokens) != nil {
			return expected(tokens, "an SSA value")
		}
		if accept(tokens, ":") && (group.count.Parse(tokens) != nil || group.count < 1 || group.count > MaxFileSize) {
			return expected(tokens, "a positive number of results")
		}
		s.results = append(s.results, group)
	}
	if !accept(tokens, "=") {
		return expected(tokens, "'=' after SSA name")
	}
	return nil
}

func (p *parser) genericDef(quoted span) *ir.OpDef {
	name := p.unquote(quoted)
	if p.opDefs[name] == nil {
		if p.dialects[dialectOf(name)] || name == "" {
			p.failUnknownOp(quoted.start, name)
		}
		p.requireUnregistered(quoted.start, "op", name)
		p.opDefs[name] = ir.DefineUnregistered(name)
	}
	return p.opDefs[name]
}

func (p *parser) customDef(at span) (*ir.OpDef, *Grammar) {
	name := p.slice(at)
	def := p.opDefs[name]
	for i := len(p.defaultDialects) - 1; def == nil && i >= 0; i-- {
		def = p.opDefs[p.defaultDialects[i]+"."+name]
	}
	if def == nil {
		p.failUnknownOp(at.start, name)
	}
	custom, ok := viewOf(def, nil).(Custom)
	if !ok {
		p.failf(at.start, "'%s' has no custom form; write it in generic form, with its name in quotes", name)
	}
	return def, custom.Grammar()
}

func (p *parser) failUnknownOp(at int, name string) {
	known := slices.Sorted(maps.Keys(p.opDefs))
	if !strings.Contains(name, ".") {
		for i := range known {
			known[i] = strings.TrimPrefix(strings.TrimPrefix(known[i], "func."), "builtin.")
		}
	}
	p.failf(at, "unknown op '%s'%s", name, nearest.Hint(name, known))
}

func (p *regionParser) addOp(s *statement) {
	if p.block == nil {
		p.block = ir.NewBlock()
		p.region.Append(p.block)
	}
	r := Resolver{Def: s.def, Loc: p.locate(s.head.start), p: p}
	s.syntax.Resolve(&r)
	op := r.op()
	p.block.Append(op)
	if s.loc.Present() {
		p.relocations = append(p.relocations, relocation{s.loc.span, func(loc ir.Location) { op.Loc = loc }})
	}
	named := 0
	for _, group := range s.results {
		named += int(group.count)
	}
	if named > 0 && named != op.NumResults() {
		p.failf(s.results[0].name.start, "operation defines %d results but was provided %d to bind", op.NumResults(), named)
	}
	next := 0
	for _, group := range s.results {
		p.define(group.name, op.Result(next), int(group.count))
		next += int(group.count)
	}
}

// headerSyntax is what follows a block's label.
type headerSyntax struct {
	Args []Arg `parser:"('(' (@@ (',' @@)*)? ')')? ':'"`
}

var headerGrammar = NewGrammar[headerSyntax]()

func (s *headerSyntax) Resolve(r *Resolver) {
	for _, arg := range s.Args {
		if arg.Attrs.Present() {
			r.p.failf(arg.Attrs.start, "a block's argument cannot have attributes")
		}
	}
	r.p.addArgs(r.Bind(s.Args...))
}

func (p *regionParser) startBlock(l label, header Syntax) {
	if p.block != nil && p.block.First() == nil && p.labels == nil {
		p.failf(l.start, "the entry block takes its arguments from the op, so it cannot have a label")
	}
	if p.block = p.blockNamed(l); p.block.Region() != nil {
		p.failf(l.start, "redefinition of block '%s'", p.slice(l.span))
	}
	p.region.Append(p.block)
	header.Resolve(&Resolver{p: p})
}

func (p *regionParser) addArgs(args []Binding) {
	for _, arg := range args {
		v := p.block.AddArg(arg.Type)
		p.define(arg.Name, v, 1)
		v.SetLoc(p.locate(arg.Name.start))
		if arg.loc.Present() {
			p.relocations = append(p.relocations, relocation{arg.loc.span, v.SetLoc})
		}
	}
}

func (p *regionParser) blockNamed(l label) *ir.Block {
	name := p.slice(l.span)
	if p.labels == nil {
		p.labels = map[string]*labelled{}
	}
	if p.labels[name] == nil {
		p.labels[name] = &labelled{ir.NewBlock(), l.start}
	}
	return p.labels[name].block
}

func (p *regionParser) checkLabels() {
	first := len(p.text)
	for _, l := range p.labels {
		if l.block.Region() == nil {
			first = min(first, l.firstSeen)
		}
	}
	if first < len(p.text) {
		p.failf(first, "reference to an undefined block")
	}
}
