package asm

import (
	"io"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// PrintOptions say how Print writes.
type PrintOptions struct {
	Generic   bool // no op uses its custom form
	DebugInfo bool // ops and block arguments show their loc(...)
	NoAliases bool // affine maps and locations are written where they are used
	// AssumeVerified skips the check by which invalid IR is printed in generic form.
	AssumeVerified bool
}

// Print writes op and all that it holds, and a newline.
func Print(w io.Writer, op *ir.Op, options PrintOptions) error {
	if !options.Generic && !options.AssumeVerified {
		options.Generic = ir.Verify(op) != nil
	}
	p := newPrinter(op, options)
	p.operation(op)
	p.text("\n")
	before, after := p.aliasDefinitions()
	for _, part := range slices.Concat([][]byte{before}, p.full, [][]byte{p.out, after}) {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// String returns what Print writes with the default options.
func String(op *ir.Op) string {
	var s strings.Builder
	_ = Print(&s, op, PrintOptions{}) // a Builder takes any write
	return s.String()
}

func (p *Printer) operation(op *ir.Op) {
	outer := p.op
	p.op = op
	for i := 0; i < op.NumResults(); {
		if i > 0 {
			p.text(", ")
		}
		group := p.names.values[op.Result(i)]
		if p.out = group.appendGroup(p.out); group.size > 1 {
			p.Printf(":%v", int(group.size))
		}
		if i += int(group.size); i == op.NumResults() {
			p.text(" = ")
		}
	}
	loc := p.locationAlias(op.Loc, false) // numbered before those inside
	if custom, ok := viewOf(op.Def(), op).(Custom); ok && !p.options.Generic {
		p.nameStart = len(p.out)
		p.text(p.shortName(op.Name(), outer))
		custom.Print(p)
	} else {
		p.generic(op)
	}
	if p.options.DebugInfo {
		p.Printf(" loc(%v)", loc)
	}
	p.op = outer
}

// shortName drops the dialect from name if that is the default inside parent.
func (p *Printer) shortName(name string, parent *ir.Op) string {
	dialect, rest, _ := strings.Cut(name, ".")
	implied := "builtin"
	if parent != nil {
		scope, ok := viewOf(parent.Def(), parent).(DialectScope)
		if !ok {
			return name
		}
		implied = scope.DefaultDialect()
	}
	if dialect != implied || strings.Contains(rest, ".") {
		return name
	}
	return rest
}

// Generic prints the op in generic form after all, because its custom form cannot express it.
// A Print method calls it before any region, and then returns.
func (p *Printer) Generic() {
	p.out = p.out[:p.nameStart]
	p.generic(p.op)
}

// RegionStyle is a set of things that a region leaves out, because its op's form implies them.
type RegionStyle uint8

// The region styles. The zero style prints everything.
const (
	HideEntryArgs RegionStyle = 1 << iota
	HideTerminator
	showEmptyBlock
)

// Region prints a region with its braces.
func (p *Printer) Region(r *ir.Region, style RegionStyle) {
	p.text("{")
	predecessors := predecessorsIn(r)
	for i, b := range r.Blocks() {
		if i > 0 || style&HideEntryArgs == 0 && b.NumArgs() > 0 || style&showEmptyBlock != 0 && b.First() == nil || predecessors[b] != nil {
			p.header(b, predecessors[b])
		}
		p.indent++
		for op := range b.Ops() {
			if style&HideTerminator == 0 || !op.Has(ir.Terminator) {
				p.Newline()
				p.startChunk()
				p.operation(op)
			}
		}
		p.indent--
	}
	p.Newline()
	p.text("}")
}

func predecessorsIn(r *ir.Region) (predecessors map[*ir.Block][]*ir.Block) {
	for _, b := range r.Blocks() {
		if b.Last() == nil {
			continue
		}
		for _, target := range b.Last().Successors() {
			if predecessors == nil {
				predecessors = map[*ir.Block][]*ir.Block{}
			}
			predecessors[target] = append(predecessors[target], b)
		}
	}
	return predecessors
}

func (p *Printer) header(b *ir.Block, predecessors []*ir.Block) {
	p.Newline()
	if p.Printf("%v", []*ir.Block{b}); b.NumArgs() > 0 {
		p.text("(")
		commas(p, b.Args(), func(arg *ir.Value) { p.Arg(arg, ir.DictAttr{}) })
		p.text(")")
	}
	switch p.text(":"); {
	case len(predecessors) > 1:
		p.Printf("  // %v preds: %v", len(predecessors), predecessors)
	case len(predecessors) == 1:
		p.Printf("  // pred: %v", predecessors)
	case b != b.Region().Entry():
		p.text("  // no predecessors")
	}
}

// startChunk sets a full buffer aside, which costs less than growing it.
func (p *Printer) startChunk() {
	const chunkSize = 1 << 16
	if len(p.out) >= chunkSize {
		p.full, p.out = append(p.full, p.out), make([]byte, 0, chunkSize+chunkSize/16)
	}
}
