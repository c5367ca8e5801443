package asm

import (
	"maps"
	"slices"
	"strings"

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

// statement is an op, a block's header or an alias, before it is given meaning.
type statement struct {
	results []resultGroup
	head    token // the op's name, the block's label or the alias
	def     *ir.OpDef
	grammar *Grammar
	syntax  Syntax
	tokens  []token // that syntax was read from
	loc     span
}

// resultGroup is %name, or %name:count.
type resultGroup struct {
	name  span
	count int
}

func (p *regionParser) statements(text span) {
	w := &window{scanner: p.scan(text)}
	if last := len(p.spare) - 1; last >= 0 {
		w.buffer, p.spare = p.spare[last], p.spare[:last]
	}
	var s statement
	for r := new(Resolver); w.peek(0).kind != lexer.EOF; w.discard() {
		previous := attempt{s.grammar, span{s.head.end, text.end}}
		s = statement{results: s.results[:0]}
		if err := p.read(&s, w); err != nil {
			p.failSyntax(err, previous, attempt{s.grammar, span{s.head.end, text.end}})
		}
		p.count(s.head.start, w.taken)
		*r = Resolver{Def: s.def, Loc: p.locate(s.head.start), p: p, head: s.head.span, tokens: s.tokens}
		if s.syntax.Resolve(r); s.def != nil {
			p.addOp(r.op(), &s)
		}
	}
	p.spare = append(p.spare, w.buffer[:0])
	p.checkLabels()
}

func (p *regionParser) read(s *statement, w *window) *syntaxError {
	if err := s.readResults(w); err != nil {
		return err
	}
	s.head = w.take(1)[0]
	switch kind, isOp := s.head.kind, len(s.results) > 0; {
	case kind == tokenString:
		s.def, s.grammar = p.genericDef(s.head.span), genericGrammar
	case kind == tokenIdent:
		s.def, s.grammar = p.customDef(s.head.span)
	case kind == tokenLabel && !isOp && !p.isFile:
		s.grammar = headerGrammar
	case (kind == tokenHash || kind == tokenBang) && !isOp && p.isFile:
		s.grammar = aliasGrammar
	default:
		return &syntaxError{at: s.head.start, message: "expected an operation's name"}
	}
	if p.memos[s.grammar] == nil {
		p.memos[s.grammar] = &memo{}
	}
	found, err := p.memos[s.grammar].match(w, s.grammar)
	if s.syntax, s.tokens = found.syntax, w.take(found.tokens); s.def != nil && w.peek(0).kind == tokenLoc {
		s.loc = w.take(1)[0].span
	}
	return err
}

func (s *statement) readResults(w *window) *syntaxError {
	if w.peek(0).kind != tokenValue {
		return nil
	}
	for len(s.results) == 0 || w.accept(",") {
		w.checkOpTokens(w.taken)
		if w.peek(0).kind != tokenValue {
			return w.expected("an SSA value")
		}
		group := resultGroup{name: w.take(1)[0].span, count: 1}
		if w.accept(":") {
			count, err := parseMagnitude(w.slice(w.peek(0).span))
			if err != nil || count < 1 || count > MaxFileSize {
				return w.expected("a positive number of results")
			}
			w.take(1)
			group.count = int(count)
		}
		s.results = append(s.results, group)
	}
	if !w.accept("=") {
		return w.expected("'=' after SSA name")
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

func (p *regionParser) addOp(op *ir.Op, s *statement) {
	if p.block == nil {
		p.block = ir.NewBlock()
		p.region.Append(p.block)
	}
	p.block.Append(op)
	if s.loc.present() {
		p.relocations = append(p.relocations, relocation{s.loc, func(loc ir.Location) { op.Loc = loc }})
	}
	named := 0
	for _, group := range s.results {
		named += group.count
	}
	if named > 0 && named != op.NumResults() {
		p.failf(s.results[0].name.start, "operation defines %d results but was provided %d to bind", op.NumResults(), named)
	}
	next := 0
	for _, group := range s.results {
		p.define(group.name, op.Result(next), group.count)
		next += group.count
	}
}
