// Package mhal is rocMLIR's dialect of asynchronous calls, which older clone harnesses use.
// Here a launch runs at once, like a call.
package mhal

import (
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Dialect is the mhal dialect.
var Dialect = &ir.Dialect{
	Name:  "mhal",
	Doc:   "Asynchronous calls, as in rocMLIR's clone harness. A launch runs at once.",
	Ops:   []*ir.OpDef{LaunchOp, AwaitOp},
	Types: []ir.TypeDef{{Name: "mhal.token", Parse: parseToken}},
}

// Token is the type of a launch's first result.
const Token = ir.OpaqueType("!mhal.token")

func parseToken(body string, _ func(string) (ir.Type, error)) (ir.Type, error) {
	if body != "" {
		return nil, fmt.Errorf("%v takes no parameters", Token)
	}
	return Token, nil
}

// Await waits for a launch.
type Await struct{ *ir.Op }

// AwaitOp defines mhal.await.
var AwaitOp = ir.Define[Await](ir.OpDef{
	Name:     "mhal.await",
	Doc:      "Waits for a launch, after which its results may be used.",
	Example:  "mhal.await %token : !mhal.token",
	Operands: 1,
})

// Verify checks that the operand is a token.
func (op Await) Verify() error {
	if op.Operand(0).Type() != Token {
		return errors.New("needs an operand of type " + Token.String())
	}
	return nil
}

// Eval does nothing, since the launch has finished.
func (Await) Eval(*eval.Frame) error { return nil }

type awaitSyntax struct {
	Token asm.Operand `parser:"@@"`
	Attrs asm.Dict    `parser:"@@?"`
	Type  asm.Type    `parser:"':' @@"`
	After asm.Dict    `parser:"@@?"`
}

var awaitGrammar = asm.NewGrammar[awaitSyntax]()

func (s *awaitSyntax) Resolve(r *asm.Resolver) {
	r.Operands(r.Type(s.Type), s.Token)
	r.Attrs(s.Attrs)
	r.Attrs(s.After)
}

// Grammar implements asm.Custom.
func (Await) Grammar() *asm.Grammar { return awaitGrammar }

// Print implements asm.Custom.
func (op Await) Print(p *asm.Printer) {
	p.Printf(" %v : %v", op.Operand(0), Token)
	p.Attrs()
}
