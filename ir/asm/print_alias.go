package asm

import (
	"fmt"
	"strconv"

	"github.com/convir/convir/ir"
)

// aliasTable names things in the order that they are met: #map, #map1, ...
type aliasTable[T comparable] struct {
	names map[T]string
	order []T
	early map[T]bool // locations that must be defined before the IR
}

func (t *aliasTable[T]) name(prefix string, item T) string {
	name, ok := t.names[item]
	if !ok {
		if name = prefix; len(t.order) > 0 {
			name += strconv.Itoa(len(t.order))
		} else {
			t.names, t.early = map[T]string{}, map[T]bool{}
		}
		t.names[item], t.order = name, append(t.order, item)
	}
	return name
}

// place is a location by its spelling.
type place struct {
	file      string
	line, col int32
	known     bool
}

func placeOf(loc ir.Location) place {
	if loc.Source == nil {
		return place{}
	}
	return place{loc.Source.Name, loc.Line, loc.Col, true}
}

func (p place) String() string {
	if !p.known {
		return "unknown"
	}
	return fmt.Sprintf("%v:%d:%d", ir.StringAttr(p.file), p.line, p.col)
}

func (p *Printer) mapAlias(m ir.MapAttr) string {
	if p.options.NoAliases {
		return m.String()
	}
	return p.maps.name("#map", m)
}

func (p *Printer) locationAlias(loc ir.Location, early bool) string {
	if !p.options.DebugInfo {
		return ""
	}
	if p.options.NoAliases {
		return placeOf(loc).String()
	}
	name := p.locations.name("#loc", placeOf(loc))
	if early {
		p.locations.early[placeOf(loc)] = true
	}
	return name
}

// aliasDefinitions returns the lines that go before and after the IR.
func (p *Printer) aliasDefinitions() (before, after []byte) {
	for _, at := range p.locations.order {
		side := &after
		if p.locations.early[at] {
			side = &before
		}
		*side = fmt.Appendf(*side, "%s = loc(%v)\n", p.locations.names[at], at)
	}
	for _, m := range p.maps.order {
		before = fmt.Appendf(before, "%s = %v\n", p.maps.names[m], m)
	}
	return before, after
}
