package linalg

import (
	"maps"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// memoizedMapsAttr is a cache that upstream shows in the generic form of its named ops.
const memoizedMapsAttr = "linalg.memoized_indexing_maps"

var (
	genericGrammar = asm.NewGrammar[genericSyntax]()
	namedGrammar   = asm.NewGrammar[namedSyntax]()
	listedGrammar  = asm.NewGrammar[listedSyntax]()
	indexGrammar   = asm.NewGrammar[indexSyntax]()
)

// ins(%x, %y : T, U) outs(%z : V)
type operandsSyntax struct {
	Inputs     asm.Operands `parser:"('ins' '(' (@@"`
	InputTypes asm.Types    `parser:" ':' @@)? ')')?"`
	Inits      asm.Operands `parser:"'outs' '(' @@"`
	InitTypes  asm.Types    `parser:"':' @@ ')'"`
}

// declare adds the operands and what the op's kind implies, given the attributes that were written.
func (s *operandsSyntax) declare(r *asm.Resolver, written ir.Attrs) ir.State {
	k := kindOf(r.Def)
	inputs, inits := r.TypedOperands(s.Inputs, r.Types(s.InputTypes)), r.TypedOperands(s.Inits, r.Types(s.InitTypes))
	state := k.state(written, inputs, inits)
	if err := k.verifyCounts(len(inputs), len(inits)); err != nil {
		r.Failf("%v", err)
	}
	if k.countInputs != nil && k.countInputs(len(state.Operands)) != len(inputs) {
		r.Failf("cannot have %d input(s) and %d init(s)", len(inputs), len(inits))
	}
	for name, value := range state.Attrs {
		r.Set(name, value)
	}
	return state
}

func imply(r *asm.Resolver, payload Payload, operands []*ir.Value) {
	r.AddRegion(payload.region(ir.AtEnd(nil, r.Loc), elemTypes(operands)))
}

func (op structured) printOperands(p *asm.Printer) {
	if inputs := op.Inputs(); len(inputs) > 0 {
		p.Printf(" ins(%v : %v)", inputs, ir.TypesOf(inputs))
	}
	p.Printf(" outs(%v : %v)", op.Inits(), ir.TypesOf(op.Inits()))
}

func (op structured) printResults(p *asm.Printer) {
	if op.NumResults() > 0 {
		p.Printf(" -> ")
		p.ResultTypes(ir.TypesOf(op.Results()))
	}
}

// {indexing_maps = [...], iterator_types = [...]} ins(...) outs(...) attrs = {...} {payload} -> T
type genericSyntax struct {
	Traits   asm.Attr        `parser:"@@"`
	Operands operandsSyntax  `parser:"@@"`
	Attrs    asm.Dict        `parser:"('attrs' '=' @@)?"`
	Payload  asm.Region      `parser:"@@"`
	Results  asm.ResultTypes `parser:"('->' @@)?"`
}

func (s *genericSyntax) Resolve(r *asm.Resolver) {
	traits, ok := r.Attr(s.Traits).(ir.DictAttr)
	if !ok {
		r.Failf("needs a dictionary with %s and %s", mapsAttr, iteratorsAttr)
	}
	written := traits.Attrs()
	if list, ok := written[iteratorsAttr].(ir.ArrayAttr); ok {
		items := list.Items()
		for _, it := range []Iterator{Parallel, Reduction} {
			for i := range items {
				if items[i] == ir.StringAttr(it.String()) {
					items[i] = it.attr()
				}
			}
		}
		written[iteratorsAttr] = ir.Array(items...)
	}
	s.Operands.declare(r, written)
	r.Attrs(s.Attrs)
	r.Region(s.Payload)
	r.Results(r.Types(s.Results.All())...)
}

// Grammar implements asm.Custom.
func (Generic) Grammar() *asm.Grammar { return genericGrammar }

// Print implements asm.Custom.
func (op Generic) Print(p *asm.Printer) {
	var iterators []ir.Attr
	for _, it := range op.Iterators() {
		iterators = append(iterators, ir.StringAttr(it.String()))
	}
	traits, others := ir.Attrs{}, op.Attrs.Attrs()
	for _, name := range op.Def().Properties {
		traits[name], others[name] = others[name], nil
	}
	traits[iteratorsAttr], traits[shapes.SegmentsAttr] = ir.Array(iterators...), nil
	p.OptionalDict(" ", ir.Dict(traits))
	op.printOperands(p)
	p.OptionalDict(" attrs = ", ir.Dict(others))
	p.Printf(" %v", op.Regions()[0])
	op.printResults(p)
}

// NameOf implements asm.Namer.
func (op Generic) NameOf(v *ir.Value) string { return op.nameOf(v, "", "out") }

func (op structured) nameOf(v *ir.Value, result, init string) string {
	switch {
	case v.Op() != nil && v.Index() == 0:
		return result
	case v.Op() != nil:
		return ""
	case v.Index() < op.numInputs():
		return "in"
	}
	return init
}

// kind=K indexing_maps = [...] {attrs} ins(...) outs(...) -> T
type namedSyntax struct {
	Kind     asm.Attr        `parser:"('kind' '=' @@)?"`
	Maps     asm.Attr        `parser:"('indexing_maps' '=' @@)?"`
	Before   asm.Dict        `parser:"@@?"`
	Operands operandsSyntax  `parser:"@@"`
	After    asm.Dict        `parser:"@@?"`
	Results  asm.ResultTypes `parser:"('->' @@)?"`
}

func (s *namedSyntax) Resolve(r *asm.Resolver) {
	written := r.Dict(s.Before).Attrs()
	maps.Copy(written, r.Dict(s.After).Attrs())
	keyword := func(name string, value asm.Attr) {
		if !value.Present() {
			return
		}
		if !slices.Contains(r.Def.Properties, name) {
			r.Failf("takes no %s", name)
		}
		written[name] = r.Attr(value)
	}
	keyword(kindAttr, s.Kind)
	keyword(mapsAttr, s.Maps)
	imply(r, kindOf(r.Def).implied(written), s.Operands.declare(r, written).Operands)
	r.Results(r.Types(s.Results.All())...)
}

// Grammar implements asm.Custom.
func (Named) Grammar() *asm.Grammar { return namedGrammar }

// Print implements asm.Custom.
func (op Named) Print(p *asm.Printer) {
	hidden := []string{shapes.SegmentsAttr, memoizedMapsAttr}
	if op.Def() == elementwiseOp {
		p.Printf(" kind=%v", op.Attr(kindAttr))
		hidden = append(hidden, kindAttr)
	}
	if slices.Contains(op.Def().Properties, mapsAttr) {
		if stated := op.Attr(mapsAttr); stated != nil && stated != op.kind.defaults[mapsAttr] {
			p.Printf(" indexing_maps = %v", stated)
		}
		hidden = append(hidden, mapsAttr)
	}
	p.Attrs(hidden...)
	op.printOperands(p)
	op.printResults(p)
}

// { arith.addf } ins(...) outs(...) dimensions = [1] {attrs} (%in: f32, %init: f32) {payload}
type listedSyntax struct {
	Short    asm.Dict       `parser:"@@?"` // an op's name in braces reads as a dictionary of one unit
	Operands operandsSyntax `parser:"@@"`
	ListName string         `parser:"(@('permutation' | 'dimensions')"`
	List     asm.Ints       `parser:" '=' @@)?"`
	Attrs    asm.Dict       `parser:"@@?"`
	Args     []asm.Arg      `parser:"('(' @@ (',' @@)* ')'"`
	Payload  asm.Region     `parser:" @@)?"`
}

func (s *listedSyntax) Resolve(r *asm.Resolver) {
	written := r.Dict(s.Attrs).Attrs()
	if s.ListName != "" {
		if !slices.Contains(r.Def.Properties, s.ListName) {
			r.Failf("takes no %s", s.ListName)
		}
		written[s.ListName] = ir.DenseInts(ir.I64, s.List.List...)
	}
	k, state := kindOf(r.Def), s.Operands.declare(r, written)
	r.Results(state.Results...)
	switch {
	case k.payload != nil && (s.Short.Present() || s.Payload.Present()):
		r.Failf("takes no payload")
	case k.payload != nil:
		imply(r, k.implied(written), state.Operands)
	case s.Short.Present() == s.Payload.Present():
		r.Failf("needs one payload: an op's name in braces before its operands, or a region after them")
	case s.Short.Present():
		imply(r, shortPayload(r, r.Dict(s.Short)), state.Operands)
	default:
		r.Region(s.Payload, r.Bind(s.Args...)...)
	}
}

// shortPayload applies the one op that name names: for a reduction to the init and the input, and else to the inputs.
func shortPayload(r *asm.Resolver, name ir.DictAttr) Payload {
	defs := slices.Concat(arith.Dialect.Ops, math.Dialect.Ops)
	i := slices.IndexFunc(defs, func(def *ir.OpDef) bool { return name == ir.Dict(ir.Attrs{def.Name: ir.UnitAttr{}}) })
	if i < 0 {
		r.Failf("needs the name of an arith or math op in braces but has %v", name)
	}
	return single(func(b *ir.Builder, args []*ir.Value) *ir.Value {
		operands, init := args[:len(args)-1], args[len(args)-1]
		if r.Def == ReduceOp {
			operands = append([]*ir.Value{init}, operands...)
		}
		return b.Value(defs[i], init.Type(), nil, operands...)
	})
}

// listed is the view of the ops that listedSyntax reads.
type listed struct {
	structured
	resultName string
}

// Grammar implements asm.Custom.
func (listed) Grammar() *asm.Grammar { return listedGrammar }

// NameOf implements asm.Namer.
func (op listed) NameOf(v *ir.Value) string { return op.nameOf(v, op.resultName, "init") }

// Print implements asm.Custom.
func (op listed) Print(p *asm.Printer) {
	op.printOperands(p)
	for _, name := range op.Def().Properties {
		p.Printf(" %v = [%v]", name, op.IntsAttr(name))
	}
	if p.Attrs(op.Def().Properties...); op.kind.payload != nil {
		return
	}
	separator := " ("
	for _, arg := range op.Body().Args() {
		p.Printf(separator)
		p.Arg(arg, ir.DictAttr{})
		separator = ", "
	}
	p.Printf(") ")
	p.Region(op.Regions()[0], asm.HideEntryArgs)
}

// Grammar implements asm.Custom.
func (Yield) Grammar() *asm.Grammar { return asm.YieldGrammar }

// Print implements asm.Custom.
func (Yield) Print(p *asm.Printer) { p.Yield() }

type indexSyntax struct {
	Loop  asm.Int  `parser:"@@"`
	Attrs asm.Dict `parser:"@@?"`
	Type  asm.Type `parser:"':' @@"`
}

func (s *indexSyntax) Resolve(r *asm.Resolver) {
	r.Set(dimAttr, ir.Int(ir.I64, int(s.Loop)))
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.Type))
}

// Grammar implements asm.Custom.
func (Index) Grammar() *asm.Grammar { return indexGrammar }

// Print implements asm.Custom.
func (op Index) Print(p *asm.Printer) {
	p.Printf(" %v", op.Loop())
	p.Attrs(dimAttr)
	p.Printf(" : index")
}
