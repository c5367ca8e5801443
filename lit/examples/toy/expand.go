package main

import (
	"context"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
	"github.com/convir/convir/passes"
)

// ExpandPowers lowers toy.power to multiplications.
type ExpandPowers struct {
	Largest int `option:"largest" help:"refuse a larger exponent"`
}

// Info implements passes.Pass.
func (ExpandPowers) Info() passes.Info {
	return passes.Info{Name: "toy-expand-powers", Summary: "Lower toy.power to multiplications"}
}

// Run implements passes.Pass.
func (p ExpandPowers) Run(ctx context.Context, root *ir.Op) error {
	return rewrite.Conversion{
		Illegal:  func(op *ir.Op) bool { return op.Def() == PowerOp },
		Patterns: []rewrite.Pattern{rewrite.On(p.expand)},
	}.Apply(ctx, root)
}

func (p ExpandPowers) expand(r *rewrite.Rewriter, op Power) error {
	if op.Exponent() > p.Largest {
		return r.Skip("exponent %d is above %d", op.Exponent(), p.Largest)
	}
	return r.Replace(bySquaring(r.Builder, r.Lowered(op.Base()), op.Exponent()))
}

func bySquaring(b *ir.Builder, x *ir.Value, n int) *ir.Value {
	switch {
	case n == 1:
		return x
	case n%2 == 1:
		return arith.Mul(b, x, bySquaring(b, x, n-1))
	}
	return bySquaring(b, arith.Mul(b, x, x), n/2)
}
