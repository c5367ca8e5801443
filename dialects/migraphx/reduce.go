package migraphx

import (
	"cmp"
	"math"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// The ops that combine elements along axes. A negative axis counts from the end.
var (
	ReduceSumOp  = reduction("reduce_sum", "Adds along `axes`, which stay with size 1. Narrow floats are summed in f32; integers wrap.")
	ReduceMaxOp  = reduction("reduce_max", "Takes the greatest element along `axes`, which stay with size 1. NaN propagates.")
	ReduceMeanOp = reduction("reduce_mean", "Averages along `axes`, which stay with size 1. Integers are summed in 64 bits and round toward zero.")
	SoftmaxOp    = define("migraphx.softmax", 1, func(op node) Softmax { return Softmax{op} },
		"Gives exp(x - max) / sum(exp(x - max)) along `axis`. Narrow floats are computed in f32.",
		"%r = migraphx.softmax %a {axis = 1 : i64} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>", "axis")
)

func reduction(name, doc string) *ir.OpDef {
	return define("migraphx."+name, 1, func(op node) Reduce { return Reduce{op} }, doc,
		"%r = migraphx."+name+" %a {axes = [1]} : <2x4xf32, 4x1> -> <2x1xf32, 1x1>", "axes")
}

// fromStart counts an axis of the first operand from its start.
func (op node) fromStart(axis int) int {
	if rank := op.In(0).Rank(); axis < 0 && axis >= -rank {
		return axis + rank
	}
	return axis
}

// Reduce is a sum, a maximum or a mean. Its Def tells which.
type Reduce struct{ node }

// NewReduce builds a ReduceSumOp, a ReduceMaxOp or a ReduceMeanOp.
func NewReduce(b *ir.Builder, def *ir.OpDef, x *ir.Value, axes ...int) *ir.Value {
	return build(b, def, TypeOf(x).elem, ir.Attrs{"axes": ir.IntArray(axes...)}, x)
}

// Axes returns the reduced dimensions, in rising order.
func (op Reduce) Axes() []int {
	axes := op.IntsAttr("axes")
	for i, axis := range axes {
		axes[i] = op.fromStart(axis)
	}
	slices.Sort(axes)
	return axes
}

// Terms returns the number of elements that go into one of the result.
func (op Reduce) Terms() int { return op.In(0).Len() / op.Out().Len() }

func (op Reduce) infer() ([]int, error) {
	shape := op.In(0).Shape()
	_, err := intsAttr(op.Op, "axes")
	if err = cmp.Or(err, op.keepsElem(), checkAxes(op.Axes(), len(shape))); err != nil {
		return nil, err
	}
	for _, axis := range op.Axes() {
		shape[axis] = 1
	}
	return shape, nil
}

// Compute combines the elements that differ only along the axes.
func (op Reduce) Compute(operands ...*eval.Tensor) *eval.Tensor {
	x, shape, terms := operands[0], op.Out().Shape(), op.Terms()
	t, strides := x.Elem, eval.RowMajor(x.Shape)
	reduced, steps := pick(x.Shape, op.Axes()), pick(strides, op.Axes())
	combine := sum
	if op.Def() == ReduceMaxOp {
		combine = maximum
	}
	return op.result(func(i int) ir.Scalar {
		start := eval.Offset(i, shape, strides)
		total := x.At(start)
		for k := 1; k < terms; k++ {
			total = combine(t, total, x.At(start+eval.Offset(k, reduced, steps)))
		}
		switch mean := op.Def() == ReduceMeanOp; {
		case ir.IsFloat(t) && mean:
			return ir.FloatScalar(total.Float() / float64(terms))
		case ir.IsFloat(t):
			return total
		case mean:
			total = quotient(t, total, ir.Scalar(terms))
		}
		return ir.Fit(t, total)
	})
}

func sum(t ir.Type, a, b ir.Scalar) ir.Scalar {
	if ir.IsFloat(t) {
		return ir.FloatScalar(a.Float() + b.Float())
	}
	return a + b
}

// Softmax normalizes the exponentials along one axis.
type Softmax struct{ node }

// NewSoftmax builds a migraphx.softmax.
func NewSoftmax(b *ir.Builder, x *ir.Value, axis int) *ir.Value {
	return build(b, SoftmaxOp, TypeOf(x).elem, ir.Attrs{"axis": ir.Int(ir.I64, axis)}, x)
}

// Axis returns the dimension along which the result sums to 1.
func (op Softmax) Axis() int { return op.fromStart(op.IntAttr("axis")) }

func (op Softmax) infer() ([]int, error) {
	_, err := intAttr(op.Op, "axis")
	return op.In(0).Shape(), cmp.Or(err, op.keepsFloat(), checkAxes([]int{op.Axis()}, op.In(0).Rank()))
}

// Compute finds the maximum and the sum once for each row.
func (op Softmax) Compute(operands ...*eval.Tensor) *eval.Tensor {
	type norm struct{ peak, sum float64 }
	x := operands[0]
	length, step := x.Shape[op.Axis()], affine.Product(x.Shape[op.Axis()+1:])
	norms := memoize(x.Len()/length, 2, func(row int) norm {
		n, start := norm{peak: math.Inf(-1)}, row/step*step*length+row%step
		for k := range length {
			n.peak = max(n.peak, x.At(start+k*step).Float())
		}
		for k := range length {
			n.sum += math.Exp(x.At(start+k*step).Float() - n.peak)
		}
		return n
	})
	return eval.Lazy(op.Out(), func(i int) ir.Scalar {
		n := norms(i/(step*length)*step + i%step)
		return ir.FloatScalar(math.Exp(x.At(i).Float()-n.peak) / n.sum)
	})
}
