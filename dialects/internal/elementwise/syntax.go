package elementwise

import (
	"slices"
	"strings"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// Tail is what follows the operands of any elementwise op: exact overflow<nsw> fastmath<nnan,ninf> {attrs} :
type Tail struct {
	Exact    bool     `parser:"@'exact'?"`
	Rounding string   `parser:"@('to_nearest_even' | 'downward' | 'upward' | 'toward_zero' | 'to_nearest_away')?"`
	Keyword  string   `parser:"(@('overflow' | 'fastmath')"`
	Flags    []string `parser:" '<' @Ident (',' @Ident)* '>')?"`
	Attrs    asm.Dict `parser:"@@? ':'"`
}

// Declare gives the op its flags and attributes.
func (s *Tail) Declare(r *asm.Resolver) {
	set := func(written, property string, value ir.Attr) {
		if !slices.Contains(r.Def.Properties, property) {
			r.Failf("does not take '%s'", written)
		}
		r.Set(property, value)
	}
	if s.Exact {
		set("exact", exactProperty, ir.UnitAttr{})
	}
	if s.Rounding != "" {
		set(s.Rounding, roundingProperty, ir.Int(ir.I32, slices.Index(roundingModes, s.Rounding)))
	}
	for _, family := range flagSets {
		if family.keyword == s.Keyword {
			set(s.Keyword, family.property, ir.OpaqueAttr(family.prefix()+strings.Join(s.Flags, family.separator)+">"))
		}
	}
	r.Attrs(s.Attrs)
}

// PrintTail prints the operands, and what Tail reads.
func (op Op) PrintTail(p *asm.Printer) {
	p.Printf(" %v", op.Operands())
	if op.kind.Flags&Exact != 0 && op.Attr(exactProperty) != nil {
		p.Printf(" exact")
	}
	if op.kind.Flags&Rounding != 0 && op.Attr(roundingProperty) != nil {
		p.Printf(" %v", roundingModes[op.IntAttr(roundingProperty)])
	}
	for _, family := range flagSets {
		if op.kind.Flags&family.flag == 0 {
			continue
		}
		if names, ok := family.of(op.Op); ok && !slices.Equal(names, []string{"none"}) {
			p.Printf(" %v<%v>", family.keyword, strings.Join(names, family.separator))
		}
	}
	p.Attrs(op.Def().Properties...)
	p.Printf(" : ")
}

// %x, %y : T
type uniformSyntax struct {
	Operands asm.Operands `parser:"@@"`
	Tail     Tail         `parser:"@@"`
	Type     asm.Type     `parser:"@@"`
}

func (s *uniformSyntax) Resolve(r *asm.Resolver) {
	t := r.Type(s.Type)
	r.Operands(t, s.Operands.List...)
	s.Tail.Declare(r)
	r.Results(t)
}

// %x : T to U
type castSyntax struct {
	Operand asm.Operand `parser:"@@"`
	Tail    Tail        `parser:"@@"`
	From    asm.Type    `parser:"@@"`
	To      asm.Type    `parser:"'to' @@"`
}

func (s *castSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.From), s.Operand)
	s.Tail.Declare(r)
	r.Results(r.Type(s.To))
}

var (
	uniformGrammar = asm.NewGrammar[uniformSyntax]()
	castGrammar    = asm.NewGrammar[castSyntax]()
)

// Grammar implements asm.Custom.
func (op Op) Grammar() *asm.Grammar {
	if op.kind.IsCast {
		return castGrammar
	}
	return uniformGrammar
}

// Print implements asm.Custom.
func (op Op) Print(p *asm.Printer) {
	op.PrintTail(p)
	if p.Printf("%v", op.Operand(0).Type()); op.kind.IsCast {
		p.Printf(" to %v", op.Result(0).Type())
	}
}
