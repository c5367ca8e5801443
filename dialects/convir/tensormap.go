package convir

import (
	"cmp"
	"fmt"
	"math"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// TensorMapType is the type of a tensor map, on the host and as a kernel's parameter.
const TensorMapType = ir.OpaqueType("!convir.tensor_map")

// Limits of the tensor memory accelerator.
const (
	maxMapRank   = 5
	mapAlignment = 16
	maxMapStride = 1<<40 - mapAlignment
	maxMapStep   = 8
	maxBoxSide   = 256
	maxBoxPixels = 1024
)

// MapLayout says how a tensor map sees its memref. Lists run from the fastest dimension.
type MapLayout struct {
	Offset  int // in bytes
	Dims    []int
	Strides []int // in bytes, for all dimensions but the first
	Steps   []int // traversal stride of each dimension
	Swizzle int   // 0, 32, 64 or 128 bytes
	// Box is the tile's size in each dimension; for an im2col map, channels and then pixels.
	Box []int
	// Lower and Upper are the corners of an im2col map, one entry for each spatial dimension. A tiled map has none.
	Lower, Upper []int
}

// TensorMap describes a memref to the tensor memory accelerator.
type TensorMap struct{ *ir.Op }

// TensorMapOp defines convir.tensor_map.
var TensorMapOp = ir.Define[TensorMap](ir.OpDef{
	Name: "convir.tensor_map",
	Doc:  "On the host, describes a memref to the tensor memory accelerator: in tiles, or with `lower` and `upper` corners for im2col.",
	Example: `%map = "convir.tensor_map"(%x) {box = [64, 8], dims = [64, 64], offset = 0, steps = [1, 1], strides = [128], swizzle = 128}` +
		` : (memref<4096xf16>) -> !convir.tensor_map`,
	Traits: ir.Pure, Operands: 1, Results: 1,
})

// NewTensorMap returns a tensor map over memory, to be passed to a launch.
func NewTensorMap(b *ir.Builder, memory *ir.Value, l MapLayout) *ir.Value {
	attrs := ir.Attrs{
		"offset": number(l.Offset), "dims": ir.IntArray(l.Dims...), "strides": ir.IntArray(l.Strides...),
		"steps": ir.IntArray(l.Steps...), "swizzle": number(l.Swizzle), "box": ir.IntArray(l.Box...),
	}
	if len(l.Lower) > 0 {
		attrs["lower"], attrs["upper"] = ir.IntArray(l.Lower...), ir.IntArray(l.Upper...)
	}
	return b.Value(TensorMapOp, TensorMapType, attrs, memory)
}

// Described returns the memref.
func (op TensorMap) Described() *ir.Value { return op.Operand(0) }

// Layout returns how the map sees the memref.
func (op TensorMap) Layout() MapLayout {
	return MapLayout{
		Offset: op.IntAttr("offset"), Dims: op.IntsAttr("dims"), Strides: op.IntsAttr("strides"), Steps: op.IntsAttr("steps"),
		Swizzle: op.IntAttr("swizzle"), Box: op.IntsAttr("box"), Lower: op.IntsAttr("lower"), Upper: op.IntsAttr("upper"),
	}
}

// Verify checks the layout against the hardware's limits.
func (op TensorMap) Verify() error {
	return cmp.Or(
		signature.Operands(op.Op, signature.Global), signature.Results(op.Op, signature.Is(TensorMapType)),
		signature.Range(op.Op, "offset", 0, math.MaxInt, mapAlignment), signature.OneOf(op.Op, "swizzle", 0, 32, 64, 128),
		op.Layout().Check(ir.Bytes(ir.ElemOf(op.Described().Type()))),
	)
}

// Check says why the hardware cannot take the layout, for elements of this size.
func (l MapLayout) Check(elemBytes int) error {
	rank := len(l.Dims)
	if rank < 1 || rank > maxMapRank {
		return fmt.Errorf("has %d dimensions but must have 1 to %d", rank, maxMapRank)
	}
	if err := cmp.Or(
		checkList("dims", l.Dims, rank, 1, 1<<32), checkList("strides", l.Strides, rank-1, 0, maxMapStride),
		checkList("steps", l.Steps, rank, 1, maxMapStep), l.checkBox(),
	); err != nil {
		return err
	}
	row := l.Box[0] * elemBytes
	for _, bytes := range append([]int{l.Offset, row}, l.Strides...) {
		if bytes%mapAlignment != 0 {
			return fmt.Errorf("has an offset, stride or box row of %d bytes, which is no multiple of %d", bytes, mapAlignment)
		}
	}
	if l.Swizzle > 0 && row > l.Swizzle {
		return fmt.Errorf("has box rows of %d bytes, longer than the swizzle of %d", row, l.Swizzle)
	}
	return nil
}

func (l MapLayout) checkBox() error {
	if len(l.Lower)+len(l.Upper) == 0 {
		return checkList("box", l.Box, len(l.Dims), 1, maxBoxSide)
	}
	spatial := len(l.Dims) - 2
	if spatial < 1 {
		return fmt.Errorf("has %d dimensions, but im2col needs at least 3", len(l.Dims))
	}
	reach := 1 << (16/spatial - 1) // the corners share 16 bits
	if err := checkList("box", l.Box, 2, 1, maxBoxPixels); err != nil {
		return err
	}
	return cmp.Or(
		checkList("box", l.Box[:1], 1, 1, maxBoxSide),
		checkList("lower", l.Lower, spatial, -reach, reach-1), checkList("upper", l.Upper, spatial, -reach, reach-1),
	)
}

func checkList(name string, values []int, n, low, high int) error {
	if len(values) != n {
		return fmt.Errorf("'%s' has %d entries but needs %d", name, len(values), n)
	}
	for _, v := range values {
		if v < low || v > high {
			return fmt.Errorf("'%s' has %d, which does not lie from %d to %d", name, v, low, high)
		}
	}
	return nil
}
