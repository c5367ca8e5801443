package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir/rewrite"
)

func lowerBridge(r *rewrite.Rewriter, op migraphx.Bridge) error {
	return r.Replace(r.Lowered(op.Operand(0)))
}

func lowerLiteral(r *rewrite.Rewriter, op migraphx.Literal) error {
	value := op.Value()
	value.Type = op.Out().Logical()
	return r.Replace(arith.Const(r.Builder, value))
}

func lowerTranspose(r *rewrite.Rewriter, op migraphx.Transpose) error {
	return r.Replace(transpose(r.Builder, r.Lowered(op.Operand(0)), op.Permutation()))
}

func lowerReshape(r *rewrite.Rewriter, op migraphx.Reshape) error {
	return r.Replace(tensor.Reshape(r.Builder, r.Lowered(op.Operand(0)), op.Out().Shape()...))
}

func lowerSlice(r *rewrite.Rewriter, op migraphx.Slice) error {
	return r.Replace(slice(r.Builder, r.Lowered(op.Operand(0)), tensor.Window{Offsets: op.Offsets(), Sizes: op.Out().Shape()}))
}

func lowerBroadcast(r *rewrite.Rewriter, op migraphx.Broadcast) error {
	x, landing := r.Lowered(op.Operand(0)), op.Landing()
	if value, ok := arith.SplatOf(x); ok {
		return r.Replace(arith.Splat(r.Builder, op.Out().Logical(), value))
	}
	var kept, added []int
	for d, size := range op.Out().Shape() {
		if slices.Contains(landing, d) {
			kept = append(kept, size)
		} else {
			added = append(added, d)
		}
	}
	return r.Replace(broadcast(r.Builder, tensor.Reshape(r.Builder, x, kept...), op.Out().Shape(), added))
}
