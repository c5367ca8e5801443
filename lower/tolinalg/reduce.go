package tolinalg

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	mathops "github.com/convir/convir/dialects/math"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

// lowerReduce combines in a wide type, and then rounds once.
func lowerReduce(r *rewrite.Rewriter, op migraphx.Reduce) error {
	b, x, t := r.Builder, r.Lowered(op.Operand(0)), op.Out().Elem()
	total := totalType(op)
	var y *ir.Value
	if op.Def() == migraphx.ReduceMaxOp {
		y = greatest(b, x, op.Axes(), t, total)
	} else {
		y = reduce(b, []*ir.Value{x}, op.Axes(), migraphx.Signless(total), 0, func(b *ir.Builder, x []*ir.Value) *ir.Value {
			return arith.Add(b, x[1], arith.Convert(b, x[0], t, total))
		})
	}
	if op.Def() == migraphx.ReduceMeanOp {
		divide := bySign(t, arith.DivSIOp, arith.DivUIOp)
		if ir.IsFloat(t) {
			divide = arith.DivFOp
		}
		y = mapElements(b, ir.Tensor(migraphx.Signless(t), shapeOf(y)...), []*ir.Value{y}, func(b *ir.Builder, x []*ir.Value) *ir.Value {
			return convert(b, arith.Apply(b, divide, x[0], arith.Int(b, x[0].Type(), op.Terms())), total, t)
		})
	} else {
		y = convertAll(b, y, total, t)
	}
	return r.Replace(tensor.Reshape(b, y, op.Out().Shape()...))
}

func totalType(op migraphx.Reduce) ir.Type {
	switch t := op.Out().Elem(); {
	case ir.IsFloat(t):
		return wide(t)
	case op.Def() == migraphx.ReduceMeanOp:
		return ir.I64
	case op.Def() == migraphx.ReduceSumOp:
		return ir.IntType{Bits: max(ir.Bits(t), 32)}
	default:
		return t
	}
}

// lowerSoftmax finds each row's maximum, then its sum, then the quotients. Computing
// the exponentials twice saves an array as large as the operand.
func lowerSoftmax(r *rewrite.Rewriter, op migraphx.Softmax) error {
	b, x, t, axis := r.Builder, r.Lowered(op.Operand(0)), op.Out().Elem(), []int{op.Axis()}
	exponential := func(b *ir.Builder, x, peak *ir.Value) *ir.Value {
		return arith.Apply(b, mathops.ExpOp, arith.Apply(b, arith.SubFOp, widen(b, x), peak))
	}
	peaks := greatest(b, x, axis, t, wide(t))
	sums := reduce(b, []*ir.Value{x, peaks}, axis, wide(t), 0, func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return arith.Add(b, x[2], exponential(b, x[0], x[1]))
	})
	var nest linalg.Nest
	all := nest.Parallels(len(shapeOf(x)))
	row := slices.Delete(slices.Clone(all), op.Axis(), op.Axis()+1)
	inputs := []linalg.Access{linalg.At(x, all), linalg.At(peaks, row), linalg.At(sums, row)}
	return r.Replace(nest.Generic(b, inputs, linalg.At(empty(b, t, shapeOf(x)), all), func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return narrow(b, arith.Apply(b, arith.DivFOp, exponential(b, x[0], x[1]), x[2]), t)
	}))
}

// greatest returns the maxima along axes of x, whose elements are of type t, in the type total.
func greatest(b *ir.Builder, x *ir.Value, axes []int, t, total ir.Type) *ir.Value {
	least := ir.FloatScalar(math.Inf(-1))
	if integer, ok := total.(ir.IntType); ok {
		least, _ = migraphx.IntRange(integer)
	}
	return reduce(b, []*ir.Value{x}, axes, migraphx.Signless(total), least, func(b *ir.Builder, x []*ir.Value) *ir.Value {
		return maximum(b, total, x[1], arith.Convert(b, x[0], t, total))
	})
}

// reduce folds the first input along axes, from start. Any other inputs lack those axes, as the result does.
func reduce(b *ir.Builder, inputs []*ir.Value, axes []int, elem ir.Type, start ir.Scalar, step body) *ir.Value {
	var nest linalg.Nest
	var all, kept linalg.Subscripts
	var shape []int
	for d, size := range shapeOf(inputs[0]) {
		if slices.Contains(axes, d) {
			all = append(all, nest.Reduction()...)
			continue
		}
		loop := nest.Parallel()
		all, kept, shape = append(all, loop...), append(kept, loop...), append(shape, size)
	}
	accesses := []linalg.Access{linalg.At(inputs[0], all)}
	for _, v := range inputs[1:] {
		accesses = append(accesses, linalg.At(v, kept))
	}
	return nest.Generic(b, accesses, linalg.At(arith.Splat(b, ir.Tensor(elem, shape...), start), kept), step)
}
