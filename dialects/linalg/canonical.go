package linalg

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// Canonicalize removes an op on tensors whose results are unused, or that only copies a tensor as it is.
func (op structured) Canonicalize(r *rewrite.Rewriter) error {
	if isDead(op.Op) {
		eraseWithSources(op.Op)
		return nil
	}
	if source := op.copied(); source != nil {
		return r.Replace(source)
	}
	return r.Skip("is in use and computes something")
}

// copied returns the input that the one result equals, or nil.
func (op structured) copied() *ir.Value {
	yield := op.Body().First()
	if op.NumResults() != 1 || yield.Def() != YieldOp || yield.Operand(0).Block() != op.Body() {
		return nil
	}
	i, maps := yield.Operand(0).Index(), op.Maps()
	output := maps[len(maps)-1]
	picked, plain := output.Picked()
	if !plain || len(picked) != output.NumDims || maps[i] != output || op.Operand(i).Type() != op.Result(0).Type() {
		return nil
	}
	return op.Operand(i)
}

// Canonicalize joins a transpose of a transpose into one.
func (op Transpose) Canonicalize(r *rewrite.Rewriter) error {
	inner, ok := ir.As[Transpose](op.Operand(0).Op())
	if !ok || !op.IsUsed() {
		return op.structured.Canonicalize(r)
	}
	first, joined := inner.Permutation(), op.Permutation()
	for d, source := range joined {
		joined[d] = first[source]
	}
	op.SetOperand(0, inner.Operand(0))
	op.SetAttr(permutationAttr, ir.DenseInts(ir.I64, joined...))
	return nil
}

func isDead(op *ir.Op) bool {
	if op.NumResults() == 0 || op.IsUsed() {
		return false
	}
	if _, ok := ir.As[Structured](op); !ok {
		return op.IsPure()
	}
	return !slices.ContainsFunc(slices.Collect(op.Body().Ops()), func(inner *ir.Op) bool { return !inner.IsPure() })
}

// eraseWithSources erases a dead op, and then those that only it kept alive.
func eraseWithSources(op *ir.Op) {
	for pending := []*ir.Op{op}; len(pending) > 0; {
		op, pending = pending[len(pending)-1], pending[:len(pending)-1]
		if op == nil || op.Block() == nil || !isDead(op) {
			continue
		}
		for _, v := range op.Operands() {
			pending = append(pending, v.Op())
		}
		op.Erase()
	}
}
