package fn

import (
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// CalleeAttr names the function that a call runs.
const CalleeAttr = "callee"

// Call runs a function of the same module.
type Call struct{ *ir.Op }

// CallOp defines func.call.
var CallOp = ir.Define[Call](ir.OpDef{
	Name:       "func.call",
	Doc:        "Calls a function of the same module.",
	Example:    "%y = func.call @f(%x) : (f32) -> f32",
	Operands:   ir.Variadic,
	Results:    ir.Variadic,
	Properties: []string{ArgAttrsAttr, CalleeAttr, "no_inline", ResultAttrsAttr},
})

// NewCall adds a call of the named function.
func NewCall(b *ir.Builder, callee string, results []ir.Type, args ...*ir.Value) Call {
	return Call{b.Create(CallOp, ir.State{Operands: args, Results: results, Attrs: ir.Attrs{CalleeAttr: ir.Symbol(callee)}})}
}

// Callee returns the name of the function.
func (op Call) Callee() ir.SymbolAttr {
	callee, _ := op.Attr(CalleeAttr).(ir.SymbolAttr)
	return callee
}

// Verify checks that the call names a function.
func (op Call) Verify() error {
	if len(op.Callee().Path()) != 1 {
		return errors.New("needs a 'callee' that is a plain symbol, such as @f")
	}
	return nil
}

// VerifySymbols checks the call against the function's type.
func (op Call) VerifySymbols(symbols *ir.Symbols) error {
	return VerifyCall(symbols, op.Op, op.Callee(), op.Operands(), op.Results())
}

// VerifyCall checks that callee, seen from op, is a function from args to results.
func VerifyCall(symbols *ir.Symbols, op *ir.Op, callee ir.SymbolAttr, args, results []*ir.Value) error {
	f, ok := ir.As[Func](symbols.Lookup(op, callee))
	if !ok {
		return fmt.Errorf("names %v, which is not a function of this module", callee)
	}
	if t := ir.Function(ir.TypesOf(args), ir.TypesOf(results)); t != f.Type() {
		return op.Errorf("has type %v, but %v has type %v", t, callee, f.Type()).Notef(f.Loc, "declared here")
	}
	return nil
}

// Eval runs the function.
func (op Call) Eval(f *eval.Frame) error {
	results, err := f.Call(f.Lookup(op.Op, op.Callee()), f.Operands(op.Op)...)
	for i, result := range results {
		f.Set(op.Result(i), result)
	}
	return err
}

type callSyntax struct {
	Callee asm.Symbol   `parser:"@@"`
	Args   asm.Operands `parser:"'(' @@? ')'"`
	Attrs  asm.Dict     `parser:"@@?"`
	Type   asm.Type     `parser:"':' @@"`
}

var callGrammar = asm.NewGrammar[callSyntax]()

func (s *callSyntax) Resolve(r *asm.Resolver) {
	t := asm.TypeAs[ir.FunctionType](r, s.Type, "a function type")
	r.Set(CalleeAttr, r.Symbol(s.Callee))
	r.TypedOperands(s.Args, t.Inputs())
	r.Attrs(s.Attrs)
	r.Results(t.Results()...)
}

// Grammar implements asm.Custom.
func (Call) Grammar() *asm.Grammar { return callGrammar }

// Print implements asm.Custom.
func (op Call) Print(p *asm.Printer) {
	p.Printf(" %v(%v)", op.Callee(), op.Operands())
	p.Attrs(CalleeAttr)
	p.Printf(" : ")
	p.FunctionType(ir.TypesOf(op.Operands()), ir.TypesOf(op.Results()))
}
