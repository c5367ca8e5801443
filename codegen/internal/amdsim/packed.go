package amdsim

import "strings"

// packed decodes the instructions that work on both halves of their operands, and those that mix f16 with f32.
func (d *decoder) packed(name string) bool {
	if mixed, ok := mixedForms[name]; ok {
		d.mixed(mixed)
		return true
	}
	name, ok := strings.CutPrefix(name, "pk_")
	if !ok {
		return false
	}
	if name == "mov_b32" {
		d.packedMove()
		return true
	}
	op := vectorOperations()[name]
	if op == nil || op.result == none || op.result.bits() == 64 {
		return false
	}
	words := op.result.bits() / 16
	destination := d.registers(vectorRegister, words)
	sources := make([]operand, len(op.args))
	for i, k := range op.args {
		if sources[i] = destination; k != previous {
			sources[i] = d.sized(d.take(), words)
		}
	}
	formula, results := d.formula(op), d.temp(2)
	for side, modifiers := range [2][2]string{{"op_sel", "neg_lo"}, {"op_sel_hi", "neg_hi"}} {
		selected, negated := d.list(modifiers[0]), d.list(modifiers[1])
		args := [3]value{zeroValue, zeroValue, zeroValue}
		for i, o := range sources {
			o.neg = item(negated, i, 0) != 0
			args[i] = d.packedPart(o, op.result, item(selected, i, side)&1)
		}
		d.emit(compute(formula, args, results+side, 1))
	}
	d.storeParts(destination, value{results, results + 1})
	return true
}

// packedPart returns the low or the high part of a packed source.
func (d *decoder) packedPart(o operand, k kind, part int) value {
	if k.bits() == 16 {
		return d.source(o, k, field{16 * part, 16})
	}
	return d.source(o.word(part), k, wholeWord)
}

// storeParts writes two temporaries to a pair of registers, or to the halves of one.
func (d *decoder) storeParts(destination operand, parts value) {
	to := d.use(destination)
	if destination.count == 2 {
		d.emit(merge(to, parts.lo, wholeWord, ""))
		d.emit(merge(to+1, parts.hi, wholeWord, ""))
		return
	}
	d.emit(merge(to, parts.lo, field{0, 16}, ""))
	d.emit(merge(to, parts.hi, field{16, 16}, "UNUSED_PRESERVE"))
}

// packedMove decodes v_pk_mov_b32, which takes one word from each of two sources.
func (d *decoder) packedMove() {
	destination, selected, parts := d.registers(vectorRegister, 2), d.list("op_sel"), d.temp(2)
	d.list("op_sel_hi") // has no effect
	for i := range 2 {
		from := d.packedPart(d.sized(d.take(), 2), u32, item(selected, i, 0)&1)
		d.emit(merge(parts+i, from.lo, wholeWord, ""))
	}
	d.storeParts(destination, value{parts, parts + 1})
}

type mixedForm struct {
	operation string
	result    field
}

var mixedForms = map[string]mixedForm{
	"fma_mix_f32": {"fma_f32", wholeWord}, "fma_mixlo_f16": {"fma_f32", field{0, 16}}, "fma_mixhi_f16": {"fma_f32", field{16, 16}},
	"mad_mix_f32": {"mad_f32", wholeWord}, "mad_mixlo_f16": {"mad_f32", field{0, 16}}, "mad_mixhi_f16": {"mad_f32", field{16, 16}},
}

// mixed decodes a multiply-add in f32 in which op_sel_hi marks the sources that are f16, and op_sel picks their halves.
func (d *decoder) mixed(form mixedForm) {
	operations := vectorOperations()
	destination, selected, narrow := d.registers(vectorRegister, 1), d.list("op_sel"), d.list("op_sel_hi")
	var args [3]value
	for i := range args {
		o := d.take()
		if item(narrow, i, 0) == 0 {
			args[i] = d.source(o, f32, wholeWord)
			continue
		}
		from := d.source(o, f16, halfField(o, f16, item(selected, i, 0)))
		args[i] = value{d.temp(1), zeros}
		d.emit(compute(operations["cvt_f32_f16"].value, [3]value{from, zeroValue, zeroValue}, args[i].lo, 1))
	}
	op := *operations[form.operation]
	if wide := op.value; form.result != wholeWord {
		op.result, op.value = f16, func(a, b, c uint64) uint64 { return f16.round(single(wide(a, b, c))) }
	}
	d.result(&op, args, destination, form.result)
}
