// Package toloops lowers linalg on tensors to plain scf loops on memrefs, in two passes:
// [Bufferize], then [Loops]. The result is for reading and checking, and is not meant to be fast.
package toloops

import (
	"context"

	affineops "github.com/convir/convir/dialects/affine"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/rewrite"
	"github.com/convir/convir/passes"
)

// Loops turns each structured op on memrefs into a nest of scf.for.
type Loops struct{}

// Info implements passes.Pass.
func (Loops) Info() passes.Info {
	return passes.Info{
		Name:    "convert-linalg-to-loops",
		Summary: "Lower linalg ops on memrefs to scf.for loops",
		Doc:     "Each loop of a structured op becomes an scf.for, in the same order. Ops on tensors stay, with a warning: run --bufferize first.",
	}
}

// Run implements passes.Pass.
func (Loops) Run(ctx context.Context, root *ir.Op) error {
	if err := rewrite.Greedy(ctx, root, rewrite.On(lowerToLoops)); err != nil {
		return err
	}
	for op := range root.Walk() {
		if _, left := ir.As[linalg.Structured](op); left {
			passes.Warn(ctx, op.Loc.Warnf("'%s' works on tensors, so it stays; run --bufferize first", op.Name()))
			break
		}
	}
	return nil
}

func lowerToLoops(r *rewrite.Rewriter, op linalg.Structured) error {
	if op.Generic().NumResults() > 0 {
		return r.Skip("works on tensors")
	}
	constants := map[int]*ir.Value{}
	sizes := op.LoopSizes()
	for _, n := range append([]int{0, 1}, sizes...) {
		if constants[n] == nil && len(sizes) > 0 {
			constants[n] = arith.Index(r.Builder, n)
		}
	}
	b, counters := r.Builder, make([]*ir.Value, len(sizes))
	for i, size := range sizes {
		loop := scf.Loop(b, constants[0], constants[size], constants[1], func(*ir.Builder, *ir.Value) {})
		b, counters[i] = ir.Before(loop.Body().Last()), loop.Counter()
	}
	step(b, op, counters)
	return r.Replace()
}

// step loads the elements at one point of the loops, moves the payload there, and stores what it yields.
func step(b *ir.Builder, op linalg.Structured, counters []*ir.Value) {
	operands, maps, payload := op.Generic().Operands(), op.Maps(), op.Generic().Body()
	known := map[affine.Expr]*ir.Value{}
	subscripts := func(operand int) (values []*ir.Value) {
		for _, e := range maps[operand].Results() {
			if known[e] == nil {
				known[e] = affineops.NewApply(b, e, counters)
			}
			values = append(values, known[e])
		}
		return values
	}
	for i, arg := range payload.Args() {
		element := operands[i]
		if _, isArray := element.Type().(ir.MemRefType); isArray && arg.IsUsed() {
			element = memref.NewLoad(b, element, subscripts(i)...)
		}
		arg.ReplaceUses(element)
	}
	for inner := range payload.Ops() {
		if index, ok := ir.As[linalg.Index](inner); ok {
			index.Result(0).ReplaceUses(counters[index.Loop()])
		} else if !inner.Has(ir.Terminator) {
			b.Insert(inner)
		}
	}
	inputs := len(op.Inputs())
	for i, v := range payload.Last().Operands() {
		memref.NewStore(b, v, operands[inputs+i], subscripts(inputs+i)...)
	}
}

// moveOps moves all of a block but its terminator to b, and returns the terminator's operands.
func moveOps(b *ir.Builder, block *ir.Block, args []*ir.Value) []*ir.Value {
	for i, arg := range block.Args() {
		arg.ReplaceUses(args[i])
	}
	for block.First() != block.Last() {
		b.Insert(block.First())
	}
	return block.Last().Operands()
}
