package tolinalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// exactFor returns the float type in which numbers of these types can be added with no needless loss.
func exactFor(types ...ir.Type) ir.FloatType {
	for _, t := range types {
		if t != ir.F32 && ir.Bits(t) > ir.F32.MantissaBits() {
			return ir.F64
		}
	}
	return ir.F32
}

// quantize divides rather than multiply by a reciprocal, and saturates only once the bias is in.
func quantize(b *ir.Builder, op migraphx.Elementwise, x []*ir.Value) *ir.Value {
	t := op.Out().Elem()
	q := arith.Apply(b, arith.DivFOp, widen(b, x[0]), widen(b, x[1]))
	if !ir.IsFloat(t) {
		q = arith.Apply(b, math.RoundEvenOp, q)
	}
	if len(x) == 3 {
		sum := exactFor(q.Type(), t)
		q = arith.Add(b, arith.Convert(b, q, q.Type(), sum), arith.Convert(b, x[2], t, sum))
	}
	return saturate(b, q, t)
}

func dequantize(b *ir.Builder, op migraphx.Elementwise, x []*ir.Value) *ir.Value {
	value, from, t := x[0], op.In(0).Elem(), op.Out().Elem()
	if len(x) == 3 {
		bias := op.In(2).Elem()
		difference := exactFor(from, bias, t)
		value, from = arith.Apply(b, arith.SubFOp, arith.Convert(b, value, from, difference), arith.Convert(b, x[2], bias, difference)), difference
	}
	return narrow(b, arith.Mul(b, arith.Convert(b, value, from, wide(t)), widen(b, x[1])), t)
}

// lowerUnpack makes a pair of each byte: it shifts each half to the top, and back down with the right sign.
func lowerUnpack(r *rewrite.Rewriter, op migraphx.Unpack) error {
	b, x, from, to := r.Builder, r.Lowered(op.Operand(0)), op.In(0).Elem(), op.Out().Elem()
	if !op.IsPacked() {
		return r.Replace(convertAll(b, x, from, to))
	}
	shape, after := shapeOf(x), op.Axis()+1
	shifts := arith.Const(b, ir.Dense(ir.Tensor(ir.I8, 2), 4, 0))
	pairs := empty(b, migraphx.Signless(to), slices.Insert(slices.Clone(shape), after, 2))

	var nest linalg.Nest
	outer, half, inner := nest.Parallels(after), nest.Parallel(), nest.Parallels(len(shape)-after)
	pairs = nest.Generic(b, []linalg.Access{linalg.At(x, outer, inner), linalg.At(shifts, half)}, linalg.At(pairs, outer, half, inner), func(b *ir.Builder, x []*ir.Value) *ir.Value {
		top := arith.Apply(b, arith.ShLIOp, x[0], x[1])
		return arith.Convert(b, arith.Apply(b, bySign(from, arith.ShRSIOp, arith.ShRUIOp), top, arith.Int(b, ir.I8, 4)), from, to)
	})
	return r.Replace(tensor.MergeDims(b, pairs, op.Axis(), after))
}
