package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/convir/convir/dialects/internal/signature"
	"github.com/convir/convir/ir"
)

const (
	dimensionAttr  = "dimension"
	upperBoundAttr = "upper_bound"
	modeAttr       = "mode"
)

// Dim is a dimension of the grid or the block.
type Dim int

// The dimensions, fastest first.
const (
	X Dim = iota
	Y
	Z
)

var dimNames = []string{"x", "y", "z"}

func (d Dim) String() string { return dimNames[d] }

func (d Dim) attr() ir.Attr { return ir.OpaqueAttr("#gpu<dim " + d.String() + ">") }

// ID is the position of a thread in its block, or of a block in the grid.
type ID struct{ *ir.Op }

// The ops that give a position.
var (
	ThreadIDOp = defineID("gpu.thread_id", "The thread's position in its block.")
	BlockIDOp  = defineID("gpu.block_id", "The block's position in the grid.")
)

func defineID(name, doc string) *ir.OpDef {
	return ir.Define[ID](ir.OpDef{
		Name: name, Doc: doc, Example: "%x = " + name + " x",
		Traits: ir.Pure, Results: 1, Properties: []string{dimensionAttr, upperBoundAttr},
	})
}

// ThreadID returns the thread's position in its block.
func ThreadID(b *ir.Builder, d Dim) *ir.Value {
	return b.Value(ThreadIDOp, ir.Index, ir.Attrs{dimensionAttr: d.attr()})
}

// BlockID returns the block's position in the grid.
func BlockID(b *ir.Builder, d Dim) *ir.Value {
	return b.Value(BlockIDOp, ir.Index, ir.Attrs{dimensionAttr: d.attr()})
}

// Dim returns the dimension asked for.
func (op ID) Dim() Dim {
	d := X
	for d <= Z && op.Attr(dimensionAttr) != d.attr() {
		d++
	}
	return d
}

// Verify checks the dimension and the bound.
func (op ID) Verify() error {
	if op.Dim() > Z {
		return errors.New("needs a 'dimension' of x, y or z")
	}
	if bound := op.Attr(upperBoundAttr); bound != nil && bound != ir.Int(ir.Index, op.IntAttr(upperBoundAttr)) {
		return fmt.Errorf("needs '%s' to be an index but has %v", upperBoundAttr, bound)
	}
	return signature.Results(op.Op, signature.Index)
}

// BarrierOp defines gpu.barrier.
var BarrierOp = bareForm.Define(ir.OpDef{
	Name:    "gpu.barrier",
	Doc:     "Waits for every thread of the block, and makes their earlier stores to workgroup memory visible.",
	Example: "gpu.barrier",
}, func(*ir.Op) error { return nil })

// ShuffleMode says which lane a shuffle reads.
type ShuffleMode string

// The modes: the lane's own number xor, minus or plus the offset, or the offset itself.
const (
	Xor  ShuffleMode = "xor"
	Up   ShuffleMode = "up"
	Down ShuffleMode = "down"
	Idx  ShuffleMode = "idx"
)

func (m ShuffleMode) attr() ir.Attr { return ir.OpaqueAttr("#gpu<shuffle_mode " + m + ">") }

// Exchange is gpu.shuffle. Its operands are a value, an offset and a width.
type Exchange struct{ *ir.Op }

// ShuffleOp defines gpu.shuffle.
var ShuffleOp = ir.Define[Exchange](ir.OpDef{
	Name:     "gpu.shuffle",
	Doc:      "Reads a value from another of the first `width` lanes of the wave. The second result says whether there was such a lane.",
	Example:  "%other, %valid = gpu.shuffle xor %x, %offset, %width : f32",
	Operands: 3, Results: 2, Properties: []string{modeAttr},
})

// Mode returns which lane is read.
func (op Exchange) Mode() ShuffleMode {
	for _, m := range []ShuffleMode{Xor, Up, Down, Idx} {
		if op.Attr(modeAttr) == m.attr() {
			return m
		}
	}
	return ""
}

// Verify checks the mode and the types.
func (op Exchange) Verify() error {
	if op.Mode() == "" {
		return errors.New("needs a 'mode' of xor, up, down or idx")
	}
	numbers := signature.Where("an integer, a float or a 1-D vector of them", func(t ir.Type) bool {
		return ir.ElemOf(t) != ir.Index && (ir.Bits(t) > 0 || signature.Vector(t) == "")
	})
	return cmp.Or(
		signature.Operands(op.Op, numbers, signature.Is(ir.I32), signature.Is(ir.I32)),
		signature.Results(op.Op, signature.Is(op.Operand(0).Type()), signature.Is(ir.I1)),
	)
}
