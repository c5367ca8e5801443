package passes

import (
	"context"
	"hash/maphash"
	"slices"

	"github.com/convir/convir/ir"
)

// CSE replaces an op without effects by an equal one that dominates it.
type CSE struct{}

// Info implements Pass.
func (CSE) Info() Info {
	return Info{
		Name:    "cse",
		Title:   "CSE",
		Summary: "Eliminate common subexpressions",
		Doc:     "Ops with regions merge when their regions are equal too. Dead ops are removed. Reads of memory are never merged.",
	}
}

// Run implements Pass.
func (CSE) Run(_ context.Context, root *ir.Op) error {
	mergeInside(root, maphash.MakeSeed(), map[uint64][]*ir.Op{})
	removeDead(root)
	return nil
}

// mergeInside holds in available the ops that dominate the place it has reached, by their hashes.
func mergeInside(parent *ir.Op, seed maphash.Seed, available map[uint64][]*ir.Op) {
	if parent.Has(ir.Isolated | ir.Unregistered) {
		available = map[uint64][]*ir.Op{}
	}
	for _, block := range blocksOf(parent) {
		var added []uint64
		for op := range block.Ops() {
			if len(op.Regions()) > 0 {
				mergeInside(op, seed, available)
			}
			if op.NumResults() == 0 || !op.IsPure() {
				continue
			}
			hash := hashOf(seed, op)
			if i := slices.IndexFunc(available[hash], func(o *ir.Op) bool { return equal(o, op, map[*ir.Value]*ir.Value{}) }); i >= 0 {
				replace(op, available[hash][i].Results()...)
			} else {
				available[hash], added = append(available[hash], op), append(added, hash)
			}
		}
		for _, hash := range added {
			available[hash] = available[hash][:len(available[hash])-1]
		}
	}
}

func replace(op *ir.Op, values ...*ir.Value) {
	for i, v := range values {
		op.Result(i).ReplaceUses(v)
	}
	op.Erase()
}

func hashOf(seed maphash.Seed, op *ir.Op) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	maphash.WriteComparable(&h, op.Result(0).Type())
	for i := range op.NumOperands() {
		maphash.WriteComparable(&h, op.Operand(i))
	}
	for inner := range op.Walk() {
		maphash.WriteComparable(&h, inner.Def())
		maphash.WriteComparable(&h, inner.Attrs)
	}
	return h.Sum64()
}

// equal compares two ops. twins pairs the values that a's regions define with b's.
func equal(a, b *ir.Op, twins map[*ir.Value]*ir.Value) bool {
	same := func(x, y *ir.Value) bool { return x == y || twins[x] == y }
	pair := func(x, y *ir.Value) bool {
		twins[x] = y
		return x.Type() == y.Type()
	}
	equalBlocks := func(x, y *ir.Block) bool {
		return slices.EqualFunc(x.Args(), y.Args(), pair) &&
			slices.EqualFunc(slices.Collect(x.Ops()), slices.Collect(y.Ops()), func(x, y *ir.Op) bool { return equal(x, y, twins) })
	}
	return a.Def() == b.Def() && a.Attrs == b.Attrs && len(a.Successors())+len(b.Successors()) == 0 &&
		slices.EqualFunc(a.Operands(), b.Operands(), same) &&
		slices.EqualFunc(a.Results(), b.Results(), pair) &&
		slices.EqualFunc(a.Regions(), b.Regions(), func(x, y *ir.Region) bool { return slices.EqualFunc(x.Blocks(), y.Blocks(), equalBlocks) })
}
