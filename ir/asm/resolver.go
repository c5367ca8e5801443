package asm

import (
	"fmt"

	"github.com/convir/convir/ir"
)

// Resolver turns the leaves of one op's syntax into that op.
//
// Operands, Results, Attrs, Set and Region add to the op, in the order of the
// calls. At the first error the parse ends and the method does not return, so
// a Resolve method checks nothing.
type Resolver struct {
	Def *ir.OpDef   // of the op being read, for a grammar that several share
	Loc ir.Location // of its name

	p      *regionParser
	head   span    // the op's name
	tokens []token // after head
	state  ir.State
	attrs  ir.DictAttr // the first dictionary; most ops have no other attributes
}

func (r *Resolver) text(leaf run) span { return leaf.in(r.tokens) }

func (r *Resolver) op() *ir.Op {
	if r.attrs.Len() == 0 {
		return ir.NewOp(r.Def, r.Loc, r.state)
	}
	if r.state.Attrs == nil {
		op := ir.NewOp(r.Def, r.Loc, r.state)
		op.Attrs = r.attrs
		return op
	}
	r.merge(r.attrs)
	return ir.NewOp(r.Def, r.Loc, r.state)
}

// Failf ends the parse with an error at the op.
func (r *Resolver) Failf(format string, args ...any) {
	fail(r.Loc.Errorf("'%s' op %s", r.Def.Name, fmt.Sprintf(format, args...)))
}

// Type returns the type that t spells, or nil if it was left out.
func (r *Resolver) Type(t Type) ir.Type {
	if !t.Present() {
		return nil
	}
	at := r.text(t.run)
	text := r.p.reader(at)
	return remember(text, r.p.types, at, text.onlyType)
}

// Types returns the types that a list spells.
func (r *Resolver) Types(list Types) []ir.Type {
	types := make([]ir.Type, len(list.List))
	for i, t := range list.List {
		types[i] = r.Type(t)
	}
	return types
}

// TypeAs returns the type that t spells, which must be a T; what names T for the error, as in "a memref type".
func TypeAs[T ir.Type](r *Resolver, t Type, what string) T {
	resolved, ok := r.Type(t).(T)
	if !ok {
		r.p.failf(r.text(t.run).start, "expected %s, not %v", what, r.Type(t))
	}
	return resolved
}

// ShortType returns the type that t spells, or nil if it was left out.
// A bare <...> is the body of the dialect type with the given name, such as "migraphx.shaped".
func (r *Resolver) ShortType(t ShortType, name string) ir.Type {
	def, known := r.p.typeDefs[name]
	at := r.text(t.run)
	if !t.Present() || r.p.text[at.start] != '<' || !known {
		return r.Type(Type(t))
	}
	if r.p.shortTypes[name] == nil {
		r.p.shortTypes[name] = map[string]measured[ir.Type]{}
	}
	text := r.p.reader(at)
	return remember(text, r.p.shortTypes[name], at, func() ir.Type { return text.dialectType(def, at.start, at) })
}

// Attr returns the attribute that a spells, or nil if it was left out.
func (r *Resolver) Attr(a Attr) ir.Attr { return r.AttrOfType(a, nil) }

// AttrOfType is Attr, where a number or dense<...> that has no type of its own has type t.
func (r *Resolver) AttrOfType(a Attr, t ir.Type) ir.Attr {
	if !a.Present() {
		return nil
	}
	return r.p.reader(r.text(a.run)).attrOfType(t)
}

// Dict returns the dictionary that d spells, which is empty if it was left out.
func (r *Resolver) Dict(d Dict) ir.DictAttr {
	if !d.Present() {
		return ir.DictAttr{}
	}
	at := r.text(d.run)
	return r.p.reader(at).dict(at)
}

// Symbol returns the reference that s spells.
func (r *Resolver) Symbol(s Symbol) ir.SymbolAttr { return r.p.reader(r.text(s.run)).symbol() }

// SymbolName gives the op the name that s spells, unless it was left out.
func (r *Resolver) SymbolName(s Symbol) {
	if !s.Present() {
		return
	}
	path := r.Symbol(s).Path()
	if len(path) > 1 {
		r.p.failf(r.text(s.run).start, "a symbol's own name cannot hold '::'")
	}
	r.Set(ir.SymbolName, ir.StringAttr(path[0]))
}

// Operands adds operands that all have type t, less those that were left out.
// If t is nil they may have any type, but must be defined already.
func (r *Resolver) Operands(t ir.Type, operands ...Operand) {
	for _, o := range operands {
		if o.Present() {
			r.state.Operands = append(r.state.Operands, r.p.use(r.text(o.run), t))
		}
	}
}

// Constant returns the value of the constant of type t that o names, or nil if o names anything else. It adds no operand.
func (r *Resolver) Constant(o Operand, t ir.Type) ir.Attr {
	return ir.ConstantOf(r.p.use(r.text(o.run), t))
}

// TypedOperands adds operands that have one of types each, and returns their values.
func (r *Resolver) TypedOperands(operands Operands, types []ir.Type) []*ir.Value {
	if len(operands.List) != len(types) {
		r.Failf("has %d operand(s) but %d type(s) for them", len(operands.List), len(types))
	}
	first := len(r.state.Operands)
	for i, o := range operands.List {
		r.Operands(types[i], o)
	}
	return r.state.Operands[first:len(r.state.Operands):len(r.state.Operands)]
}

// Results adds results.
func (r *Resolver) Results(types ...ir.Type) { r.state.Results = append(r.state.Results, types...) }

// Attrs adds the attributes of a dictionary.
func (r *Resolver) Attrs(d Dict) {
	if r.attrs.Len() == 0 {
		r.attrs = r.Dict(d)
	} else {
		r.merge(r.Dict(d))
	}
}

func (r *Resolver) merge(d ir.DictAttr) {
	for _, e := range d.Entries() {
		r.Set(e.Name, e.Value)
	}
}

// Set adds an attribute, unless value is nil. It is an error to give one name two values.
func (r *Resolver) Set(name string, value ir.Attr) {
	if value == nil {
		return
	}
	if earlier := r.state.Attrs[name]; earlier != nil && earlier != value {
		r.Failf("has attribute '%s' twice", name)
	}
	if r.state.Attrs == nil {
		r.state.Attrs = ir.Attrs{}
	}
	r.state.Attrs[name] = value
}

// Binding names an argument of a region's entry block.
type Binding struct {
	Name Operand
	Type ir.Type
	loc  location
}

// Bind returns the bindings that args declare.
func (r *Resolver) Bind(args ...Arg) []Binding {
	bindings := make([]Binding, len(args))
	for i, arg := range args {
		bindings[i] = Binding{arg.Name, r.Type(arg.Type), arg.Loc}
	}
	return bindings
}

// Region reads a region and adds it. Its entry block has the given arguments,
// or else those of its own header. A region that was left out has no block;
// nor has "{}" without arguments.
func (r *Resolver) Region(text Region, args ...Binding) *ir.Region {
	p := &regionParser{parser: r.p.parser, region: ir.NewRegion()}
	r.AddRegion(p.region)
	if !text.Present() {
		return p.region
	}
	parse := func() {
		visible := len(p.scope.order)
		if len(args) > 0 {
			p.block = ir.NewBlock()
			p.region.Append(p.block)
			p.addArgs(r, args)
		}
		p.statements(r.text(text.run).inside())
		p.scope.forget(visible)
	}
	outer := p.defaultDialects
	if scope, ok := viewOf(r.Def, nil).(DialectScope); ok {
		p.defaultDialects = append(outer, scope.DefaultDialect())
	}
	if r.Def.Traits&ir.Isolated != 0 {
		p.isolated(parse)
	} else {
		parse()
	}
	p.defaultDialects = outer
	return p.region
}

// AddRegion adds a region that the text only implies.
func (r *Resolver) AddRegion(region *ir.Region) { r.state.Regions = append(r.state.Regions, region) }

// EnsureBlock gives region a block if it has none, and ends its last block
// with a bare op of kind terminator if it has no terminator. terminator may be nil.
func (r *Resolver) EnsureBlock(region *ir.Region, terminator *ir.OpDef) {
	if region.Entry() == nil {
		region.Append(ir.NewBlock())
	}
	block := region.Blocks()[len(region.Blocks())-1]
	if last := block.Last(); terminator != nil && (last == nil || !last.Has(ir.Terminator)) {
		block.Append(ir.NewOp(terminator, r.Loc, ir.State{}))
	}
}
