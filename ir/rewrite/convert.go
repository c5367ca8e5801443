package rewrite

import (
	"context"
	"slices"

	"github.com/convir/convir/ir"
)

// Conversion replaces every illegal op, possibly by values of other types.
//
// Ops are offered to the patterns once each, definitions before uses. A
// replaced op stays in place until the end, so a pattern sees the original
// types on its operands and asks [Rewriter.Lowered] for their new values.
type Conversion struct {
	Illegal  func(*ir.Op) bool
	Patterns []Pattern
}

type converter struct {
	lowered  map[*ir.Value]*ir.Value
	replaced []*ir.Op
	gone     map[*ir.Op]bool
}

// Lowered returns what stands for v after conversion: v itself if it was not replaced.
func (r *Rewriter) Lowered(v *ir.Value) *ir.Value {
	if r.conversion != nil && r.conversion.lowered[v] != nil {
		return r.conversion.lowered[v]
	}
	return v
}

// Map records what stands for a block argument during a conversion.
func (r *Rewriter) Map(arg, lowered *ir.Value) { r.conversion.lowered[arg] = lowered }

func (c *converter) replace(op *ir.Op, values []*ir.Value) {
	for i, v := range values {
		c.lowered[op.Result(i)] = v
	}
	c.replaced, c.gone[op] = append(c.replaced, op), true
}

// Apply converts the ops inside root. A pattern may also change its op in place.
// After an error, root is partly converted and of no further use.
func (c Conversion) Apply(ctx context.Context, root *ir.Op) error {
	state := &converter{lowered: map[*ir.Value]*ir.Value{}, gone: map[*ir.Op]bool{}}
	for _, op := range slices.Collect(root.Walk())[1:] {
		if err := ctx.Err(); err != nil {
			return err
		}
		if state.gone[op.Parent()] {
			state.gone[op] = true
			continue
		}
		if err := c.convert(&Rewriter{Builder: ir.Before(op), op: op, conversion: state}); err != nil {
			return err
		}
	}
	for _, op := range slices.Backward(state.replaced) {
		op.Erase()
	}
	return nil
}

func (c Conversion) convert(r *Rewriter) error {
	op := r.op
	if !c.Illegal(op) {
		return r.rewire()
	}
	applied, refusals, err := r.try(c.Patterns)
	if applied {
		return err
	}
	failure := op.Loc.Errorf("failed to legalize operation '%s'", op.Name())
	for _, reason := range refusals {
		failure = failure.Notef(op.Loc, "%s", reason)
	}
	return failure
}

// rewire points a legal op at the lowered values of its operands, which must have kept their types.
func (r *Rewriter) rewire() error {
	for i, v := range r.op.Operands() {
		lowered := r.Lowered(v)
		if lowered.Type() != v.Type() {
			return r.op.Errorf("uses a value of type %v that becomes %v, and cannot be converted with it", v.Type(), lowered.Type())
		}
		r.op.SetOperand(i, lowered)
	}
	return nil
}
