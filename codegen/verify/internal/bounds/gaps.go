package bounds

import (
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
)

// Gaps returns whether the element at a position of result i of f is still that of a tensor.empty, as between the
// rows of a result with long strides. A kernel need not write those. [Of] must have accepted f.
func Gaps(f *ir.Op, i int) func(position int) bool {
	marks := markGaps(f.Body().Last().Operand(i), &ir.Symbols{})
	return func(position int) bool { return marks(position) == anything() }
}

func markGaps(v *ir.Value, symbols *ir.Symbols) Spans {
	op := v.Op()
	if op == nil {
		return uniform(Span{})
	}
	returned := func(callee ir.SymbolAttr) Spans {
		end := symbols.Lookup(op, callee).Body().Last()
		return markGaps(end.Operand(v.Index()-op.NumResults()+end.NumOperands()), symbols) // a launch's token comes first
	}
	switch view := op.Def().View(op).(type) {
	case tensor.Empty:
		return uniform(anything())
	case tensor.Cast, tensor.CollapseShape, tensor.ExpandShape:
		return markGaps(op.Operand(0), symbols)
	case tensor.InsertSlice:
		return insert(uniform(Span{}), markGaps(view.Dest(), symbols), shapeOf(v), view.Window())
	case fn.Call:
		return returned(view.Callee())
	case mhal.Launch:
		return returned(view.Callee())
	}
	return uniform(Span{})
}
