package amdsim

import (
	"strings"

	"github.com/convir/convir/codegen/internal/amdobj"
)

// A vector ALU instruction runs in up to three stages. Sources that are not plain
// registers are first made into temporaries, the operation then runs over whole
// registers, and a result that fills only part of one is merged in last.

// value is the registers that hold a source's low and high words.
type value struct{ lo, hi int }

var zeroValue = value{zeros, zeros}

// field is a run of bits in a register.
type field struct{ shift, width int }

var (
	wholeWord  = field{0, 32}
	sdwaFields = map[string]field{
		"BYTE_0": {0, 8}, "BYTE_1": {8, 8}, "BYTE_2": {16, 8}, "BYTE_3": {24, 8}, "WORD_0": {0, 16}, "WORD_1": {16, 16}, "DWORD": wholeWord,
	}
)

// halfField returns where a value of kind k lies: op_sel, or the register's own suffix, picks a 16-bit one's half.
func halfField(o operand, k kind, opSel int) field {
	if k.bits() > 16 && o.half == whole {
		return wholeWord
	}
	return field{16 * int(bit(o.half == high || o.half == whole && opSel != 0)), 16}
}

func (d *decoder) vectorOperation(name string) *operation {
	switch {
	case name == "bitop3_b16":
		return truthTable(u16, d.number("bitop3", 0))
	case name == "bitop3_b32":
		return truthTable(u32, d.number("bitop3", 0))
	case name == "dot4_i32_iu8":
		left, right := d.signs()
		return integerDot(i32, left, right, 8)
	case strings.Contains(name, "_fp8"), strings.Contains(name, "_bf8"):
		return d.byteFloatConversion(name)
	}
	return vectorOperations()[name]
}

// vector decodes the vector ALU's instructions in their plain, SDWA and DPP encodings.
func (d *decoder) vector(name string) bool {
	if onScalars, ok := strings.CutPrefix(name, "s_"); ok {
		return d.scalarOperation(scalarOperations()[onScalars])
	}
	predicate, setsExec := strings.CutPrefix(name, "cmpx_")
	if setsExec {
		name = "cmp_" + predicate
	}
	op := d.vectorOperation(name)
	if op == nil {
		return false
	}
	var destination operand
	if op.result != none {
		destination = d.registers(vectorRegister, op.result.words())
	}
	flags := discard
	if op.flag != nil && (!setsExec || d.chip.generation == 9) {
		flags = d.scalarResult(d.take(), d.Wave/32)
	}
	if strings.HasSuffix(d.line.Mnemonic, "_dpp") {
		defer d.emit(d.dpp())
	}
	opSel := d.list("op_sel")
	place := halfField(destination, op.result, item(opSel, len(opSel)-1, 0))
	args := d.arguments(op, opSel, destination, place)

	// The flags come first because the result may overwrite a source. A source mask is in a temporary by now.
	if setsExec {
		d.emit(compare(op.flag, args, flags, exec))
	} else if flags != discard {
		d.emit(compare(op.flag, args, flags, flags))
	}
	if op.result != none {
		d.result(op, args, destination, place)
	}
	return true
}

func (d *decoder) arguments(op *operation, opSel []int, destination operand, place field) [3]value {
	args := [3]value{zeroValue, zeroValue, zeroValue}
	for i, k := range op.args {
		switch k {
		case previous:
			args[i] = d.source(destination, op.result, place)
		case laneID:
			args[i] = d.spread(func(*wave) uint64 { return 0 }, func(_ uint64, lane int) uint32 { return uint32(lane) })
		case condition:
			mask := scalars(vcc, d.Wave/32)
			if len(d.operands) > 0 {
				mask = d.take()
			}
			read := d.scalarSource(mask, [...]kind{u32, u64}[d.Wave/64])
			args[i] = d.spread(read, func(mask uint64, lane int) uint32 { return uint32(mask >> lane & 1) })
		default:
			o := d.take()
			args[i] = d.source(o, k, d.sdwaField("src"+string(rune('0'+i))+"_sel", halfField(o, k, item(opSel, i, 0))))
		}
	}
	return args
}

func (d *decoder) sdwaField(modifier string, otherwise field) field {
	name, present := d.modifier(modifier)
	if !present {
		return otherwise
	}
	f, ok := sdwaFields[name]
	if !ok {
		d.refuse("unknown modifier %s:%s", modifier, name)
	}
	return f
}

// spread fills a temporary from a scalar.
func (d *decoder) spread(read func(*wave) uint64, forLane func(x uint64, lane int) uint32) value {
	to := d.temp(1)
	d.emit(func(w *wave) {
		x, out := read(w), w.v[to][:w.Wave]
		for lane := range out {
			out[lane] = forLane(x, lane)
		}
	})
	return value{to, zeros}
}

// source returns registers that hold a field of o as a k, with its modifiers applied.
func (d *decoder) source(o operand, k kind, f field) value {
	d.use(d.sized(o, k.words()))
	constant := o.constant(k)
	if k.bits() == 64 {
		plain := o
		plain.abs, plain.neg = false, false
		return value{d.sourceWord(plain.word(0), uint32(constant), wholeWord, 32), d.sourceWord(o.upper(), uint32(constant>>32), wholeWord, 32)}
	}
	return value{d.sourceWord(o, uint32(constant), f, k.bits()), zeros}
}

// upper returns the second word of a 64-bit operand, which has the sign.
func (o operand) upper() operand {
	o.index++
	return o
}

func (d *decoder) sourceWord(o operand, constant uint32, f field, bits int) int {
	if o.form == vectorRegister && f == wholeWord && bits == 32 && !o.abs && !o.neg {
		return o.index
	}
	up, down := uint(32-f.shift-f.width)&31, uint(32-f.width)&31
	keep, flip := uint32(ones(bits)>>bit(o.abs)), uint32(bit(o.neg))<<(bits-1)
	if !o.sext {
		keep &= uint32(ones(f.width))
	}
	extract := func(x uint32) uint32 { return uint32(int32(x<<up)>>down)&keep ^ flip }
	from, to := o.index, d.temp(1)
	switch o.form {
	case vectorRegister:
		d.emit(func(w *wave) {
			in, out := w.v[from][:w.Wave], w.v[to][:w.Wave]
			for lane, x := range in {
				out[lane] = extract(x)
			}
		})
	case scalarRegister:
		d.emit(func(w *wave) { w.v[to].broadcast(extract(w.s[from])) })
	default:
		all := new(row)
		all.broadcast(extract(constant))
		d.emit(func(w *wave) { w.v[to] = *all })
	}
	return to
}

func (r *row) broadcast(x uint32) {
	for i := 0; i < maxLanes; i += 4 {
		r[i], r[i+1], r[i+2], r[i+3] = x, x, x, x
	}
}

// formula takes the clamp modifier, and returns what the operation computes with or without it.
func (d *decoder) formula(op *operation) formula {
	switch {
	case op.result.isFloat() && d.flag("clamp"):
		return clampedToUnit(op.result, op.value)
	case op.clamped != nil && d.flag("clamp"):
		return op.clamped
	}
	return op.value
}

// result computes the operation into a field of the destination.
func (d *decoder) result(op *operation, args [3]value, destination operand, f field) {
	to, formula := d.use(destination), d.formula(op)
	rest, sdwa := d.modifier("dst_unused")
	if !sdwa && (op.keepsHalf || d.chip.generation > 9) {
		rest = "UNUSED_PRESERVE"
	}
	f = d.sdwaField("dst_sel", f)
	f.width = min(f.width, op.result.bits())
	if f == wholeWord {
		d.emit(compute(formula, args, to, op.result.words()))
		return
	}
	temp := d.temp(1)
	d.emit(compute(formula, args, temp, 1))
	d.emit(merge(to, temp, f, rest))
}

// compute applies f to the active lanes.
func compute(f formula, args [3]value, to, words int) step {
	a, b, c := args[0], args[1], args[2]
	if words == 1 && a.hi == zeros && b.hi == zeros && c.hi == zeros {
		return func(w *wave) {
			out, x, y, z := &w.v[to], &w.v[a.lo], &w.v[b.lo], &w.v[c.lo]
			for l := range w.active() {
				out[l] = uint32(f(uint64(x[l]), uint64(y[l]), uint64(z[l])))
			}
		}
	}
	return func(w *wave) {
		for l := range w.active() {
			r := f(w.lane(a, l), w.lane(b, l), w.lane(c, l))
			if w.v[to][l] = uint32(r); words == 2 {
				w.v[to+1][l] = uint32(r >> 32)
			}
		}
	}
}

func (w *wave) lane(v value, l int) uint64 { return join(w.v[v.lo][l], w.v[v.hi][l]) }

// compare gathers a bit from each active lane into two masks, which may be the same.
func compare(f formula, args [3]value, to, also int) step {
	return func(w *wave) {
		var mask uint64
		for l := range w.active() {
			mask |= f(w.lane(args[0], l), w.lane(args[1], l), w.lane(args[2], l)) << l
		}
		w.setMask(to, mask)
		w.setMask(also, mask)
	}
}

// merge moves the low bits of one register into a field of another. The rest is as SDWA's dst_unused says.
func merge(to, from int, f field, rest string) step {
	inside, kept := uint32(ones(f.width))<<f.shift, uint32(0)
	switch rest {
	case "UNUSED_PRESERVE":
		kept = ^inside
	case "UNUSED_SEXT":
		inside = ^uint32(0)
	}
	up, down := uint(32-f.width)&31, uint(32-f.width-f.shift)&31
	return func(w *wave) {
		out, in := &w.v[to], &w.v[from]
		for l := range w.active() {
			out[l] = out[l]&kept | uint32(int32(in[l]<<up)>>down)&inside
		}
	}
}

// dual decodes a pair that reads all its sources before it writes either result.
func (d *decoder) dual(line amdobj.Instruction) {
	d.begin(line)
	destination, held := d.use(d.registers(vectorRegister, 1)), d.temp(1)
	d.operands = append([]operand{vectors(held, 1)}, d.operands...)
	d.emit(func(w *wave) { w.v[held] = w.v[destination] })
	d.finish(d.dispatch(respelling.Replace(line.Mnemonic)))
	d.decode(*line.Paired)
	d.emit(func(w *wave) { w.v[destination] = w.v[held] })
}
