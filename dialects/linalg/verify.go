package linalg

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Verify checks the operands, that every subscript stays inside its operand, and the payload.
func (op structured) Verify() error {
	if err := op.verifyOperands(); err != nil {
		return err
	}
	nest, err := op.kind.loops(op)
	if err != nil {
		return err
	}
	if err := nest.verify(op.Operands()); err != nil {
		return err
	}
	if op.kind.check != nil {
		if err := op.kind.check(op); err != nil {
			return err
		}
	}
	return op.verifyPayload()
}

func (k *kind) verifyCounts(inputs, inits int) error {
	if k.inputs != ir.Variadic && (inputs != k.inputs || inits != 1) {
		return fmt.Errorf("needs %d input(s) and 1 init but has %d and %d", k.inputs, inputs, inits)
	}
	if inits == 0 {
		return errors.New("needs at least one init")
	}
	return nil
}

func (op structured) verifyOperands() error {
	if op.kind.countInputs == nil {
		counts := op.IntsAttr(shapes.SegmentsAttr)
		if len(counts) != 2 || slices.Min(counts) < 0 || counts[0]+counts[1] != op.NumOperands() {
			return fmt.Errorf("needs %s to divide its %d operands into inputs and inits", shapes.SegmentsAttr, op.NumOperands())
		}
	}
	inputs, inits := op.Inputs(), op.Inits()
	if err := op.kind.verifyCounts(len(inputs), len(inits)); err != nil {
		return err
	}
	if op.HasEffects() && slices.ContainsFunc(op.Operands(), isTensor) {
		return errors.New("works on tensors or on memrefs, but has both")
	}
	for i, v := range op.Operands() {
		if isArray := isTensor(v) || isMemRef(v); !isArray && i >= len(inputs) {
			return fmt.Errorf("needs a tensor or a memref as its init but has %v", v.Type())
		} else if ir.Bits(shapes.Elem(v)) == 0 || !isArray && ir.Bits(v.Type()) == 0 {
			return fmt.Errorf("works on numbers, and tensors or memrefs of them, but operand #%d is %v", i, v.Type())
		}
	}
	if have, want := ir.TypesOf(op.Results()), op.kind.state(nil, nil, inits).Results; !slices.Equal(have, want) {
		return fmt.Errorf("needs the results %v, one for each tensor init, but has %v", want, have)
	}
	return shapes.Static(op.Op)
}

func (n loopNest) verify(operands []*ir.Value) error {
	if len(n.maps) != len(operands) {
		return fmt.Errorf("needs an indexing map for each of its %d operands but has %d", len(operands), len(n.maps))
	}
	for i, m := range n.maps {
		switch rank := len(shapeOf(operands[i])); {
		case m.NumSymbols > 0:
			return fmt.Errorf("indexing map #%d has symbols", i)
		case m.NumDims != len(n.iterators):
			return fmt.Errorf("has %d loops but indexing map #%d takes %d", len(n.iterators), i, m.NumDims)
		case m.NumResults() != rank:
			return fmt.Errorf("needs operand #%d to have rank %d but it is %v", i, m.NumResults(), operands[i].Type())
		}
	}
	sizes := n.sizes(operands)
	if loop := slices.Index(sizes, ir.Dynamic); loop >= 0 {
		return fmt.Errorf("has no size for the loop d%d, which is no operand's subscript by itself", loop)
	}
	for i, m := range n.maps {
		shape := shapeOf(operands[i])
		for d, e := range m.Results() {
			if err := verifySubscript(e, sizes, shape[d]); err != nil {
				return fmt.Errorf("dimension %d of operand #%d has size %d, but %w", d, i, shape[d], err)
			}
		}
	}
	return nil
}

func verifySubscript(e affine.Expr, loops []int, size int) error {
	if loop, ok := e.AsDim(); ok && loops[loop] != size {
		return fmt.Errorf("its loop d%d takes %d steps", loop, loops[loop])
	}
	if slices.Contains(loops, 0) {
		return nil
	}
	if reach(e, loops) > 1.5*shapes.MaxElements {
		return fmt.Errorf("its subscript %v goes past 2^62", e)
	}
	bounded := e.Replace(func(a affine.Atom) affine.Expr { return affine.Loop(a.Pos, loops[a.Pos]) })
	if lo, hi, _ := bounded.Range(); lo < 0 || hi >= size {
		return fmt.Errorf("its subscript %v runs from %d to %d", e, lo, hi)
	}
	return nil
}

// reach bounds the magnitude of e and of all its parts, in arithmetic that cannot overflow.
func reach(e affine.Expr, loops []int) float64 {
	sum := math.Abs(float64(e.Constant()))
	for _, t := range e.Terms() {
		coef := math.Abs(float64(t.Coef))
		if t.Kind == affine.KindDim {
			sum += coef * float64(loops[t.Pos]-1)
			continue
		}
		dividend := reach(t.Dividend(), loops)
		value := float64(t.Divisor)
		if t.Kind == affine.KindFloorDiv {
			value = math.Ceil(dividend / value)
		}
		sum += max(dividend, coef*value)
	}
	return sum
}

func (op structured) verifyPayload() error {
	body := op.Body()
	if body == nil {
		return errors.New("needs a payload")
	}
	if have, want := ir.TypesOf(body.Args()), elemTypes(op.Operands()); !slices.Equal(have, want) {
		return fmt.Errorf("needs a payload that takes %v, an element of each operand, but it takes %v", want, have)
	}
	if body.Last().Def() != YieldOp {
		return fmt.Errorf("has a payload that ends with %s and not linalg.yield", body.Last().Name())
	}
	if op.kind.payload != nil && !op.hasImpliedPayload() {
		return errors.New("has a payload that is not the one its name implies; linalg.generic takes any")
	}
	return nil
}

// hasImpliedPayload matters because only the generic form shows a named op's payload, and passes go by the name.
// Constants may stand outside it, where canonicalization puts them.
func (op structured) hasImpliedPayload() bool {
	have := op.Body()
	want := op.kind.implied(op.Attrs.Attrs()).region(ir.AtEnd(nil, op.Loc), ir.TypesOf(have.Args())).Blocks()[0]
	var sameValue func(x, y *ir.Value) bool
	sameOp := func(x, y *ir.Op) bool {
		return x.Def() == y.Def() && withoutHints(x) == y.Attrs && slices.EqualFunc(x.Operands(), y.Operands(), sameValue)
	}
	sameValue = func(x, y *ir.Value) bool {
		if y.Op() == nil {
			return x == have.Arg(y.Index())
		}
		return x.Op() != nil && x.Type() == y.Type() && sameOp(x.Op(), y.Op())
	}
	return countSteps(have) == countSteps(want) && sameOp(have.Last(), want.Last())
}

// withoutHints leaves out the flags that only permit optimizations, which MLIR's generic form states even when empty.
func withoutHints(op *ir.Op) ir.DictAttr {
	attrs := op.Attrs.Attrs()
	delete(attrs, "fastmath")
	delete(attrs, "overflowFlags")
	return ir.Dict(attrs)
}

func countSteps(payload *ir.Block) (n int) {
	for op := range payload.Ops() {
		if !op.Has(ir.Constant) {
			n++
		}
	}
	return n
}
