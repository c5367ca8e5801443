package llvm

import (
	"errors"
	"fmt"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/memref"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

// memory is where a memref lies. The constant part is kept apart, to end up as an instruction's immediate offset.
type memory struct {
	base      value
	offset    int // in bytes
	readOnly  bool
	invariant bool // nothing writes it while the kernel runs
}

// address is the place of one access.
type address struct {
	memory
	align int
}

var errReadOnly = errors.New("writes to a constant, or to a parameter that is not marked 'convir.writes'")

func (k *kernel) translateMemory(op *ir.Op) error {
	switch view := op.Def().View(op).(type) {
	case memref.GetGlobal:
		global, _ := ir.As[memref.Global](k.unit.symbols.Lookup(op, view.Global()))
		base, err := k.unit.constant(global, k.globalSpace())
		k.memrefs[op.Result(0)] = memory{base: base, readOnly: true, invariant: true}
		return err
	case memref.View:
		k.memrefs[op.Result(0)] = k.advance(k.memrefs[view.Source()], view.Offset(), 1)
	case memref.Load:
		t := op.Result(0).Type()
		k.setLoaded(op.Result(0), k.load(k.address(view.MemRef(), view.Subscripts(), ir.Bytes(t)), k.packed(k.inMemory(t))))
	case memref.Store:
		to := k.address(view.MemRef(), view.Subscripts(), ir.Bytes(view.Value().Type()))
		if to.readOnly {
			return errReadOnly
		}
		k.store(to, k.toStore(view.Value()))
	case vector.Access:
		return k.access(view)
	default:
		return errForeign
	}
	return nil
}

// splitConstant writes an index as a value, which may be nil, plus a constant.
func splitConstant(index *ir.Value) (*ir.Value, int) {
	if n, ok := arith.IntOf(index); ok {
		return nil, n
	}
	if op := index.Op(); op != nil && op.Def() == arith.AddIOp {
		for i := range 2 {
			if n, ok := arith.IntOf(op.Operand(i)); ok {
				rest, more := splitConstant(op.Operand(1 - i))
				return rest, n + more
			}
		}
	}
	return index, 0
}

// advance moves m by index steps of so many bytes.
func (k *kernel) advance(m memory, index *ir.Value, step int) memory {
	variable, constant := splitConstant(index)
	m.offset += constant * step
	if variable != nil {
		m.base = k.emit(m.base.typ, "getelementptr [%d x i8], %v, %v", step, m.base, k.get(variable))
	}
	return m
}

func (k *kernel) address(array *ir.Value, subscripts []*ir.Value, align int) address {
	t := array.Type().(ir.MemRefType)
	m, step, shape := k.memrefs[array], ir.Bytes(t.Elem()), t.Shape()
	for i := len(shape) - 1; i >= 0; i-- {
		m = k.advance(m, subscripts[i], step)
		step *= shape[i]
	}
	return address{m, align}
}

// place returns the address that op's operands i and i+1 name.
func (k *kernel) place(op *ir.Op, i int) value {
	p := convir.PlaceAt(op, i)
	return k.pointerTo(k.address(p.Memory, []*ir.Value{p.Index}, 1).memory)
}

func (b *builder) pointerTo(m memory) value {
	if m.offset == 0 {
		return m.base
	}
	return b.emit(m.base.typ, "getelementptr i8, %v, i64 %d", m.base, m.offset)
}

// inMemory returns the type that values of t have in memory, where every element takes a power of two of bytes.
func (k *kernel) inMemory(t ir.Type) typ {
	natural := k.natural(t)
	if bits := 8 * ir.Bytes(ir.ElemOf(t)); bits != natural.elem.bits {
		return natural.with(integer(bits))
	}
	return natural
}

// toStore returns v as memory holds it.
func (k *kernel) toStore(v *ir.Value) value {
	stored := k.inMemory(v.Type())
	switch {
	case stored == k.natural(v.Type()):
		return k.getAs(v, k.packed(stored))
	case ir.ElemOf(v.Type()) == ir.Index:
		return k.cast("sext", k.get(v), stored.elem)
	}
	return k.bitcast(k.cast("zext", k.get(v), stored.elem), k.packed(stored))
}

// setLoaded defines v by what memory holds.
func (k *kernel) setLoaded(v *ir.Value, loaded value) {
	if stored, natural := k.inMemory(v.Type()), k.natural(v.Type()); stored != natural {
		loaded = k.cast("trunc", k.bitcast(loaded, stored), natural.elem)
	}
	k.set(v, loaded)
}

func (k *kernel) load(from address, t typ) value {
	// On the host the mark would let LLVM repeat a load instead of keeping its result in a register.
	if from.invariant && k.onGPU() {
		return k.emit(t, "load %v, %v, align %d, !invariant.load %s", t, k.pointerTo(from.memory), from.align, k.unit.node(""))
	}
	return k.emit(t, "load %v, %v, align %d", t, k.pointerTo(from.memory), from.align)
}

func (k *kernel) store(to address, v value) {
	k.do("store %v, %v, align %d", v, k.pointerTo(to.memory), to.align)
}

func (k *kernel) access(op vector.Access) error {
	if err := checkType(op.Type()); err != nil {
		return err
	}
	array, subscripts := op.Memory()
	at, stores := k.address(array, subscripts, op.Alignment()), op.NumResults() == 0
	if stores && at.readOnly {
		return errReadOnly
	}
	switch {
	case op.Mask() == nil && stores:
		k.store(at, k.toStore(op.Data()))
	case op.Mask() == nil:
		k.setLoaded(op.Result(0), k.load(at, k.packed(k.inMemory(op.Type()))))
	case stores:
		k.maskedStore(at, op.Mask(), op.Data())
	default:
		k.setLoaded(op.Result(0), k.maskedLoad(at, op.Mask(), op.Data()))
	}
	return nil
}

func (k *kernel) maskedLoad(from address, mask, otherwise *ir.Value) value {
	if condition, ok := k.wholeMask(mask); ok {
		return k.machine.guardedLoad(condition, from, k.toStore(otherwise))
	}
	t := k.inMemory(otherwise.Type())
	return k.call(t, k.maskedIntrinsic("load", t, from),
		k.pointerTo(from.memory), int32s(from.align), k.get(mask), k.bitcast(k.toStore(otherwise), t))
}

func (k *kernel) maskedStore(to address, mask, v *ir.Value) {
	if condition, ok := k.wholeMask(mask); ok {
		k.machine.guardedStore(condition, to, k.toStore(v))
		return
	}
	t := k.inMemory(v.Type())
	k.call(void, k.maskedIntrinsic("store", t, to), k.bitcast(k.toStore(v), t), k.pointerTo(to.memory), int32s(to.align), k.get(mask))
}

func (k *kernel) maskedIntrinsic(verb string, t typ, at address) string {
	space := k.globalSpace()
	if at.base.typ == pointer(sharedSpace) {
		space = sharedSpace
	}
	return fmt.Sprintf("masked.%s.%s.p%d", verb, t.suffix(), space)
}

// branching guards an access by jumping over it.
type branching struct{ *kernel }

func (m branching) guardedLoad(condition value, from address, otherwise value) value {
	return m.when(condition, []value{otherwise}, func() []value { return []value{m.load(from, otherwise.typ)} })[0]
}

func (m branching) guardedStore(condition value, to address, v value) {
	m.when(condition, nil, func() []value {
		m.store(to, v)
		return nil
	})
}
