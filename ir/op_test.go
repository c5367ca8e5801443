package ir_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/convir/convir/ir"
)

var anyOp = ir.DefineUnregistered("t.op")

func newFile() (ir.Module, *ir.Builder) {
	module := ir.NewModule(ir.Location{})
	return module, ir.AtEnd(module.Body(), ir.Location{})
}

// The linked lists are compared with a slice of ops, and with a count over their operands.
func TestRandomEditsKeepOrderAndUses(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	module, b := newFile()
	ops := []*ir.Op{b.Value(anyOp, ir.I32, nil).Op()}
	value := func() *ir.Value { return ops[r.IntN(len(ops))].Result(0) }
	for range 1000 {
		i, j := r.IntN(len(ops)), r.IntN(len(ops))
		switch op := ops[i]; r.IntN(5) {
		case 0:
			ops = slices.Insert(ops, i, ir.Before(op).Value(anyOp, ir.I32, nil, value(), value()).Op())
		case 1:
			op.SetOperands(value(), value(), value())
		case 2:
			value().ReplaceUses(value())
		case 3:
			module.Body().Append(op)
			ops = append(slices.Delete(ops, i, i+1), op)
		case 4:
			if i != j {
				op.Result(0).ReplaceUses(ops[j].Result(0))
				op.Erase()
				ops = slices.Delete(ops, i, i+1)
			}
		}
		if !slices.Equal(slices.Collect(module.Body().Ops()), ops) || module.Body().Last() != ops[len(ops)-1] {
			t.Fatal("the block's order is wrong")
		}
		checkUses(t, ops)
	}
}

func checkUses(t *testing.T, ops []*ir.Op) {
	t.Helper()
	unlisted := 0
	for _, op := range ops {
		unlisted += op.NumOperands()
		for use := range op.Result(0).Uses() {
			if unlisted--; use.Owner().Operand(use.Index()) != op.Result(0) {
				t.Fatal("a use is in the list of another value")
			}
		}
	}
	if unlisted != 0 {
		t.Fatalf("operands outnumber uses by %d", unlisted)
	}
}

// capturing adds an op whose region uses both its own argument and outer.
func capturing(b *ir.Builder, outer *ir.Value) *ir.Op {
	body := b.Region([]ir.Type{ir.F32}, func(b *ir.Builder, args []*ir.Value) { b.Value(anyOp, ir.F32, nil, args[0], outer) })
	return b.Create(anyOp, ir.State{Regions: []*ir.Region{body}, Attrs: ir.Attrs{"n": ir.Int(ir.I64, 7)}})
}

func TestCloneRemapsInnerValuesAndMappedOuterOnes(t *testing.T) {
	_, b := newFile()
	x, y := b.Value(anyOp, ir.I1, nil), b.Value(anyOp, ir.I1, nil)
	original := capturing(b, x)
	for want, mapping := range map[*ir.Value]map[*ir.Value]*ir.Value{x: nil, y: {x: y}} {
		clone := original.Clone(mapping)
		if got := clone.Body().First().Operands(); !slices.Equal(got, []*ir.Value{clone.Body().Arg(0), want}) {
			t.Errorf("the copy uses the wrong values")
		}
		if clone.Block() != nil || clone.IntAttr("n") != 7 || !original.Body().Arg(0).HasOneUse() {
			t.Errorf("the copy is not apart from the original, or lost its attribute")
		}
	}
}

func TestErasingAnOpReleasesWhatItsRegionsUse(t *testing.T) {
	module, b := newFile()
	x := b.Value(anyOp, ir.I1, nil)
	holder, last := capturing(b, x), b.Create(anyOp, ir.State{})
	var seen []*ir.Op
	for op := range module.Walk() {
		if seen = append(seen, op); op == holder {
			op.Erase()
		}
	}
	if x.IsUsed() || !slices.Equal(seen, []*ir.Op{module.Op, x.Op(), holder, last}) {
		t.Errorf("x is used: %v; the walk met %d ops, want 4", x.IsUsed(), len(seen))
	}
}
