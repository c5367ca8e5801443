package llvm

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

func (k *kernel) translateVector(op *ir.Op) error {
	elements := func() []lane { return slices.Concat(each(op.Operands(), k.lanes)...) }
	switch op.Def() {
	case vector.ShapeCastOp:
		k.registers[op.Result(0)] = k.registers[op.Operand(0)]
	case vector.BroadcastOp:
		k.setLanes(op.Result(0), slices.Repeat(elements(), k.natural(op.Result(0).Type()).lanes))
	case vector.FromElementsOp:
		k.setLanes(op.Result(0), elements())
	case vector.ExtractOp:
		k.setLanes(op.Result(0), elements()[position(op):][:1])
	case vector.InsertOp:
		all := elements()
		all[1+position(op)] = all[0]
		k.setLanes(op.Result(0), all[1:])
	case vector.ShuffleOp, vector.ExtractStridedSliceOp:
		all := elements()
		selection, _ := ir.As[vector.Selection](op)
		k.setLanes(op.Result(0), each(selection.Positions(), func(i int) lane { return all[i] }))
	case vector.BitcastOp:
		k.reinterpret(op.Operand(0), op.Result(0))
	case vector.CreateMaskOp:
		k.createMask(op.Operand(0), op.Result(0))
	case vector.ReductionOp:
		k.reduce(vector.Reduction{Op: op})
	default:
		return errForeign
	}
	return nil
}

func position(op *ir.Op) int {
	element, _ := ir.As[vector.Element](op)
	return element.Position()
}

// reinterpret translates a bitcast.
func (k *kernel) reinterpret(from, to *ir.Value) {
	// An f4 is held in a byte, and has to shed the spare bits.
	exact := func(v *ir.Value) typ {
		if t := k.natural(v.Type()); ir.ElemOf(v.Type()) != ir.F4E2M1FN {
			return t
		}
		return k.natural(v.Type()).with(integer(4))
	}
	source, result, types := k.natural(from.Type()), k.natural(to.Type()), k.registerTypes([]*ir.Value{to})
	if source == exact(from) && result == exact(to) && len(types) == len(k.registers[from]) {
		k.registers[to] = each(k.registers[from], func(r value) value { return k.bitcast(r, types[0]) })
		return
	}
	k.set(to, k.cast("zext", k.bitcast(k.cast("trunc", k.get(from), exact(from).elem), exact(to)), result.elem))
}

func (k *kernel) createMask(count, mask *ir.Value) {
	positions := make([]value, k.natural(mask.Type()).lanes)
	for i := range positions {
		positions[i] = int32s(i)
	}
	n := k.get(count)
	if n.typ.elem != i32 {
		n = k.intrinsic("smin", k.intrinsic("smax", n, n.typ.int(0)), n.typ.int(maxLanes))
	}
	limit := k.vectorOf(slices.Repeat(lanesIn(k.cast("trunc", n, i32), i32.one()), len(positions)))
	k.set(mask, k.icmp("sgt", limit, constantVector(positions)))
}

// wholeMask returns the one condition that a mask repeats, if it is known to.
func (k *kernel) wholeMask(mask *ir.Value) (value, bool) {
	if op := mask.Op(); op != nil && op.Def() == vector.BroadcastOp {
		return k.get(op.Operand(0)), true
	}
	if set, ok := arith.SplatOf(mask); ok {
		return i1.one().int(set.Int()), true
	}
	if k.natural(mask.Type()).lanes == 1 {
		return k.get(mask), true
	}
	return value{}, false
}

var reducers = map[vector.Kind]*ir.OpDef{
	vector.Add: arith.AddIOp, vector.Mul: arith.MulIOp, vector.And: arith.AndIOp, vector.Or: arith.OrIOp, vector.Xor: arith.XOrIOp,
	vector.MinSI: arith.MinSIOp, vector.MaxSI: arith.MaxSIOp, vector.MinUI: arith.MinUIOp, vector.MaxUI: arith.MaxUIOp,
	vector.MinimumF: arith.MinimumFOp, vector.MaximumF: arith.MaximumFOp, vector.MinNumF: arith.MinNumFOp, vector.MaxNumF: arith.MaxNumFOp,
}

// reduce folds the upper half onto the lower until one element is left, so every target rounds alike.
func (k *kernel) reduce(op vector.Reduction) {
	elem, def := op.Result(0).Type(), reducers[op.Kind()]
	if floats, ok := map[vector.Kind]*ir.OpDef{vector.Add: arith.AddFOp, vector.Mul: arith.MulFOp}[op.Kind()]; ok && ir.IsFloat(elem) {
		def = floats
	}
	fold := k.uniformOp(def, elem)
	combine := func(x, y []lane) []lane {
		v := fold([]value{k.vectorOf(x), k.vectorOf(y)})
		return lanesIn(v, v.typ)
	}
	lanes := k.lanes(op.Operand(0))
	for n := len(lanes) / 2; n > 0; n = len(lanes) / 2 {
		lanes = append(combine(lanes[:n], lanes[n:2*n]), lanes[2*n:]...)
	}
	if op.NumOperands() > 1 {
		lanes = combine(k.lanes(op.Operand(1)), lanes)
	}
	k.setLanes(op.Result(0), lanes)
}
