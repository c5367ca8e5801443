package passes

import (
	"context"
	"slices"
	"strings"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
)

// HoistInvariants moves what does not change between a loop's steps in front of the loop.
type HoistInvariants struct{}

// Info implements Pass.
func (HoistInvariants) Info() Info {
	return Info{
		Name:    "loop-invariant-code-motion",
		Summary: "Hoist loop-invariant ops out of scf.for",
		Doc:     "From a loop that may run no step, only arithmetic that cannot fail is hoisted.",
	}
}

// Run implements Pass.
func (HoistInvariants) Run(_ context.Context, root *ir.Op) error {
	// Backward, inner loops come first, so an op can climb out of several.
	for _, op := range slices.Backward(slices.Collect(root.Walk())[1:]) {
		if loop, ok := ir.As[scf.For](op); ok {
			hoistFrom(loop)
		}
	}
	return nil
}

func hoistFrom(loop scf.For) {
	lower, knownLower := ir.AsInt(ir.ConstantOf(loop.Lower()))
	upper, knownUpper := ir.AsInt(ir.ConstantOf(loop.Upper()))
	runs := knownLower && knownUpper && 0 <= lower && lower < upper
	for op := range loop.Body().Ops() {
		if !op.Has(ir.Terminator) && (runs || cannotFail(op)) && op.IsPure() && !usesValuesOf(op, loop.Body()) {
			loop.Block().Insert(op, loop.Op)
		}
	}
}

func usesValuesOf(op *ir.Op, block *ir.Block) bool {
	for inner := range op.Walk() {
		if slices.ContainsFunc(inner.Operands(), func(v *ir.Value) bool { return v.Block() == block }) {
			return true
		}
	}
	return false
}

// cannotFail reports whether op may be run where the program would not have run it.
func cannotFail(op *ir.Op) bool {
	switch op.Def() {
	case arith.DivSIOp, arith.DivUIOp, arith.FloorDivSIOp, arith.CeilDivSIOp, arith.CeilDivUIOp, arith.RemSIOp, arith.RemUIOp:
		divisor, known := ir.AsInt(ir.ConstantOf(op.Operand(1)))
		return known && divisor > 0
	}
	dialect, _, _ := strings.Cut(op.Name(), ".")
	return dialect == "arith" || dialect == "math" || dialect == "affine"
}
