package asm

import (
	"math"
	"strings"

	"github.com/convir/convir/ir"
)

// measured is a type or attribute with the cost of spelling it without aliases.
type measured[T any] struct {
	value           T
	expanded, depth int
}

// measure runs read, and notes how much it took from aliases and how deep it went.
func measure[T any](r *reader, read func() T) measured[T] {
	p := r.p
	expanded, deepest := p.expanded, p.deepest
	p.deepest = r.depth
	m := measured[T]{value: read()}
	m.expanded, m.depth = p.expanded-expanded, p.deepest-r.depth
	p.deepest = max(p.deepest, deepest)
	return m
}

// use charges for one more use of m at the given offset.
func (m measured[T]) use(r *reader, at int) T {
	r.reach(at, r.depth+m.depth)
	if r.p.expanded += m.expanded; r.p.expanded > maxFileExpansion {
		r.failf(at, "aliases in this file expand to more than the limit of %d bytes", maxFileExpansion)
	}
	return m.value
}

// remember reads each spelling once.
func remember[T any](r *reader, cache map[string]measured[T], at span, read func() T) T {
	if m, ok := cache[r.slice(at)]; ok {
		return m.use(r, at.start)
	}
	m := measure(r, read)
	cache[r.slice(at)] = m
	return m.value
}

// alias returns what #name or !name stands for. A type comes as an ir.TypeAttr.
func (r *reader) alias(name span) ir.Attr {
	m, ok := r.p.aliases[r.slice(name)]
	if !ok {
		r.failf(name.start, "undefined alias '%s'", r.slice(name))
	}
	return m.use(r, name.start)
}

func (p *parser) defineAlias(at span, value span) {
	name, r := p.slice(at), p.reader(value)
	if strings.ContainsAny(name, ".<") {
		p.failf(at.start, "an alias's name cannot hold '.' or '<'")
	}
	_, taken := p.aliases[name]
	if _, isLocation := p.locationAliases[name]; taken || isLocation {
		p.failf(at.start, "redefinition of alias '%s'", name)
	}
	if name[0] == '#' && strings.HasPrefix(p.slice(value), "loc") {
		p.locationAliases[name] = r.location()
		return
	}
	m := measure(r, func() ir.Attr {
		if name[0] == '!' {
			return ir.TypeAttr{Type: r.onlyType()}
		}
		return r.attr()
	})
	if m.expanded > maxAliasExpansion {
		p.failf(at.start, "alias '%s' expands to more than the limit of %d bytes", name, maxAliasExpansion)
	}
	m.expanded += value.end - value.start
	p.aliases[name] = m
}

// aliasSyntax is what follows an alias's name.
type aliasSyntax struct {
	Value Attr `parser:"'=' @@"`
}

var aliasGrammar = NewGrammar[aliasSyntax]()

func (s *aliasSyntax) Resolve(r *Resolver) { r.p.defineAlias(r.head, r.text(s.Value.run)) }

// location reads loc(...). Of a name, a call site or a fusion, it keeps the first place in a file.
func (r *reader) location() ir.Location {
	_, parentheses := r.split(r.next())
	body := r.within(parentheses.inside())
	loc := body.place()
	body.expectEnd("')'")
	return loc
}

func (r *reader) place() (loc ir.Location) {
	r.descend()
	defer func() { r.depth-- }()
	merge := func() {
		if next := r.place(); loc.Source == nil {
			loc = next
		}
	}
	switch t := r.next(); {
	case t.kind == tokenHash:
		var ok bool
		if loc, ok = r.p.locationAliases[r.slice(t.span)]; !ok {
			r.failf(t.start, "undefined location alias '%s'", r.slice(t.span))
		}
	case t.kind == tokenString && r.accept(":"):
		loc = r.filePlace(r.unquote(t.span))
	case t.kind == tokenString:
		if r.accept("(") {
			merge()
			r.expect(")")
		}
	case r.slice(t.span) == "callsite":
		r.expect("(")
		merge()
		r.expect("at")
		merge()
		r.expect(")")
	case r.slice(t.span) == "fused":
		if r.accept("<") {
			r.attr()
			r.expect(">")
		}
		r.expect("[")
		r.list("]", merge)
	case r.slice(t.span) != "unknown":
		r.failExpected(t.start, "a location")
	}
	return loc
}

// filePlace reads line[:column][ to [line]:column], and keeps the start.
func (r *reader) filePlace(name string) ir.Location {
	number := func() int32 {
		return int32(min(r.magnitude(r.expectToken(tokenInt, "an integer").span), math.MaxInt32))
	}
	if r.p.files[name] == nil {
		r.p.files[name] = &ir.Source{Name: name}
	}
	loc := ir.Location{Source: r.p.files[name], Line: number()}
	if r.accept(":") {
		loc.Col = number()
	}
	if r.accept("to") {
		if r.skipSpace() != ':' {
			number()
		}
		r.expect(":")
		number()
	}
	return loc
}
