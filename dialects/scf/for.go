package scf

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

const (
	numBounds    = 3 // the operands before the initial values
	unsignedAttr = "unsignedCmp"
)

// For is a counted loop that may carry values from each step to the next.
type For struct{ *ir.Op }

// ForOp defines scf.for.
var ForOp = ir.Define[For](ir.OpDef{
	Name: "scf.for",
	Doc:  "Runs its region from a lower bound up to, but without, an upper one. What a step yields is carried into the next, and at last becomes the results.",
	Example: `%r = scf.for %i = %low to %high step %step iter_args(%sum = %zero) -> (f32) {
  %next = arith.addf %sum, %x : f32
  scf.yield %next : f32
}`,
	Traits:     ir.Transparent | ir.SingleBlock,
	Operands:   ir.Variadic,
	Results:    ir.Variadic,
	Regions:    1,
	Properties: []string{unsignedAttr},
})

// NewFor adds an scf.for that carries values, beginning with inits. Its body returns those of the next step.
func NewFor(b *ir.Builder, lower, upper, step *ir.Value, inits []*ir.Value,
	body func(b *ir.Builder, i *ir.Value, carried []*ir.Value) []*ir.Value,
) For {
	types := ir.TypesOf(inits)
	region := b.Region(append([]ir.Type{lower.Type()}, types...), func(b *ir.Builder, args []*ir.Value) {
		NewYield(b, body(b, args[0], args[1:])...)
	})
	operands := append([]*ir.Value{lower, upper, step}, inits...)
	return For{b.Create(ForOp, ir.State{Operands: operands, Results: types, Regions: []*ir.Region{region}})}
}

// Loop adds an scf.for that carries nothing.
func Loop(b *ir.Builder, lower, upper, step *ir.Value, body func(b *ir.Builder, i *ir.Value)) For {
	return NewFor(b, lower, upper, step, nil, func(b *ir.Builder, i *ir.Value, _ []*ir.Value) []*ir.Value {
		body(b, i)
		return nil
	})
}

// Lower returns the counter's first value.
func (op For) Lower() *ir.Value { return op.Operand(0) }

// Upper returns the bound that the counter stays below.
func (op For) Upper() *ir.Value { return op.Operand(1) }

// Step returns how much the counter grows.
func (op For) Step() *ir.Value { return op.Operand(2) }

// Inits returns what is carried into the first step.
func (op For) Inits() []*ir.Value { return op.Operands()[numBounds:] }

// Counter returns the induction variable.
func (op For) Counter() *ir.Value { return op.Body().Arg(0) }

// Carried returns the body's arguments for the carried values.
func (op For) Carried() []*ir.Value { return op.Body().Args()[1:] }

// Verify checks the bounds, and that the carried values have one list of types throughout.
func (op For) Verify() error {
	if op.NumOperands() < numBounds {
		return fmt.Errorf("needs a lower bound, an upper bound and a step but has %d operand(s)", op.NumOperands())
	}
	counter := op.Lower().Type()
	if !elementwise.Counts.Has(counter) {
		return fmt.Errorf("counts in signless integers or indices but has %v", counter)
	}
	if op.Attr(unsignedAttr) != nil {
		return fmt.Errorf("compares its bounds as unsigned, which is not supported")
	}
	if step, ok := arith.IntOf(op.Step()); ok && step <= 0 {
		return badStep(int64(step))
	}
	carried := ir.TypesOf(op.Inits())
	if results := ir.TypesOf(op.Results()); !slices.Equal(carried, results) {
		return fmt.Errorf("carries %v but gives %v", carried, results)
	}
	if want := append([]ir.Type{counter}, carried...); op.Body() == nil || !slices.Equal(ir.TypesOf(op.Body().Args()), want) {
		return fmt.Errorf("needs a region that takes %v", want)
	}
	return cmp.Or(elementwise.SameTypes(counter, op.Upper(), op.Step()), verifyYields(op.Body()))
}

func badStep(step int64) error { return fmt.Errorf("needs a positive step but has %d", step) }

// Eval runs the loop.
func (op For) Eval(f *eval.Frame) error {
	operands := f.Operands(op.Op)
	i, upper, step := operands[0].Scalar.Int(), operands[1].Scalar.Int(), operands[2].Scalar.Int()
	if step <= 0 {
		return badStep(step)
	}
	args := operands[numBounds-1:]
	for more := i < upper; more; i += step {
		args[0] = eval.Value{Scalar: ir.IntScalar(i)}
		yielded, err := f.Run(op.Body(), args...)
		if err != nil {
			return err
		}
		copy(args[1:], yielded)
		more = uint64(upper-i) > uint64(step) // i + step may overflow
	}
	setResults(f, op.Op, args[1:])
	return nil
}

type forSyntax struct {
	Unsigned bool            `parser:"@'unsigned'?"`
	Counter  asm.Operand     `parser:"@@"`
	Lower    asm.Operand     `parser:"'=' @@"`
	Upper    asm.Operand     `parser:"'to' @@"`
	Step     asm.Operand     `parser:"'step' @@"`
	Carried  []carriedSyntax `parser:"('iter_args' '(' (@@ (',' @@)*)? ')'"`
	Results  asm.ResultTypes `parser:" '->' @@)?"`
	Type     asm.Type        `parser:"(':' @@)?"`
	Body     asm.Region      `parser:"@@"`
	Attrs    asm.Dict        `parser:"@@?"`
}

type carriedSyntax struct {
	Name asm.Operand `parser:"@@"`
	Init asm.Operand `parser:"'=' @@"`
}

var forGrammar = asm.NewGrammar[forSyntax]()

func (s *forSyntax) Resolve(r *asm.Resolver) {
	counter, types := cmp.Or(r.Type(s.Type), ir.Type(ir.Index)), r.Types(s.Results.All())
	if len(types) != len(s.Carried) {
		r.Failf("carries %d value(s) but has %d type(s) for them", len(s.Carried), len(types))
	}
	if s.Unsigned {
		r.Set(unsignedAttr, ir.UnitAttr{})
	}
	r.Operands(counter, s.Lower, s.Upper, s.Step)
	args := []asm.Binding{{Name: s.Counter, Type: counter}}
	for i, c := range s.Carried {
		r.Operands(types[i], c.Init)
		args = append(args, asm.Binding{Name: c.Name, Type: types[i]})
	}
	r.EnsureBlock(r.Region(s.Body, args...), YieldOp)
	r.Attrs(s.Attrs)
	r.Results(types...)
}

// Grammar implements asm.Custom.
func (For) Grammar() *asm.Grammar { return forGrammar }

// Print implements asm.Custom.
func (op For) Print(p *asm.Printer) {
	p.Printf(" %v = %v to %v step %v", op.Counter(), op.Lower(), op.Upper(), op.Step())
	if inits := op.Inits(); len(inits) > 0 {
		separator := " iter_args("
		for i, arg := range op.Carried() {
			p.Printf("%v%v = %v", separator, arg, inits[i])
			separator = ", "
		}
		p.Printf(") -> (%v)", ir.TypesOf(inits))
	}
	if t := op.Counter().Type(); t != ir.Index {
		p.Printf(" : %v", t)
	}
	printRegion(p, op.Regions()[0])
	p.Attrs()
}
