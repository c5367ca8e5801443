package mhal

import (
	"errors"
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// segmentsAttr counts the tokens waited for, and then the arguments.
const segmentsAttr = "operandSegmentSizes"

// Launch calls a function once other launches are done. Its first result is a token; the function's results follow.
type Launch struct{ *ir.Op }

// LaunchOp defines mhal.launch.
var LaunchOp = ir.Define[Launch](ir.OpDef{
	Name:       "mhal.launch",
	Doc:        "Calls a function after the launches whose tokens stand in square brackets. The first result is a token.",
	Example:    "%token, %y = mhal.launch @f [%earlier] (%x) : (f32) -> f32",
	Operands:   ir.Variadic,
	Results:    ir.Variadic,
	Properties: []string{fn.CalleeAttr, segmentsAttr},
})

// Callee returns the name of the function.
func (op Launch) Callee() ir.SymbolAttr { return fn.Call(op).Callee() }

// Dependencies returns the tokens that the launch waits for.
func (op Launch) Dependencies() []*ir.Value { return op.Operands()[:op.IntsAttr(segmentsAttr)[0]] }

// Args returns the function's arguments.
func (op Launch) Args() []*ir.Value { return op.Operands()[op.IntsAttr(segmentsAttr)[0]:] }

// Token returns the value to wait on.
func (op Launch) Token() *ir.Value { return op.Result(0) }

// Outputs returns the function's results.
func (op Launch) Outputs() []*ir.Value { return op.Results()[1:] }

// Verify checks the tokens.
func (op Launch) Verify() error {
	switch sizes := op.IntsAttr(segmentsAttr); {
	case len(sizes) != 2 || min(sizes[0], sizes[1]) < 0 || sizes[0] != op.NumOperands()-sizes[1]:
		return errors.New("needs '" + segmentsAttr + "' to count its tokens and its arguments")
	case op.NumResults() == 0 || op.Token().Type() != Token:
		return errors.New("needs a first result of type " + Token.String())
	case slices.ContainsFunc(op.Dependencies(), func(v *ir.Value) bool { return v.Type() != Token }):
		return errors.New("can wait only for values of type " + Token.String())
	}
	return fn.Call(op).Verify()
}

// VerifySymbols checks the launch against the function's type.
func (op Launch) VerifySymbols(symbols *ir.Symbols) error {
	return fn.VerifyCall(symbols, op.Op, op.Callee(), op.Args(), op.Outputs())
}

// Eval runs the function.
func (op Launch) Eval(f *eval.Frame) error {
	results, err := f.Call(f.Lookup(op.Op, op.Callee()), f.Operands(op.Op)[len(op.Dependencies()):]...)
	for i, result := range results {
		f.Set(op.Result(1+i), result)
	}
	return err
}

type launchSyntax struct {
	Callee       asm.Symbol      `parser:"@@"`
	Dependencies asm.Operands    `parser:"('[' @@? ']')?"`
	Args         asm.Operands    `parser:"'(' @@? ')'"`
	Attrs        asm.Dict        `parser:"@@?"`
	Inputs       asm.Types       `parser:"':' '(' @@? ')'"`
	Results      asm.ResultTypes `parser:"('->' @@)?"`
}

var launchGrammar = asm.NewGrammar[launchSyntax]()

func (s *launchSyntax) Resolve(r *asm.Resolver) {
	r.Set(fn.CalleeAttr, r.Symbol(s.Callee))
	r.Set(segmentsAttr, ir.DenseInts(ir.I32, len(s.Dependencies.List), len(s.Args.List)))
	r.Operands(Token, s.Dependencies.List...)
	r.TypedOperands(s.Args, r.Types(s.Inputs))
	r.Attrs(s.Attrs)
	r.Results(Token)
	r.Results(r.Types(s.Results.All())...)
}

// Grammar implements asm.Custom.
func (Launch) Grammar() *asm.Grammar { return launchGrammar }

// NameOf implements asm.Namer.
func (Launch) NameOf(v *ir.Value) string {
	return [...]string{"token", "results", ""}[min(v.Index(), 2)]
}

// Print implements asm.Custom.
func (op Launch) Print(p *asm.Printer) {
	if p.Printf(" %v", op.Callee()); len(op.Dependencies()) > 0 {
		p.Printf(" [%v]", op.Dependencies())
	}
	p.Printf(" (%v)", op.Args())
	p.Attrs(fn.CalleeAttr, segmentsAttr)
	if p.Printf(" : (%v)", ir.TypesOf(op.Args())); len(op.Outputs()) > 0 {
		p.Printf(" -> ")
		p.ResultTypes(ir.TypesOf(op.Outputs()))
	}
}
