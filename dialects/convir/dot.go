package convir

import (
	"cmp"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// LaneDotOp defines convir.lane_dot.
var LaneDotOp = signature.Define(ir.OpDef{
	Name:    "convir.lane_dot",
	Doc:     "Adds the dot product of two pairs of f16, or of two quadruples of signed i8, to a sum. Each lane does so alone.",
	Example: `%d = "convir.lane_dot"(%a, %b, %c) : (vector<2xf16>, vector<2xf16>, vector<1xf32>) -> vector<1xf32>`,
	Traits:  ir.Pure, Operands: 3, Results: 1,
}, func(op *ir.Op) error {
	t := op.Operand(0).Type()
	word, sum := signature.Is(ir.Vector(ir.F16, 2), ir.Vector(ir.I8, 4)), signature.Is(signature.Accumulator(ir.ElemOf(t), 1))
	return cmp.Or(signature.Operands(op, word, signature.Is(t), sum), signature.Results(op, sum))
})

// LaneDot returns acc plus the dot product of x and y.
func LaneDot(b *ir.Builder, x, y, acc *ir.Value) *ir.Value {
	return b.Value(LaneDotOp, acc.Type(), nil, x, y, acc)
}
