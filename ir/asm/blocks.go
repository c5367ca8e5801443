package asm

import "github.com/convir/convir/ir"

// labelled is a block that has a name, and perhaps no header yet.
type labelled struct {
	block     *ir.Block
	firstSeen int
}

// headerSyntax is what follows a block's label.
type headerSyntax struct {
	Args []Arg `parser:"('(' (@@ (',' @@)*)? ')')? ':'"`
}

var headerGrammar = NewGrammar[headerSyntax]()

func (s *headerSyntax) Resolve(r *Resolver) {
	r.p.startBlock(r.head)
	for _, arg := range s.Args {
		if arg.Attrs.Present() {
			r.p.failf(r.text(arg.Attrs.run).start, "a block's argument cannot have attributes")
		}
	}
	r.p.addArgs(r, r.Bind(s.Args...))
}

func (p *regionParser) startBlock(l span) {
	if p.block != nil && p.block.First() == nil && p.labels == nil {
		p.failf(l.start, "the entry block takes its arguments from the op, so it cannot have a label")
	}
	if p.block = p.blockNamed(l); p.block.Region() != nil {
		p.failf(l.start, "redefinition of block '%s'", p.slice(l))
	}
	p.region.Append(p.block)
}

func (p *regionParser) addArgs(r *Resolver, args []Binding) {
	for _, arg := range args {
		v, name := p.block.AddArg(arg.Type), r.text(arg.Name.run)
		p.define(name, v, 1)
		v.SetLoc(p.locate(name.start))
		if arg.loc.Present() {
			p.relocations = append(p.relocations, relocation{r.text(arg.loc.run), v.SetLoc})
		}
	}
}

func (p *regionParser) blockNamed(l span) *ir.Block {
	name := p.slice(l)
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
