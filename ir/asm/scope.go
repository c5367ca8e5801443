package asm

import (
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// scope holds the names of values within one isolated op.
type scope struct {
	visible map[string]definition
	order   []string // visible's keys, oldest first
	// Uses that came before their definition, which is legal between blocks.
	waiting map[string][]*forwardUse
	forward []*forwardUse
}

// definition is a block argument, or a run of an op's results.
type definition struct {
	first     *ir.Value
	count, at int
}

type forwardUse struct {
	use                span
	placeholder, value *ir.Value
}

// isolated runs parse with no name of the outside visible.
func (p *parser) isolated(parse func()) {
	outer := p.scope
	p.scope = &scope{visible: map[string]definition{}}
	parse()
	for _, f := range p.scope.forward {
		if f.value == nil {
			p.failf(f.use.start, "use of undeclared SSA value name '%s'", p.slice(f.use))
		}
		f.placeholder.ReplaceUses(f.value)
	}
	p.scope = outer
}

// forget hides all but the oldest count names.
func (s *scope) forget(count int) {
	for _, name := range s.order[count:] {
		delete(s.visible, name)
	}
	s.order = s.order[:count]
}

func (p *parser) define(o span, first *ir.Value, count int) {
	s, name := p.scope, p.slice(o)
	if strings.Contains(name, "#") {
		p.failf(o.start, "a definition cannot have a result number")
	}
	if earlier, ok := s.visible[name]; ok {
		fail(p.locate(o.start).Errorf("redefinition of SSA value '%s'", name).Notef(p.locate(earlier.at), "previously defined here"))
	}
	d := definition{first, count, o.start}
	s.visible[name], s.order = d, append(s.order, name)
	for _, f := range s.waiting[name] {
		f.value = p.pick(d, f.use, f.placeholder.Type())
	}
	delete(s.waiting, name)
}

// use returns the value that o names, which must have type t. If t is nil, the value must be defined already.
func (p *parser) use(o span, t ir.Type) *ir.Value {
	s := p.scope
	name, _, _ := strings.Cut(p.slice(o), "#")
	if d, ok := s.visible[name]; ok {
		return p.pick(d, o, t)
	}
	if t == nil {
		p.failf(o.start, "use of undeclared SSA value name '%s'", name)
	}
	if s.waiting == nil {
		s.waiting = map[string][]*forwardUse{}
	}
	f := &forwardUse{use: o, placeholder: ir.NewBlock(t).Arg(0)}
	s.waiting[name], s.forward = append(s.waiting[name], f), append(s.forward, f)
	return f.placeholder
}

func (p *parser) pick(d definition, o span, t ir.Type) *ir.Value {
	v := d.first
	if name, digits, numbered := strings.Cut(p.slice(o), "#"); numbered {
		number, err := strconv.Atoi(digits)
		if err != nil || number >= d.count {
			p.failf(o.start, "'%s' names %d value(s), so it has no #%s", name, d.count, digits)
		}
		if number > 0 {
			v = v.Op().Result(v.Index() + number)
		}
	}
	if t != nil && v.Type() != t {
		fail(p.locate(o.start).Errorf("use of value '%s' expects different type than prior uses: '%v' vs '%v'", p.slice(o), t, v.Type()).
			Notef(p.locate(d.at), "defined here"))
	}
	return v
}
