package linalg

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

const (
	permutationAttr = "permutation"
	dimensionsAttr  = "dimensions"
)

func allButOne(operands int) int { return max(operands-1, 0) }

// Transpose reorders dimensions.
type Transpose struct{ listed }

// TransposeOp defines linalg.transpose.
var TransposeOp = define(ir.OpDef{
	Name:       "linalg.transpose",
	Doc:        "Reorders dimensions: the result's dimension d is the input's dimension permutation[d].",
	Example:    "%r = linalg.transpose ins(%x : tensor<4x8xf32>) outs(%y : tensor<8x4xf32>) permutation = [1, 0]",
	Properties: []string{permutationAttr},
}, kind{countInputs: allButOne, inputs: 1, loops: transposeLoops, check: oneElementType, payload: firstInput},
	func(op structured) Transpose { return Transpose{listed{op, "transposed"}} })

// NewTranspose adds a linalg.transpose of the tensor x, into a new tensor.empty.
func NewTranspose(b *ir.Builder, x *ir.Value, permutation []int) *ir.Value {
	from, shape := shapeOf(x), make([]int, len(permutation))
	for d, source := range permutation {
		shape[d] = from[source]
	}
	init := tensor.NewEmpty(b, ir.Tensor(shapes.Elem(x), shape...))
	return NewNamed(b, TransposeOp, ir.Attrs{permutationAttr: ir.DenseInts(ir.I64, permutation...)}, init, x)
}

// Permutation returns, for each dimension of the result, the input's dimension that it is.
func (op Transpose) Permutation() []int { return op.IntsAttr(permutationAttr) }

func transposeLoops(op structured) (loopNest, error) {
	rank := len(shapeOf(op.Operand(1)))
	permutation, ok := ir.AsInts(op.Attr(permutationAttr))
	if !ok || !slices.Equal(slices.Sorted(slices.Values(permutation)), shapes.Iota(0, rank)) {
		return loopNest{}, fmt.Errorf("needs a permutation of %d dimensions but has %v", rank, permutation)
	}
	inverse := make([]int, rank)
	for d, source := range permutation {
		inverse[source] = d
	}
	return loopNest{[]affine.Map{affine.Projection(rank, inverse...), affine.Identity(rank)}, make([]Iterator, rank)}, nil
}

// Broadcast repeats its input along new dimensions.
type Broadcast struct{ listed }

// BroadcastOp defines linalg.broadcast.
var BroadcastOp = define(ir.OpDef{
	Name:       "linalg.broadcast",
	Doc:        "Repeats the input along the listed dimensions of the result, which the input does not have.",
	Example:    "%r = linalg.broadcast ins(%x : tensor<8xf32>) outs(%y : tensor<4x8xf32>) dimensions = [0]",
	Properties: []string{dimensionsAttr},
}, kind{countInputs: allButOne, inputs: 1, loops: broadcastLoops, check: oneElementType, payload: firstInput},
	func(op structured) Broadcast { return Broadcast{listed{op, "broadcasted"}} })

// NewBroadcast adds a linalg.broadcast of the tensor x, into a new tensor.empty of
// that shape. The added dimensions are those of shape that x does not have.
func NewBroadcast(b *ir.Builder, x *ir.Value, shape, added []int) *ir.Value {
	init := tensor.NewEmpty(b, ir.Tensor(shapes.Elem(x), shape...))
	return NewNamed(b, BroadcastOp, ir.Attrs{dimensionsAttr: ir.DenseInts(ir.I64, added...)}, init, x)
}

// Dimensions returns the dimensions of the result that the input does not have.
func (op Broadcast) Dimensions() []int { return op.IntsAttr(dimensionsAttr) }

func broadcastLoops(op structured) (loopNest, error) {
	rank := len(shapeOf(op.Operand(1)))
	narrow, err := keptDimensions(op, rank)
	return loopNest{[]affine.Map{narrow, affine.Identity(rank)}, make([]Iterator, rank)}, err
}

// keptDimensions returns the map that keeps, of rank dimensions, those that op does not list.
func keptDimensions(op structured, rank int) (affine.Map, error) {
	listed, ok := ir.AsInts(op.Attr(dimensionsAttr))
	kept := slices.DeleteFunc(shapes.Iota(0, rank), func(d int) bool { return slices.Contains(listed, d) })
	if !ok || len(kept)+len(listed) != rank {
		return affine.Map{}, fmt.Errorf("needs distinct dimensions below %d but has %v", rank, listed)
	}
	return affine.Projection(rank, kept...), nil
}

// Reduce combines the elements along some dimensions.
type Reduce struct{ listed }

// ReduceOp defines linalg.reduce.
var ReduceOp = define(ir.OpDef{
	Name:       "linalg.reduce",
	Doc:        "Combines each input's elements along the listed dimensions into its init, which does not have them.",
	Example:    "%r = linalg.reduce { arith.addf } ins(%x : tensor<4x8xf32>) outs(%y : tensor<4xf32>) dimensions = [1]",
	Properties: []string{dimensionsAttr},
}, kind{countInputs: func(operands int) int { return operands / 2 }, inputs: ir.Variadic, loops: reduceLoops},
	func(op structured) Reduce { return Reduce{listed{op, "reduced"}} })

// Dimensions returns the dimensions of the inputs that are reduced.
func (op Reduce) Dimensions() []int { return op.IntsAttr(dimensionsAttr) }

func reduceLoops(op structured) (loopNest, error) {
	count, rank, reduced := op.numInputs(), len(shapeOf(op.Operand(0))), op.IntsAttr(dimensionsAttr)
	narrow, err := keptDimensions(op, rank)
	switch {
	case 2*count != op.NumOperands():
		return loopNest{}, fmt.Errorf("needs as many inits as inputs but has %d operands", op.NumOperands())
	case err != nil:
		return loopNest{}, err
	case !slices.IsSorted(reduced):
		return loopNest{}, fmt.Errorf("needs its dimensions in rising order but has %v", reduced)
	}
	iterators := make([]Iterator, rank)
	for _, d := range reduced {
		iterators[d] = Reduction
	}
	maps := append(slices.Repeat([]affine.Map{affine.Identity(rank)}, count), slices.Repeat([]affine.Map{narrow}, count)...)
	return loopNest{maps, iterators}, nil
}

// Map applies its payload to each element by itself.
type Map struct{ listed }

// MapOp defines linalg.map.
var MapOp = define(ir.OpDef{
	Name:    "linalg.map",
	Doc:     "Applies a payload to the elements at each place of operands of one shape.",
	Example: "%r = linalg.map { arith.addf } ins(%x, %y : tensor<4xf32>, tensor<4xf32>) outs(%z : tensor<4xf32>)",
}, kind{countInputs: allButOne, inputs: ir.Variadic, loops: func(op structured) (loopNest, error) {
	rank := len(shapeOf(op.Inits()[0]))
	return loopNest{slices.Repeat([]affine.Map{affine.Identity(rank)}, op.NumOperands()), make([]Iterator, rank)}, nil
}}, func(op structured) Map { return Map{listed{op, "mapped"}} })
