package vector

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

// BroadcastOp defines vector.broadcast.
var BroadcastOp = castForm.Define(ir.OpDef{
	Name:    "vector.broadcast",
	Doc:     "Repeats a scalar.",
	Example: "%v = vector.broadcast %x : f32 to vector<4xf32>",
	Traits:  ir.Pure, Operands: 1, Results: 1,
}, verifyBroadcast)

// Broadcast returns a vector of n times the scalar x.
func Broadcast(b *ir.Builder, x *ir.Value, n int) *ir.Value {
	return b.Value(BroadcastOp, ir.Vector(x.Type(), n), nil, x)
}

func verifyBroadcast(op *ir.Op) error { return signature.Results(op, vectorOf(op.Operand(0).Type())) }

// FromElementsOp defines vector.from_elements.
var FromElementsOp = listForm.Define(ir.OpDef{
	Name:    "vector.from_elements",
	Doc:     "Makes a vector of scalars.",
	Example: "%v = vector.from_elements %x, %y : vector<2xf32>",
	Traits:  ir.Pure, Operands: ir.Variadic, Results: 1,
}, verifyFromElements)

func verifyFromElements(op *ir.Op) error {
	elem, n := ir.ElemOf(op.Result(0).Type()), op.NumOperands()
	return cmp.Or(
		signature.Results(op, signature.Vector),
		signature.Results(op, signature.Is(ir.Vector(elem, n))),
		signature.Operands(op, signature.Repeat(signature.Is(elem), n)...),
	)
}

// Element is vector.extract, or vector.insert, whose first operand is the new element.
type Element struct {
	*ir.Op
	vector int // which operand the vector is
}

const staticPosition = "static_position"

// The ops on one element.
var (
	ExtractOp = defineElement(0, "vector.extract", "Reads one element.", "%x = vector.extract %v[2] : f32 from vector<4xf32>")
	InsertOp  = defineElement(1, "vector.insert", "Replaces one element.", "%w = vector.insert %x, %v[2] : f32 into vector<4xf32>")
)

func defineElement(vector int, name, doc, example string) *ir.OpDef {
	return ir.DefineFamily(ir.OpDef{
		Name: name, Doc: doc, Example: example, Traits: ir.Pure, Operands: ir.Variadic, Results: 1, Properties: []string{staticPosition},
	}, func(op *ir.Op) Element { return Element{op, vector} })
}

// Extract returns element i of v.
func Extract(b *ir.Builder, v *ir.Value, i int) *ir.Value {
	return b.Value(ExtractOp, typeOf(v).Elem(), ir.Attrs{staticPosition: ir.DenseInts(ir.I64, i)}, v)
}

// Position returns which element is meant.
func (op Element) Position() int { return op.IntsAttr(staticPosition)[0] }

// Verify checks the types, and that the position is a constant inside the vector.
func (op Element) Verify() error {
	if op.NumOperands() != op.vector+1 || len(op.IntsAttr(staticPosition)) != 1 {
		return errors.New("needs a vector and one constant position")
	}
	t := op.Operand(op.vector).Type()
	if n := signature.Len(t); op.Position() < 0 || op.Position() >= n {
		return fmt.Errorf("position %d lies outside a vector of %d", op.Position(), n)
	}
	elem := signature.Is(ir.ElemOf(t))
	if op.vector == 0 {
		return cmp.Or(signature.Operands(op.Op, signature.Vector), signature.Results(op.Op, elem))
	}
	return cmp.Or(signature.Operands(op.Op, elem, signature.Vector), signature.Results(op.Op, signature.Is(t)))
}

// Selection is an op whose result is a choice among the elements of its operands, laid end to end.
type Selection interface {
	ir.View
	Positions() []int
}

type shuffle struct{ *ir.Op }

const maskAttr = "mask"

// ShuffleOp defines vector.shuffle.
var ShuffleOp = ir.Define[shuffle](ir.OpDef{
	Name:    "vector.shuffle",
	Doc:     "Picks elements from two vectors laid end to end.",
	Example: "%w = vector.shuffle %u, %v [0, 4, 1, 5] : vector<4xf32>, vector<4xf32>",
	Traits:  ir.Pure, Operands: 2, Results: 1, Properties: []string{maskAttr},
})

// Shuffle returns the elements at these positions of u followed by v.
func Shuffle(b *ir.Builder, u, v *ir.Value, positions ...int) *ir.Value {
	return b.Value(ShuffleOp, ir.Vector(typeOf(u).Elem(), len(positions)), ir.Attrs{maskAttr: ir.DenseInts(ir.I64, positions...)}, u, v)
}

func (op shuffle) Positions() []int { return op.IntsAttr(maskAttr) }

func (op shuffle) Verify() error {
	elem, positions := ir.ElemOf(op.Operand(0).Type()), op.Positions()
	n := signature.Len(op.Operand(0).Type()) + signature.Len(op.Operand(1).Type())
	if len(positions) == 0 || slices.Min(positions) < 0 || slices.Max(positions) >= n {
		return fmt.Errorf("needs a 'mask' of positions from 0 to %d, but has %v", n-1, positions)
	}
	return cmp.Or(
		signature.Operands(op.Op, vectorOf(elem), vectorOf(elem)),
		signature.Results(op.Op, signature.Is(ir.Vector(elem, len(positions)))),
	)
}

type slice struct{ *ir.Op }

// ExtractStridedSliceOp defines vector.extract_strided_slice.
var ExtractStridedSliceOp = ir.Define[slice](ir.OpDef{
	Name:    "vector.extract_strided_slice",
	Doc:     "Takes consecutive elements.",
	Example: "%w = vector.extract_strided_slice %v {offsets = [2], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>",
	Traits:  ir.Pure, Operands: 1, Results: 1, Properties: []string{"offsets", "sizes", "strides"},
})

func (op slice) Positions() []int {
	offset, positions := op.IntsAttr("offsets")[0], make([]int, typeOf(op.Result(0)).Len())
	for i := range positions {
		positions[i] = offset + i
	}
	return positions
}

func (op slice) Verify() error {
	t, offsets, sizes := op.Operand(0).Type(), op.IntsAttr("offsets"), op.IntsAttr("sizes")
	if len(offsets) != 1 || len(sizes) != 1 || !slices.Equal(op.IntsAttr("strides"), []int{1}) {
		return errors.New("needs one offset, one size and a stride of 1")
	}
	if n := signature.Len(t); offsets[0] < 0 || sizes[0] < 1 || sizes[0] > n-offsets[0] {
		return fmt.Errorf("%d elements from %d on lie outside a vector of %d", sizes[0], offsets[0], n)
	}
	return cmp.Or(signature.Operands(op.Op, signature.Vector), signature.Results(op.Op, signature.Is(ir.Vector(ir.ElemOf(t), sizes[0]))))
}

// BitcastOp defines vector.bitcast.
var BitcastOp = castForm.Define(ir.OpDef{
	Name:    "vector.bitcast",
	Doc:     "Reads a vector's bits as elements of another type.",
	Example: "%words = vector.bitcast %v : vector<8xf16> to vector<4xi32>",
	Traits:  ir.Pure, Operands: 1, Results: 1,
}, verifyBitcast)

func verifyBitcast(op *ir.Op) error {
	from, to := op.Operand(0).Type(), op.Result(0).Type()
	if a, b := signature.Len(from)*ir.Bits(ir.ElemOf(from)), signature.Len(to)*ir.Bits(ir.ElemOf(to)); a != b {
		return fmt.Errorf("casts %d bits to %d", a, b)
	}
	sized := signature.Where("a 1-D vector of integers or floats", func(t ir.Type) bool {
		return signature.Vector(t) == "" && ir.ElemOf(t) != ir.Index
	})
	return cmp.Or(signature.Operands(op, sized), signature.Results(op, sized))
}

// ShapeCastOp defines vector.shape_cast.
var ShapeCastOp = castForm.Define(ir.OpDef{
	Name:    "vector.shape_cast",
	Doc:     "Gives the same elements another shape.",
	Example: "%m = vector.shape_cast %v : vector<8xf16> to vector<4x2xf16>",
	Traits:  ir.Pure, Operands: 1, Results: 1,
}, verifyShapeCast)

// ShapeCast returns the elements of v in another shape.
func ShapeCast(b *ir.Builder, v *ir.Value, shape ...int) *ir.Value {
	t := ir.Vector(typeOf(v).Elem(), shape...)
	if cast := v.Op(); cast != nil && cast.Def() == ShapeCastOp {
		v = cast.Operand(0)
	}
	if v.Type() == t {
		return v
	}
	return b.Value(ShapeCastOp, t, nil, v)
}

func verifyShapeCast(op *ir.Op) error {
	from := op.Operand(0).Type()
	same := signature.Where(fmt.Sprintf("a vector of %d %v", signature.Len(from), ir.ElemOf(from)), func(t ir.VectorType) bool {
		return t.Len() == signature.Len(from) && t.Elem() == ir.ElemOf(from)
	})
	return cmp.Or(signature.Operands(op, same), signature.Results(op, same))
}
