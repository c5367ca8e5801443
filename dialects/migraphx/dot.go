package migraphx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

const segmentSizes = "operandSegmentSizes"

var (
	dotInputs      = slices.Concat(wideFloats, []ir.Type{ir.F4E2M1FN})
	quantDotInputs = slices.Concat(quantInputs, []ir.Type{ir.F4E2M1FN})
)

// The matrix products.
var (
	DotOp = define("migraphx.dot", 2, func(op node) Dot { return Dot{contraction{op, dotInputs, wideFloats}, false} },
		"Multiplies matrices [..., M, K] and [..., K, N], summing in f32. The second operand's batch dimensions are the first's, all 1, or absent.",
		"%c = migraphx.dot %a, %b : <2x3x4xf32, 12x4x1>, <4x5xf32, 5x1> -> <2x3x5xf32, 15x5x1>", PerfConfig)
	QuantDotOp = define("migraphx.quant_dot", ir.Variadic, func(op node) Dot { return Dot{contraction{op, quantDotInputs, quantResults}, true} },
		"A dot of int8 or fp8 operands, summed in i32 or f32. Operands of f4E2M1FN are each `scaled by` an array of their own shape.",
		"%c = migraphx.quant_dot %a, %b : <3x4xsi8, 4x1>, <4x5xsi8, 5x1> -> <3x5xsi32, 5x1>", segmentSizes, PerfConfig)
)

// Dot is a batched matrix product, quantized or not.
type Dot struct {
	contraction
	quantized bool
}

// NewDot builds a migraphx.dot whose result has the element type of lhs.
func NewDot(b *ir.Builder, lhs, rhs *ir.Value) *ir.Value {
	return build(b, DotOp, TypeOf(lhs).elem, nil, lhs, rhs)
}

// NewQuantDot builds a migraphx.quant_dot, with no scales or with one for each operand.
func NewQuantDot(b *ir.Builder, lhs, rhs *ir.Value, scales ...*ir.Value) *ir.Value {
	return build(b, QuantDotOp, widened(lhs), ir.Attrs{segmentSizes: segments(len(scales) > 0)}, append([]*ir.Value{lhs, rhs}, scales...)...)
}

func segments(scaled bool) ir.Attr {
	if scaled {
		return ir.DenseInts(ir.I32, 1, 1, 1, 1)
	}
	return ir.DenseInts(ir.I32, 1, 1, 0, 0)
}

// IsScaled reports whether operands 2 and 3 are there, to scale operands 0 and 1.
func (op Dot) IsScaled() bool { return op.NumOperands() == 4 }

// Terms returns K, the number of products in one sum.
func (op Dot) Terms() int { return op.In(0).Shape()[op.In(0).Rank()-1] }

func (op Dot) infer() ([]int, error) {
	if n := op.NumOperands(); n != 2 && n != 4 {
		return nil, fmt.Errorf("needs two operands, and a scale for both or neither, but has %d in all", n)
	}
	if err := op.check(); err != nil {
		return nil, err
	}
	if err := op.checkScales(); err != nil {
		return nil, err
	}
	a, b := op.In(0).Shape(), op.In(1).Shape()
	if len(a) < 2 || len(b) < 2 {
		return nil, fmt.Errorf("operands need a rank of at least 2, but have %d and %d", len(a), len(b))
	}
	switch batchA, batchB := a[:len(a)-2], b[:len(b)-2]; {
	case a[len(a)-1] != b[len(b)-2]:
		return nil, fmt.Errorf("first operand has %d columns, but the second has %d rows", a[len(a)-1], b[len(b)-2])
	case !slices.Equal(batchA, batchB) && affine.Product(batchB) != 1:
		return nil, fmt.Errorf("second operand's batch sizes %s must be the first's, %s, or all 1", list(batchB), list(batchA))
	}
	return append(a[:len(a)-1], b[len(b)-1]), nil
}

func (op Dot) checkScales() error {
	if !op.quantized {
		return nil
	}
	if sizes := op.Attr(segmentSizes); sizes != nil && sizes != segments(op.IsScaled()) {
		return fmt.Errorf("has %d operands, so %s must be %v", op.NumOperands(), segmentSizes, segments(op.IsScaled()))
	}
	if !op.IsScaled() {
		if op.In(0).elem == ir.F4E2M1FN || op.In(1).elem == ir.F4E2M1FN {
			return errors.New("operands of f4E2M1FN need scales")
		}
		return nil
	}
	for i := range 2 {
		if operand, scale := op.In(i).Shape(), op.In(2+i).Shape(); !slices.Equal(operand, scale) {
			return fmt.Errorf("scale of operand #%d must have its shape %s, but has %s", i, list(operand), list(scale))
		}
	}
	return cmp.Or(elemAmong("scaled operands", []ir.Type{ir.F4E2M1FN}, op.Operand(0), op.Operand(1)),
		elemAmong("scales", []ir.Type{ir.F32, ir.F8E8M0FNU}, op.Operand(2), op.Operand(3)),
		elemAmong("result of a scaled dot", []ir.Type{ir.F32}, op.Result(0)))
}

// Compute returns c[..., m, n] = sum over k of a[..., m, k] * b[..., k, n].
func (op Dot) Compute(operands ...*eval.Tensor) *eval.Tensor {
	a, b := operands[0], operands[1]
	if op.IsScaled() {
		a, b = scaled(a, operands[2]), scaled(b, operands[3])
	}
	rows, depth, columns := a.Shape[len(a.Shape)-2], op.Terms(), b.Shape[len(b.Shape)-1]
	matrices := b.Len() / (depth * columns)
	product := innerProducts(depth, a, 1, b, columns)
	return op.sums(a, b, func(i int) float64 {
		row := i / columns
		return product(row*depth, row/rows%matrices*depth*columns+i%columns)
	})
}

func scaled(t, scale *eval.Tensor) *eval.Tensor {
	return &eval.Tensor{Elem: ir.F64, Shape: t.Shape, At: func(i int) ir.Scalar {
		return ir.FloatScalar(t.At(i).Float() * scale.At(i).Float())
	}}
}
