package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/rewrite"
)

// lowerDot gives every operand exactly one batch dimension, and multiplies.
func (p Pass) lowerDot(r *rewrite.Rewriter, op migraphx.Dot) error {
	b, shape := r.Builder, op.Out().Shape()
	rows, columns := shape[len(shape)-2], shape[len(shape)-1]
	batch := op.Out().Len() / (rows * columns)
	var operands []*ir.Value
	for _, v := range op.Operands() {
		operands = append(operands, asBatch(b, r.Lowered(v), batch))
	}
	c := zeros(b, op, []int{batch, rows, columns})
	if !op.IsScaled() {
		c = linalg.NewNamed(b, linalg.BatchMatmulOp, nil, c, operands...)
	} else if c = scaledMatmul(b, operands[0], operands[2], operands[1], operands[3], c); p.RockHints {
		c.Op().SetAttr("rock.quant_dot", ir.Bool(true))
	}
	return finish(r, op, tensor.Reshape(b, tuned(c, op), shape...))
}

// asBatch returns x as that many matrices, repeating it if it is just one.
func asBatch(b *ir.Builder, x *ir.Value, batch int) *ir.Value {
	shape := shapeOf(x)
	matrix := shape[len(shape)-2:]
	batched := slices.Concat([]int{batch}, matrix)
	if affine.Product(shape[:len(shape)-2]) == batch {
		return tensor.Reshape(b, x, batched...)
	}
	return broadcast(b, tensor.Reshape(b, x, matrix...), batched, []int{0})
}

func scaledMatmul(b *ir.Builder, lhs, lhsScale, rhs, rhsScale, c *ir.Value) *ir.Value {
	var nest linalg.Nest
	g, m, n, k := nest.Parallel(), nest.Parallel(), nest.Parallel(), nest.Reduction()
	inputs := []linalg.Access{linalg.At(lhs, g, m, k), linalg.At(lhsScale, g, m, k), linalg.At(rhs, g, k, n), linalg.At(rhsScale, g, k, n)}
	return nest.Generic(b, inputs, linalg.At(c, g, m, n), func(b *ir.Builder, x []*ir.Value) *ir.Value {
		left, right := arith.Mul(b, widen(b, x[0]), widen(b, x[1])), arith.Mul(b, widen(b, x[2]), widen(b, x[3]))
		return arith.Add(b, x[4], arith.Mul(b, left, right))
	})
}
