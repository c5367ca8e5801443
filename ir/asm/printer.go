package asm

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// Printer is what an op's Print method writes with.
type Printer struct {
	options   PrintOptions
	names     *namer
	op        *ir.Op // being printed
	nameStart int    // where its name starts in out
	indent    int

	// Text is held back, because the aliases that it turns out to need come first.
	full      [][]byte
	out       []byte
	maps      aliasTable[ir.MapAttr]
	locations aliasTable[place]
	spellings map[ir.Type]string
}

func newPrinter(root *ir.Op, options PrintOptions) *Printer {
	return &Printer{options: options, names: nameValues(root, options.Generic), spellings: map[ir.Type]string{}}
}

func (p *Printer) text(s string) { p.out = append(p.out, s...) }

func commas[T any](p *Printer, items []T, print func(T)) {
	for i, item := range items {
		if i > 0 {
			p.text(", ")
		}
		print(item)
	}
}

// Printf prints format with the next argument in the place of each %v, the only verb.
//
// An argument is a string, an int, an *ir.Value, an ir.Type, an ir.Attr or an
// *ir.Region, or a slice of ints, values or types, which prints with commas
// and no brackets. Anything else prints as package fmt would have it.
func (p *Printer) Printf(format string, args ...any) {
	for _, arg := range args {
		before, after, _ := strings.Cut(format, "%v")
		p.text(before)
		p.item(arg)
		format = after
	}
	p.text(format)
}

func (p *Printer) item(arg any) {
	switch arg := arg.(type) {
	case string:
		p.text(arg)
	case int:
		p.integer(arg)
	case []int:
		commas(p, arg, p.integer)
	case *ir.Value:
		p.value(arg)
	case []*ir.Value:
		commas(p, arg, p.value)
	case ir.Type:
		p.typ(arg)
	case []ir.Type:
		commas(p, arg, p.typ)
	case ir.Attr:
		p.attr(arg)
	case *ir.Region:
		p.Region(arg, 0)
	case []*ir.Block:
		commas(p, arg, func(b *ir.Block) { p.text("^bb"); p.integer(p.names.blocks[b]) })
	default:
		p.out = fmt.Append(p.out, arg)
	}
}

func (p *Printer) integer(n int) { p.out = strconv.AppendInt(p.out, int64(n), 10) }

func (p *Printer) value(v *ir.Value) {
	name, ok := p.names.values[v]
	if !ok {
		p.text("<<UNKNOWN SSA VALUE>>")
		return
	}
	if p.out = name.appendGroup(p.out); name.size > 1 {
		p.text("#")
		p.integer(int(name.member))
	}
}

// Newline starts a line at the op's indentation.
func (p *Printer) Newline() {
	p.text("\n")
	for range p.indent {
		p.text("  ")
	}
}

// Attrs prints " {...}" with the op's attributes other than those named, if it has any.
func (p *Printer) Attrs(except ...string) { p.optionalDict(" ", p.op.Attrs, except) }

// KeywordAttrs is Attrs with the word "attributes" in front.
func (p *Printer) KeywordAttrs(except ...string) { p.optionalDict(" attributes ", p.op.Attrs, except) }

// OptionalDict prints prefix and d, unless d is empty.
func (p *Printer) OptionalDict(prefix string, d ir.DictAttr) { p.optionalDict(prefix, d, nil) }

func (p *Printer) optionalDict(prefix string, d ir.DictAttr, except []string) {
	entries := slices.DeleteFunc(d.Entries(), func(e ir.NamedAttr) bool { return slices.Contains(except, e.Name) })
	if len(entries) > 0 {
		p.text(prefix)
		p.entries(entries)
	}
}

// Arg prints the declaration of a block argument: %x: f32 {attrs}.
func (p *Printer) Arg(v *ir.Value, attrs ir.DictAttr) {
	p.Printf("%v: %v", v, v.Type())
	p.OptionalDict(" ", attrs)
	if p.options.DebugInfo {
		p.locationAlias(v.Loc(), true)
		p.Printf(" loc(%v)", placeOf(v.Loc()).String())
	}
}

// Mixed prints [0, %i]: static, with the next of dynamic in the place of each ir.Dynamic. It returns the values left over.
func (p *Printer) Mixed(static []int, dynamic []*ir.Value) []*ir.Value {
	p.text("[")
	commas(p, static, func(n int) {
		if n != ir.Dynamic {
			p.integer(n)
			return
		}
		p.value(dynamic[0])
		dynamic = dynamic[1:]
	})
	p.text("]")
	return dynamic
}

// FunctionType prints (inputs) -> results.
func (p *Printer) FunctionType(inputs, results []ir.Type) {
	p.Printf("(%v) -> ", inputs)
	p.ResultTypes(results)
}

// ResultTypes prints what follows an arrow: one type bare, any other number in parentheses.
func (p *Printer) ResultTypes(types []ir.Type) {
	if len(types) == 1 {
		if _, nested := types[0].(ir.FunctionType); !nested {
			p.typ(types[0])
			return
		}
	}
	p.Printf("(%v)", types)
}

// ShortType prints t without its name if that is the one given, such as "migraphx.shaped".
func (p *Printer) ShortType(t ir.Type, name string) {
	start := len(p.out)
	p.typ(t)
	if body := start + len("!") + len(name); body < len(p.out) && p.out[body] == '<' && string(p.out[start+1:body]) == name {
		p.out = slices.Delete(p.out, start, body)
	}
}

// Untyped prints an attribute without the ": type" of a number or of dense<...>.
func (p *Printer) Untyped(a ir.Attr) {
	switch a := a.(type) {
	case ir.ScalarAttr:
		p.text(ir.FormatScalar(a.Type, a.Value))
	case ir.DenseAttr:
		p.text(strings.TrimSuffix(a.String(), " : "+a.Type.String()))
	default:
		p.attr(a)
	}
}

func (p *Printer) typ(t ir.Type) {
	if f, ok := t.(ir.FunctionType); ok {
		p.FunctionType(f.Inputs(), f.Results())
		return
	}
	spelling, ok := p.spellings[t]
	if !ok {
		spelling = fmt.Sprint(t)
		if memref, ok := t.(ir.MemRefType); ok {
			if layout, ok := memref.Layout.(ir.MapAttr); ok {
				spelling = strings.Replace(spelling, layout.String(), p.mapAlias(layout), 1)
			}
		}
		p.spellings[t] = spelling
	}
	p.text(spelling)
}

func (p *Printer) attr(a ir.Attr) {
	switch a := a.(type) {
	case ir.MapAttr:
		p.text(p.mapAlias(a))
	case ir.TypeAttr:
		p.typ(a.Type)
	case ir.DictAttr:
		p.entries(a.Entries())
	case ir.ArrayAttr:
		p.text("[")
		commas(p, a.Items(), func(item ir.Attr) {
			if s, ok := item.(ir.ScalarAttr); ok {
				p.text(s.Elided())
			} else {
				p.attr(item)
			}
		})
		p.text("]")
	default:
		p.text(a.String())
	}
}

func (p *Printer) entries(entries []ir.NamedAttr) {
	p.text("{")
	commas(p, entries, func(e ir.NamedAttr) {
		if p.text(ir.FormatName(e.Name)); e.Value != (ir.UnitAttr{}) {
			p.text(" = ")
			p.attr(e.Value)
		}
	})
	p.text("}")
}
