package llvm

import (
	"slices"

	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// An SSA value lives in a list of LLVM registers, shaped like the target's own.
//
// The host keeps a vector whole. GPUs keep 8- and 16-bit elements packed in i32
// words, or LLVM would spread them over a register each at the edge of every block.
// NVPTX has no vector registers, so there each word is a value of its own, and an
// accumulator of 128 floats passes from one wgmma to the next untouched.
//
// Floats narrower than f32 are held as their bits, in integers.

const wordBits = 32

// scalarOf returns the LLVM type that holds a scalar.
func (k *kernel) scalarOf(t ir.Type) scalar {
	switch {
	case t == ir.Index:
		return k.index
	case t == ir.F32:
		return f32
	case t == ir.F64:
		return f64
	case ir.IsFloat(t):
		return integer(8 * ir.Bytes(t))
	}
	return integer(ir.Bits(t))
}

// natural returns the LLVM type that has a lane for each element of a scalar or vector.
func (k *kernel) natural(t ir.Type) typ {
	if v, ok := t.(ir.VectorType); ok {
		return k.scalarOf(v.Elem()).times(v.Len())
	}
	return k.scalarOf(t).one()
}

// packed returns the type in which values of t travel.
func (k *kernel) packed(t typ) typ {
	if k.onGPU() && (t.elem == i8 || t.elem == i16) && t.bits()%wordBits == 0 {
		return i32.times(t.bits() / wordBits)
	}
	return t
}

// grain returns the part of t that one register holds.
func (k *kernel) grain(t typ) typ {
	if k.unit.Target.Vendor == target.NVIDIA {
		t.lanes /= k.packed(t).lanes
	}
	return t
}

func (k *kernel) registerTypes(values []*ir.Value) []typ {
	var types []typ
	for _, v := range values {
		if v.Type() != nvgpu.Token {
			t := k.natural(v.Type())
			types = append(types, slices.Repeat([]typ{k.packed(k.grain(t))}, t.lanes/k.grain(t).lanes)...)
		}
	}
	return types
}

func (k *kernel) registersOf(values []*ir.Value) []value {
	return slices.Concat(each(values, func(v *ir.Value) []value { return k.registers[v] })...)
}

// assign deals a list of registers out to values.
func (k *kernel) assign(values []*ir.Value, registers []value) {
	for i, v := range values {
		n := len(k.registerTypes(values[i : i+1]))
		k.registers[v], registers = registers[:n:n], registers[n:]
	}
}

// lane is one element of a register.
type lane struct {
	register value
	view     typ // the register's bits as a vector of the elements
	at       int
}

func lanesIn(register value, view typ) []lane {
	lanes := make([]lane, view.lanes)
	for i := range lanes {
		lanes[i] = lane{register, view, i}
	}
	return lanes
}

// lanes returns where each element of v is.
func (k *kernel) lanes(v *ir.Value) []lane {
	view := k.grain(k.natural(v.Type()))
	return slices.Concat(each(k.registers[v], func(r value) []lane { return lanesIn(r, view) })...)
}

// setLanes defines v as these elements.
func (k *kernel) setLanes(v *ir.Value, lanes []lane) {
	grain := k.grain(k.natural(v.Type()))
	var registers []value
	for group := range slices.Chunk(lanes, grain.lanes) {
		registers = append(registers, k.bitcast(k.gather(group), k.packed(grain)))
	}
	k.registers[v] = registers
}

// set defines v by a value of any type that has its bits.
func (k *kernel) set(v *ir.Value, bits value) { k.setLanes(v, lanesIn(bits, k.natural(v.Type()))) }

// get returns the whole of v in its natural type.
func (k *kernel) get(v *ir.Value) value { return k.getAs(v, k.natural(v.Type())) }

// getAs returns the bits of v as another type.
func (k *kernel) getAs(v *ir.Value, t typ) value { return k.bitcast(k.gather(k.lanes(v)), t) }

// vectorOf returns the vector of these elements.
func (b *builder) vectorOf(lanes []lane) value {
	return b.bitcast(b.gather(lanes), lanes[0].view.elem.times(len(lanes)))
}

// gather returns a value with the bits of these elements, in whichever type takes the fewest instructions.
func (b *builder) gather(lanes []lane) value {
	first, t := lanes[0], lanes[0].view.elem.times(len(lanes))
	if first.view == t && consecutive(lanes) {
		return first.register
	}
	if words := wholeWords(lanes); words != nil {
		return b.gather(words)
	}
	if len(lanes) == 1 {
		return b.emit(t, "extractelement %v, i32 %d", b.bitcast(first.register, first.view), first.at)
	}
	if shuffled, ok := b.shuffle(lanes); ok {
		return shuffled
	}
	if !slices.ContainsFunc(lanes, func(l lane) bool { return l != first }) {
		one := b.emit(t, "insertelement %v, %v, i32 0", t.poison(), b.vectorOf(lanes[:1]))
		return b.emit(t, "shufflevector %v, %v, %v zeroinitializer", one, t.poison(), t.with(i32))
	}
	whole, base := t.poison(), value{}
	if i := slices.IndexFunc(lanes, func(l lane) bool { return l.view == t }); i >= 0 {
		whole, base = b.bitcast(lanes[i].register, t), lanes[i].register
	}
	for i, l := range lanes {
		if l.register != base || l.at != i {
			whole = b.emit(t, "insertelement %v, %v, i32 %d", whole, b.vectorOf(lanes[i:i+1]), i)
		}
	}
	return whole
}

func consecutive(lanes []lane) bool {
	for i, l := range lanes {
		if l.register != lanes[0].register || l.at != lanes[0].at+i {
			return false
		}
	}
	return true
}

// wholeWords returns the packed words that hold just these elements, or nil if some word would have to be split.
func wholeWords(lanes []lane) []lane {
	perWord := wordBits / lanes[0].view.elem.bits
	if perWord < 2 || len(lanes)%perWord != 0 {
		return nil
	}
	var words []lane
	for group := range slices.Chunk(lanes, perWord) {
		l := group[0]
		if l.register.typ.elem != i32 || l.at%perWord != 0 || !consecutive(group) {
			return nil
		}
		words = append(words, lane{l.register, l.register.typ, l.at / perWord})
	}
	return words
}

// shuffle gathers elements that come from at most two vectors of one type.
func (b *builder) shuffle(lanes []lane) (value, bool) {
	view := lanes[0].view
	var sources, mask []value
	for _, l := range lanes {
		if !slices.Contains(sources, l.register) {
			sources = append(sources, l.register)
		}
		if l.view != view || view.lanes == 1 || len(sources) > 2 {
			return value{}, false
		}
		mask = append(mask, int32s(slices.Index(sources, l.register)*view.lanes+l.at))
	}
	sources = append(each(sources, func(r value) value { return b.bitcast(r, view) }), view.poison())
	return b.emit(view.elem.times(len(lanes)), "shufflevector %v, %v, %v", sources[0], sources[1], constantVector(mask)), true
}

// mapWords applies f to each 32 bits of x.
func (b *builder) mapWords(x value, f func(word value) value) value {
	exact, words := integer(x.typ.bits()), i32.times((x.typ.bits()+wordBits-1)/wordBits)
	padded := exact.bits != words.bits()
	bits := x
	if padded {
		bits = b.cast("zext", b.bitcast(x, exact.one()), integer(words.bits()))
	}
	bits = b.gather(each(lanesIn(b.bitcast(bits, words), words), func(l lane) lane {
		return lane{register: f(b.gather([]lane{l})), view: i32.one()}
	}))
	if padded {
		bits = b.cast("trunc", b.bitcast(bits, integer(words.bits()).one()), exact)
	}
	return b.bitcast(bits, x.typ)
}
