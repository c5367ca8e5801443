package amdsim

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// crossLane decodes the vector instructions that move values between lanes or registers.
func (d *decoder) crossLane(name string) bool {
	switch name {
	case "readlane_b32":
		to, from, lane := d.scalarResult(d.take(), 1), d.vectorSource(), d.scalarSource(d.take(), u32)
		d.emit(func(w *wave) { w.s[to] = w.v[from][int(lane(w))%w.Wave] })
	case "readfirstlane_b32":
		to, from := d.scalarResult(d.take(), 1), d.vectorSource()
		d.emit(func(w *wave) { w.s[to] = w.v[from][bits.TrailingZeros64(w.mask(exec))%maxLanes] })
	case "writelane_b32":
		to, x, lane := d.use(d.registers(vectorRegister, 1)), d.scalarSource(d.take(), u32), d.scalarSource(d.take(), u32)
		d.emit(func(w *wave) { w.v[to][int(lane(w))%w.Wave] = uint32(x(w)) })
	case "swap_b32":
		d.swap(u32)
	case "swap_b16":
		d.swap(u16)
	case "permlane16_b32":
		d.permuteRows(0)
	case "permlanex16_b32":
		d.permuteRows(16)
	case "permlane16_swap_b32":
		d.swapRows(16)
	case "permlane32_swap_b32":
		d.swapRows(32)
	default:
		return false
	}
	return true
}

// vectorSource takes a 32-bit operand, and returns a register that holds it.
func (d *decoder) vectorSource() int { return d.source(d.take(), u32, wholeWord).lo }

func (d *decoder) swap(k kind) {
	pair, held := [2]operand{d.registers(vectorRegister, 1), d.registers(vectorRegister, 1)}, d.temp(2)
	for i, o := range pair {
		d.emit(merge(held+i, d.source(o, k, halfField(o, k, 0)).lo, wholeWord, ""))
	}
	for i, o := range pair {
		d.emit(merge(o.index, held+1-i, halfField(o, k, 0), "UNUSED_PRESERVE"))
	}
}

// swapRows exchanges the odd runs of lanes in one register with the even runs in another.
func (d *decoder) swapRows(run int) {
	a, b := d.use(d.registers(vectorRegister, 1)), d.use(d.registers(vectorRegister, 1))
	d.emit(func(w *wave) {
		x, y := w.v[a], w.v[b]
		for l := range w.active() {
			if l&run != 0 {
				w.v[a][l] = y[l^run]
			} else {
				w.v[b][l] = x[l^run]
			}
		}
	})
}

// permuteRows decodes a gather within each row of 16 lanes, or from the neighbouring row.
func (d *decoder) permuteRows(across int) {
	to, from := d.use(d.registers(vectorRegister, 1)), d.vectorSource()
	lo, hi := d.scalarSource(d.take(), u32), d.scalarSource(d.take(), u32)
	options := d.list("op_sel")
	fetchInactive, zeroInvalid := item(options, 0, 0) != 0, item(options, 1, 0) != 0
	d.emit(func(w *wave) {
		in, selectors := w.v[from], lo(w)|hi(w)<<32
		for l := range w.active() {
			source := (l&^15 ^ across) | int(selectors>>(l%16*4)&15)
			if fetchInactive || w.isActive(source) {
				w.v[to][l] = in[source]
			} else if zeroInvalid {
				w.v[to][l] = 0
			}
		}
	})
}

func (w *wave) isActive(lane int) bool { return w.mask(exec)>>lane&1 != 0 }

// permuteThroughLDS decodes the gathers that use the LDS crossbar but no memory. Inactive lanes give 0.
func (d *decoder) permuteThroughLDS(name string) bool {
	if name != "ds_bpermute_b32" && name != "ds_swizzle_b32" {
		return false
	}
	destination := d.registers(vectorRegister, 1)
	var sourceOf func(w *wave, lane int) int
	if name == "ds_bpermute_b32" {
		address, offset := d.vectorSource(), d.number("offset", 0)
		span := d.Wave
		if d.chip.generation > 9 {
			span = 32
		}
		sourceOf = func(w *wave, lane int) int { return lane&-span | (int(w.v[address][lane])+offset)>>2&(span-1) }
	} else {
		sourceOf = d.swizzle()
	}
	from, fills := d.vectorSource(), destination.slots()
	d.emit(func(w *wave) {
		in := w.v[from]
		for l := range w.active() {
			source := sourceOf(w, l)
			w.v[destination.index][l] = in[source] * uint32(bit(w.isActive(source)))
		}
		w.issue(ldsQueue, fills)
	})
	return true
}

// swizzle reads the pattern from the instruction's encoding, which is plainer than its many spellings.
func (d *decoder) swizzle() func(*wave, int) int {
	d.modifier("offset")
	pattern := int(binary.LittleEndian.Uint16(d.image[d.line.Address:]))
	switch pattern >> 14 {
	case 2:
		return func(_ *wave, l int) int { return l&^3 | pattern>>(l&3*2)&3 }
	case 3:
		d.refuse("the rotate and FFT swizzles are not modelled")
	}
	and, or, xor := pattern&31|32, pattern>>5&31, pattern>>10&31
	return func(_ *wave, l int) int { return (l&and | or) ^ xor }
}

// dppControls give the lane that lane l reads, or -1 for none.
var dppControls = map[string]func(l int, n []int) int{
	"quad_perm":       func(l int, n []int) int { return l&^3 | item(n, l&3, 0) },
	"dpp8":            func(l int, n []int) int { return l&^7 | item(n, l&7, 0) },
	"row_shl":         func(l int, n []int) int { return sameRow(l, l+item(n, 0, 0)) },
	"row_shr":         func(l int, n []int) int { return sameRow(l, l-item(n, 0, 0)) },
	"row_ror":         func(l int, n []int) int { return l&^15 | (l-item(n, 0, 0))&15 },
	"row_share":       func(l int, n []int) int { return l&^15 | item(n, 0, 0) },
	"row_newbcast":    func(l int, n []int) int { return l&^15 | item(n, 0, 0) },
	"row_xmask":       func(l int, n []int) int { return l ^ item(n, 0, 0) },
	"row_bcast":       func(l int, n []int) int { return l&^item(n, 0, 0) - 1 },
	"row_mirror":      func(l int, _ []int) int { return l ^ 15 },
	"row_half_mirror": func(l int, _ []int) int { return l ^ 7 },
	"wave_shl":        func(l int, _ []int) int { return l + 1 },
	"wave_shr":        func(l int, _ []int) int { return l - 1 },
	"wave_rol":        func(l int, _ []int) int { return (l + 1) & 63 },
	"wave_ror":        func(l int, _ []int) int { return (l - 1) & 63 },
}

func sameRow(l, source int) int {
	if source>>4 != l>>4 {
		return -1
	}
	return source
}

// dpp replaces the next operand with its values from other lanes, and narrows
// EXEC to the lanes that are to be written. It returns the step that restores EXEC.
func (d *decoder) dpp() step {
	var sources [maxLanes]int
	zeroInvalid := d.number("bound_ctrl", -1) >= 0
	for _, text := range d.line.Modifiers {
		name, _, _ := strings.Cut(text, ":")
		if control, ok := dppControls[name]; ok {
			n := d.list(name)
			for l := range sources {
				sources[l] = control(l, n)
			}
			zeroInvalid = zeroInvalid || name == "dpp8"
		}
	}
	rows, banks, fetchInactive := d.number("row_mask", 15), d.number("bank_mask", 15), d.number("fi", 0) != 0
	o := d.registers(vectorRegister, 1)
	from, moved, saved := d.use(o), d.temp(1), d.temp(1)
	o.index = moved
	d.operands = append([]operand{o}, d.operands...)
	d.emit(func(w *wave) {
		var written uint64
		for l := range w.active() {
			source := sources[l]
			valid := 0 <= source && source < w.Wave && (fetchInactive || w.isActive(source))
			if w.v[moved][l] = 0; valid {
				w.v[moved][l] = w.v[from][source]
			}
			written |= bit((valid || zeroInvalid) && rows>>(l/16)&(banks>>(l/4%4))&1 != 0) << l
		}
		copy(w.v[saved][:], w.s[exec:exec+2])
		w.setMask(exec, written)
	})
	return func(w *wave) { copy(w.s[exec:exec+2], w.v[saved][:]) }
}
