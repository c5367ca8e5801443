package scf

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// If runs one of two regions.
type If struct{ *ir.Op }

// IfOp defines scf.if.
var IfOp = ir.Define[If](ir.OpDef{
	Name: "scf.if",
	Doc:  "Runs the first region if the condition holds, and otherwise the second, which an op without results may leave out.",
	Example: `%r = scf.if %condition -> (f32) {
  scf.yield %x : f32
} else {
  scf.yield %y : f32
}`,
	Traits:   ir.Transparent | ir.SingleBlock,
	Operands: 1,
	Results:  ir.Variadic,
	Regions:  2,
})

// NewIf adds an scf.if whose results are what the branch taken returns. If they return nothing, otherwise may be nil.
func NewIf(b *ir.Builder, condition *ir.Value, then, otherwise func(b *ir.Builder) []*ir.Value) If {
	branch := func(fill func(*ir.Builder) []*ir.Value) *ir.Region {
		if fill == nil {
			return ir.NewRegion()
		}
		return b.Region(nil, func(b *ir.Builder, _ []*ir.Value) { NewYield(b, fill(b)...) })
	}
	regions := []*ir.Region{branch(then), branch(otherwise)}
	results := ir.TypesOf(regions[0].Entry().Last().Operands())
	return If{b.Create(IfOp, ir.State{Operands: []*ir.Value{condition}, Results: results, Regions: regions})}
}

// Condition returns what chooses the branch.
func (op If) Condition() *ir.Value { return op.Operand(0) }

// Then returns the block that runs if the condition holds.
func (op If) Then() *ir.Block { return op.Body() }

// Else returns the block that runs otherwise, or nil.
func (op If) Else() *ir.Block { return op.Regions()[1].Entry() }

// Verify checks the condition and the regions.
func (op If) Verify() error {
	switch {
	case op.Condition().Type() != ir.I1:
		return fmt.Errorf("needs a condition of i1 but has %v", op.Condition().Type())
	case op.Then() == nil:
		return errors.New("needs a block in its first region")
	case op.Else() == nil && op.NumResults() > 0:
		return errors.New("has results, so it needs an else region")
	case op.Then().NumArgs() > 0 || op.Else() != nil && op.Else().NumArgs() > 0:
		return errors.New("needs regions without arguments")
	}
	return cmp.Or(verifyYields(op.Then()), verifyYields(op.Else()))
}

// Eval runs the branch that the condition chooses.
func (op If) Eval(f *eval.Frame) error {
	branch := op.Else()
	if f.Get(op.Condition()).Scalar != 0 {
		branch = op.Then()
	}
	if branch == nil {
		return nil
	}
	yielded, err := f.Run(branch)
	setResults(f, op.Op, yielded)
	return err
}

type ifSyntax struct {
	Condition asm.Operand     `parser:"@@"`
	Results   asm.ResultTypes `parser:"('->' @@)?"`
	Then      asm.Region      `parser:"@@"`
	Else      asm.Region      `parser:"('else' @@)?"`
	Attrs     asm.Dict        `parser:"@@?"`
}

var ifGrammar = asm.NewGrammar[ifSyntax]()

func (s *ifSyntax) Resolve(r *asm.Resolver) {
	r.Operands(ir.I1, s.Condition)
	r.EnsureBlock(r.Region(s.Then), YieldOp)
	if otherwise := r.Region(s.Else); s.Else.Present() {
		r.EnsureBlock(otherwise, YieldOp)
	}
	r.Attrs(s.Attrs)
	r.Results(r.Types(s.Results.All())...)
}

// Grammar implements asm.Custom.
func (If) Grammar() *asm.Grammar { return ifGrammar }

// Print implements asm.Custom.
func (op If) Print(p *asm.Printer) {
	if p.Printf(" %v", op.Condition()); op.NumResults() > 0 {
		p.Printf(" -> (%v)", ir.TypesOf(op.Results()))
	}
	if printRegion(p, op.Regions()[0]); op.Else() != nil {
		p.Printf(" else")
		printRegion(p, op.Regions()[1])
	}
	p.Attrs()
}
