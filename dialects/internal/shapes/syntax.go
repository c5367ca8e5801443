package shapes

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// The grammars that tensor and memref share.
var (
	// NewArrayGrammar reads () {attrs} : T. PrintNewArray prints it.
	NewArrayGrammar = asm.NewGrammar[newArraySyntax]()
	// ReadGrammar reads %x[%i, %j] {attrs} : T. PrintAccess prints it.
	ReadGrammar = asm.NewGrammar[readSyntax]()

	reshapeGrammar = asm.NewGrammar[reshapeSyntax]()
	sliceGrammar   = asm.NewGrammar[sliceSyntax]()
)

type newArraySyntax struct {
	Sizes asm.Operands `parser:"'(' @@? ')'"`
	Attrs asm.Dict     `parser:"@@?"`
	Type  asm.Type     `parser:"':' @@"`
}

func (s *newArraySyntax) Resolve(r *asm.Resolver) {
	t := r.Type(s.Type)
	r.Operands(ir.Index, s.Sizes.List...)
	r.Attrs(s.Attrs)
	r.Results(t)
	if _, ok := t.(ir.MemRefType); ok {
		r.Set(SegmentsAttr, Segments(len(s.Sizes.List), 0))
	}
}

// PrintNewArray prints what NewArrayGrammar reads.
func PrintNewArray(p *asm.Printer, op *ir.Op) {
	p.Printf("()")
	p.Attrs(SegmentsAttr)
	p.Printf(" : %v", op.Result(0).Type())
}

// AccessSyntax is %x[%i, %j] {attrs} : T.
type AccessSyntax struct {
	Array      asm.Operand  `parser:"@@"`
	Subscripts asm.Operands `parser:"'[' @@? ']'"`
	Attrs      asm.Dict     `parser:"@@?"`
	Type       asm.Type     `parser:"':' @@"`
}

// Declare adds the array, its subscripts and the attributes.
func (s *AccessSyntax) Declare(r *asm.Resolver) {
	r.Operands(r.Type(s.Type), s.Array)
	r.Operands(ir.Index, s.Subscripts.List...)
	r.Attrs(s.Attrs)
}

// PrintAccess prints what AccessSyntax reads.
func PrintAccess(p *asm.Printer, array *ir.Value, subscripts []*ir.Value) {
	p.Printf(" %v[%v]", array, subscripts)
	p.Attrs()
	p.Printf(" : %v", array.Type())
}

type readSyntax struct {
	Access AccessSyntax `parser:"@@"`
}

func (s *readSyntax) Resolve(r *asm.Resolver) {
	s.Access.Declare(r)
	r.Results(ir.ElemOf(r.Type(s.Access.Type)))
}

// StaticList returns the attribute for a list of sizes or offsets. Any value in it must be a constant, as front ends often write.
func StaticList(r *asm.Resolver, list asm.Mixed) ir.Attr {
	numbers := slices.Clone(list.Static)
	for _, value := range list.Dynamic {
		n, ok := ir.AsInt(r.Constant(value, ir.Index))
		if !ok || n < 0 {
			r.Failf("has a dynamic offset or size; only numbers, and constants from 0 up, are supported")
		}
		numbers[slices.Index(numbers, ir.Dynamic)] = n
	}
	return ir.DenseInts(ir.I64, numbers...)
}

type reshapeSyntax struct {
	Source asm.Operand `parser:"@@"`
	Groups []asm.Ints  `parser:"'[' (@@ (',' @@)*)? ']'"`
	Shape  *asm.Mixed  `parser:"('output_shape' @@)?"`
	Attrs  asm.Dict    `parser:"@@?"`
	From   asm.Type    `parser:"':' @@"`
	To     asm.Type    `parser:"'into' @@"`
}

func (s *reshapeSyntax) Resolve(r *asm.Resolver) {
	groups := make([][]int, len(s.Groups))
	for i, group := range s.Groups {
		groups[i] = group.List
	}
	r.Set(GroupsAttr, groupsAttr(groups))
	if expands := r.Def.Operands == ir.Variadic; expands && s.Shape == nil {
		r.Failf("needs an output_shape after its groups")
	} else if expands {
		r.Set(OutputShapeAttr, StaticList(r, *s.Shape))
	} else if s.Shape != nil {
		r.Failf("takes no output_shape")
	}
	r.Operands(r.Type(s.From), s.Source)
	r.Attrs(s.Attrs)
	r.Results(r.Type(s.To))
}

// Grammar implements asm.Custom.
func (Reshape) Grammar() *asm.Grammar { return reshapeGrammar }

// Print implements asm.Custom.
func (op Reshape) Print(p *asm.Printer) {
	if p.Printf(" %v %v", op.Source(), groupsAttr(op.Groups())); op.Def().Operands == ir.Variadic {
		p.Printf(" output_shape [%v]", Of(op.Result(0)))
	}
	p.Attrs(op.Def().Properties...)
	p.Printf(" : %v into %v", op.Source().Type(), op.Result(0).Type())
}

// WindowSyntax is %x[offsets] [sizes] [steps] {attrs} : T.
type WindowSyntax struct {
	Array   asm.Operand `parser:"@@"`
	Offsets asm.Mixed   `parser:"@@"`
	Sizes   asm.Mixed   `parser:"@@"`
	Steps   asm.Mixed   `parser:"@@"`
	Attrs   asm.Dict    `parser:"@@?"`
	Type    asm.Type    `parser:"':' @@"`
}

// Declare sets the attributes of an op on that many arrays.
func (s *WindowSyntax) Declare(r *asm.Resolver, arrays int) {
	r.Set(SegmentsAttr, staticSegments(arrays, 3))
	r.Set(offsetsAttr, StaticList(r, s.Offsets))
	r.Set(sizesAttr, StaticList(r, s.Sizes))
	r.Set(stepsAttr, StaticList(r, s.Steps))
	r.Attrs(s.Attrs)
}

// PrintWindow prints what WindowSyntax reads, with the type of op's source.
func PrintWindow(p *asm.Printer, op Slice, array *ir.Value) {
	w := op.Window()
	p.Printf(" %v[%v] [%v] [%v]", array, w.Offsets, w.Sizes, w.Steps)
	p.Attrs(op.Def().Properties...)
	p.Printf(" : %v", op.Source().Type())
}

type sliceSyntax struct {
	Window WindowSyntax `parser:"@@"`
	Result asm.Type     `parser:"'to' @@"`
}

func (s *sliceSyntax) Resolve(r *asm.Resolver) {
	s.Window.Declare(r, 1)
	r.Operands(r.Type(s.Window.Type), s.Window.Array)
	r.Results(r.Type(s.Result))
}

// Grammar implements asm.Custom.
func (Slice) Grammar() *asm.Grammar { return sliceGrammar }

// Print implements asm.Custom.
func (op Slice) Print(p *asm.Printer) {
	PrintWindow(p, op, op.Source())
	p.Printf(" to %v", op.Result(0).Type())
}
