package llvm

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	mathops "github.com/convir/convir/dialects/math"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

// formula computes an elementwise op, on any number of lanes.
type formula func(x []value) value

func (k *kernel) translateArithmetic(op *ir.Op) error {
	switch op.Def() {
	case arith.ConstantOp:
		return k.constant(op.Result(0))
	case arith.BitcastOp:
		k.reinterpret(op.Operand(0), op.Result(0))
		return nil
	case arith.SelectOp:
		return k.selection(op)
	}
	if op.NumOperands() == 0 || op.NumResults() != 1 {
		return errForeign
	}
	f := k.formulaOf(op)
	if f == nil {
		return errForeign
	}
	k.elementwise(op, f)
	return nil
}

// elementwise applies f to as many elements at a time as the fullest register involved holds.
func (k *kernel) elementwise(op *ir.Op, f formula) {
	t := k.natural(op.Result(0).Type())
	step := k.grain(t).lanes
	for _, v := range op.Operands() {
		step = max(step, k.grain(k.natural(v.Type())).lanes)
	}
	operands := each(op.Operands(), k.lanes)
	var result []lane
	for i := 0; i < t.lanes; i += step {
		part := f(each(operands, func(lanes []lane) value { return k.vectorOf(lanes[i : i+step]) }))
		result = append(result, lanesIn(part, part.typ)...)
	}
	k.setLanes(op.Result(0), result)
}

func (k *kernel) constant(v *ir.Value) error {
	elem, t := ir.ElemOf(v.Type()), k.natural(v.Type())
	numbers := make([]ir.Scalar, t.lanes)
	for i := range numbers {
		switch a := ir.ConstantOf(v).(type) {
		case ir.ScalarAttr:
			numbers[i] = a.Value
		case ir.DenseAttr:
			numbers[i] = a.At(i)
		}
		if n := numbers[i].Int(); elem == ir.Index && k.index == i32 && (n < math.MinInt32 || n > math.MaxUint32) {
			return fmt.Errorf("is %d, but the kernel's indices have 32 bits", n)
		}
	}
	packed := k.packed(t)
	var words []value
	for group := range slices.Chunk(numbers, t.lanes/packed.lanes) {
		if elem == ir.F32 || elem == ir.F64 {
			words = append(words, packed.elem.one().float(group[0].Float()))
			continue
		}
		var bits uint64
		for i, s := range group {
			bits |= ir.Encode(elem, s) << (i * t.elem.bits)
		}
		words = append(words, packed.elem.one().int(int64(bits)))
	}
	k.registers[v] = each(slices.Collect(slices.Chunk(words, k.packed(k.grain(t)).lanes)), constantVector)
	return nil
}

// selection picks whole registers where it can, so that packed elements stay packed.
func (k *kernel) selection(op *ir.Op) error {
	if isMemRef(op.Result(0)) {
		return errors.New("cannot pick a memref in a kernel")
	}
	condition, whole := k.wholeMask(op.Operand(0))
	if !whole {
		k.elementwise(op, func(x []value) value { return k.choose(x[0], x[1], x[2]) })
		return nil
	}
	picked := slices.Clone(k.registers[op.Operand(1)])
	for i, other := range k.registers[op.Operand(2)] {
		picked[i] = k.choose(condition, picked[i], other)
	}
	k.registers[op.Result(0)] = picked
	return nil
}

// formulaOf returns how to compute an op, or nil if it is not elementwise.
func (k *kernel) formulaOf(op *ir.Op) formula {
	from, to := ir.ElemOf(op.Operand(0).Type()), ir.ElemOf(op.Result(0).Type())
	switch op.Def() {
	case arith.CmpIOp:
		compare, _ := ir.As[arith.CmpI](op)
		return func(x []value) value { return k.icmp(compare.Predicate().String(), x[0], x[1]) }
	case arith.CmpFOp:
		compare, _ := ir.As[arith.CmpF](op)
		return func(x []value) value {
			return k.fcmp(compare.Predicate().String(), k.decode(x[0], from), k.decode(x[1], from))
		}
	}
	if convert := k.conversion(op.Def(), from, to); convert != nil {
		return func(x []value) value { return convert(x[0]) }
	}
	return k.uniformOp(op.Def(), to)
}

// uniformOp returns how to compute an op whose operands and result all hold elem, or nil.
func (k *kernel) uniformOp(def *ir.OpDef, elem ir.Type) formula {
	t, ok := elem.(ir.FloatType)
	if !ok {
		return k.integerOp(def, elem == ir.Index)
	}
	f, basic := k.basicFloatOp(def), true
	if f == nil {
		f, basic = k.function(def), false
	}
	switch {
	case f == nil || t == ir.F32 || t == ir.F64:
		return f
	case basic && k.machine.hasArithmetic(t):
		return func(x []value) value {
			return k.bitcast(f(each(x, func(v value) value { return k.bitcast(v, v.typ.with(nativeFloat(t))) })), x[0].typ)
		}
	case floatIntrinsics[def] == "fma":
		f = k.narrowFMA
	}
	return func(x []value) value { return k.encode(f(each(x, func(v value) value { return k.decode(v, t) })), t) }
}

var (
	floatInstructions = map[*ir.OpDef]string{arith.AddFOp: "fadd", arith.SubFOp: "fsub", arith.MulFOp: "fmul"}
	floatIntrinsics   = map[*ir.OpDef]string{
		arith.MinimumFOp: "minimum", arith.MaximumFOp: "maximum", arith.MinNumFOp: "minnum", arith.MaxNumFOp: "maxnum",
		mathops.FmaOp: "fma", vector.FMAOp: "fma",
	}
)

// basicFloatOp covers the ops that GPUs have for pairs of 16-bit floats too.
func (b *builder) basicFloatOp(def *ir.OpDef) formula {
	return b.direct(floatInstructions[def], floatIntrinsics[def])
}

// direct returns the formula that is one instruction or one intrinsic, whichever is named.
func (b *builder) direct(instruction, intrinsic string) formula {
	switch {
	case instruction != "":
		return func(x []value) value { return b.op(instruction, x[0], x[1]) }
	case intrinsic != "":
		return func(x []value) value { return b.intrinsic(intrinsic, x...) }
	}
	return nil
}
