package migraphx

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// The ops that repeat elements.
var (
	BroadcastOp = define("migraphx.broadcast", 1, func(op node) Broadcast { return Broadcast{op, false} },
		"Repeats the operand to the sizes `out_lens`. Its dimensions land on `axis` and those that follow.",
		"%r = migraphx.broadcast %a {axis = 1 : i64, out_lens = [2, 3, 4]} : <3xf32, 1> -> <2x3x4xf32, 0x1x0>", "axis", "out_lens")
	MultibroadcastOp = define("migraphx.multibroadcast", 1, func(op node) Broadcast { return Broadcast{op, true} },
		"Repeats the operand to the sizes `out_lens`, aligned on the right as in NumPy. "+
			"An operand that does not fit there lands on the result's dimensions whose stride is not 0.",
		"%r = migraphx.multibroadcast %a {out_lens = [2, 3, 4]} : <3x1xf32, 1x1> -> <2x3x4xf32, 0x1x0>", "out_lens")
)

// Broadcast is a broadcast or a multibroadcast.
type Broadcast struct {
	node
	multi bool
}

// NewBroadcast builds a migraphx.broadcast, whose result has stride 0 where it repeats.
func NewBroadcast(b *ir.Builder, x *ir.Value, axis int, shape ...int) *ir.Value {
	return buildBroadcast(b, BroadcastOp, ir.Attrs{"axis": ir.Int(ir.I64, axis)}, x, shape)
}

// NewMultibroadcast builds a migraphx.multibroadcast, whose result has stride 0 where it repeats.
func NewMultibroadcast(b *ir.Builder, x *ir.Value, shape ...int) *ir.Value {
	return buildBroadcast(b, MultibroadcastOp, ir.Attrs{}, x, shape)
}

func buildBroadcast(b *ir.Builder, def *ir.OpDef, attrs ir.Attrs, x *ir.Value, shape []int) *ir.Value {
	attrs["out_lens"] = ir.IntArray(shape...)
	result := build(b, def, TypeOf(x).elem, attrs, x)
	if op, _ := ir.As[Broadcast](result.Op()); op.Verify() == nil {
		result.SetType(Strided(op.Out().elem, shape, spread(op.In(0).Shape(), op.Landing(), len(shape))))
	}
	return result
}

// Landing returns the result's dimension for each of the operand's, in rising order. For those of size 1 it is -1.
func (op Broadcast) Landing() []int {
	landing, _ := op.landing(op.Out().Shape())
	return landing
}

func (op Broadcast) infer() ([]int, error) {
	shape, err := intsAttr(op.Op, "out_lens")
	if err = cmp.Or(err, op.keepsElem()); err != nil {
		return nil, err
	}
	_, err = op.landing(shape)
	return shape, err
}

func (op Broadcast) landing(to []int) ([]int, error) {
	from := op.In(0).Shape()
	if !op.multi {
		axis, err := intAttr(op.Op, "axis")
		if err != nil {
			return nil, err
		}
		return landFrom(axis, from, to)
	}
	aligned, err := landFrom(len(to)-len(from), from, to)
	switch strided, ok := landOnStrides(from, op.Out()); {
	case ok && err != nil:
		return strided, nil
	case ok && !slices.Equal(aligned, strided):
		return nil, fmt.Errorf("result's strides %s repeat other dimensions than aligning %s with %s on the right does",
			list(op.Out().Strides()), list(from), list(to))
	}
	return aligned, err
}

// landFrom lays the sizes from over those of to, starting at axis.
func landFrom(axis int, from, to []int) ([]int, error) {
	if axis < 0 || axis > len(to)-len(from) {
		return nil, fmt.Errorf("operand of rank %d does not fit into rank %d at axis %d", len(from), len(to), axis)
	}
	landing := slices.Repeat([]int{-1}, len(from))
	for d, size := range from {
		if size == 1 {
			continue
		}
		if landing[d] = axis + d; size != to[axis+d] {
			return nil, fmt.Errorf("operand's dimension %d has size %d, which is neither 1 nor the %d of the result's dimension %d", d, size, to[axis+d], axis+d)
		}
	}
	return landing, nil
}

// landOnStrides is upstream's reading of a multibroadcast: the operand fills the dimensions whose stride is not 0.
func landOnStrides(from []int, to Shaped) ([]int, bool) {
	shape, strides := to.Shape(), to.Strides()
	free := slices.DeleteFunc(upTo(len(shape)), func(d int) bool { return shape[d] == 1 || strides[d] == 0 })
	landing := slices.Repeat([]int{-1}, len(from))
	for d, size := range from {
		if size == 1 {
			continue
		}
		if len(free) == 0 || shape[free[0]] != size {
			return nil, false
		}
		landing[d], free = free[0], free[1:]
	}
	return landing, len(free) == 0
}

// spread returns the strides under which a dense array of that shape repeats into one of a higher rank.
func spread(shape, landing []int, rank int) []int {
	strides := make([]int, rank)
	for d, stride := range eval.RowMajor(shape) {
		if shape[d] > 1 {
			strides[landing[d]] = stride
		}
	}
	return strides
}

// Compute reads the operand through strides of 0.
func (op Broadcast) Compute(operands ...*eval.Tensor) *eval.Tensor {
	return restride(operands[0], op.Out().Shape(), spread(operands[0].Shape, op.Landing(), op.Out().Rank()), 0)
}
