package toloops

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/rewrite"
)

func shapeOf(v *ir.Value) []int { return ir.ShapeOf(v.Type()) }

func bufferizeExpand(r *rewrite.Rewriter, op tensor.ExpandShape) error {
	return r.Replace(memref.NewExpandShape(r.Builder, r.Lowered(op.Source()), op.Groups(), shapeOf(op.Result(0))))
}

func bufferizeCollapse(r *rewrite.Rewriter, op tensor.CollapseShape) error {
	return r.Replace(memref.NewCollapseShape(r.Builder, r.Lowered(op.Source()), op.Groups()))
}

func bufferizeCast(r *rewrite.Rewriter, op tensor.Cast) error {
	return r.Replace(r.Lowered(op.Operand(0)))
}

func bufferizeExtract(r *rewrite.Rewriter, op tensor.Extract) error {
	return r.Replace(memref.NewLoad(r.Builder, r.Lowered(op.Source()), lowered(r, op.Subscripts())...))
}

func bufferizeExtractSlice(r *rewrite.Rewriter, op tensor.ExtractSlice) error {
	result := allocate(r, op.Result(0))
	copyOver(r, memref.NewSubView(r.Builder, r.Lowered(op.Source()), op.Window(), shapeOf(result)), result)
	return r.Replace(result)
}

func bufferizeInsertSlice(r *rewrite.Rewriter, op tensor.InsertSlice) error {
	result := fresh(r, op.Dest())
	insert(r, op.Source(), result, op.Window())
	return r.Replace(result)
}

func bufferizeConcat(r *rewrite.Rewriter, op tensor.Concat) error {
	result := allocate(r, op.Result(0))
	for i, w := range op.Windows() {
		insert(r, op.Operand(i), result, w)
	}
	return r.Replace(result)
}

// insert copies a tensor into a window of a memref.
func insert(r *rewrite.Rewriter, source, into *ir.Value, w tensor.Window) {
	copyOver(r, r.Lowered(source), memref.NewSubView(r.Builder, into, w, shapeOf(source)))
}

func bufferizePad(r *rewrite.Rewriter, op tensor.Pad) error {
	result := allocate(r, op.Result(0))
	linalg.NewFill(r.Builder, r.Lowered(op.Value()), result)
	insert(r, op.Source(), result, op.Window())
	return r.Replace(result)
}

// spellOutBorder turns a pad whose region does anything into a linalg.generic and an insertion.
// The region runs for the border alone, since inside it may be undefined.
func spellOutBorder(r *rewrite.Rewriter, op tensor.Pad) error {
	if op.Value() != nil && op.Body().First() == op.Body().Last() {
		return r.Skip("yields a value from outside")
	}
	empty := tensor.NewEmpty(r.Builder, op.Result(0).Type().(ir.TensorType))
	border := linalg.Pointwise(r.Builder, nil, empty, func(b *ir.Builder, args []*ir.Value) *ir.Value {
		w, inside := op.Window(), arith.Const(b, ir.Bool(true))
		subscripts := make([]*ir.Value, len(w.Sizes))
		for d, size := range w.Sizes {
			subscripts[d] = linalg.NewIndex(b, d)
			within := arith.Apply(b, arith.SubIOp, subscripts[d], arith.Index(b, w.Offsets[d]))
			inside = arith.Apply(b, arith.AndIOp, inside, arith.CompareInts(b, arith.ULT, within, arith.Index(b, size)))
		}
		return scf.NewIf(b, inside,
			func(*ir.Builder) []*ir.Value { return args },
			func(b *ir.Builder) []*ir.Value { return moveOps(b, op.Body(), subscripts) }).Result(0)
	})
	return r.Replace(tensor.NewInsertSlice(r.Builder, op.Source(), border, op.Window()))
}
