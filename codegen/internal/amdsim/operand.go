package amdsim

import (
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// form says what an operand is.
type form uint8

const (
	absent form = iota // null or off, which read as zero
	scalarRegister
	vectorRegister
	inlineInteger
	inlineFloat
	literal
)

// half picks part of a register.
type half uint8

const (
	whole half = iota
	low
	high
)

type operand struct {
	form           form
	index, count   int // of registers
	half           half
	integer        int64
	float          float64
	abs, neg, sext bool
}

var namedRegisters = map[string]operand{
	"null": {}, "off": {},
	"vcc": scalars(vcc, 2), "vcc_lo": scalars(vcc, 1), "vcc_hi": scalars(vcc+1, 1),
	"exec": scalars(exec, 2), "exec_lo": scalars(exec, 1), "exec_hi": scalars(exec+1, 1),
	"flat_scratch": scalars(flatScratch, 2), "flat_scratch_lo": scalars(flatScratch, 1), "flat_scratch_hi": scalars(flatScratch+1, 1),
	"m0": scalars(m0, 1), "src_scc": scalars(scc, 1),
}

var registerFiles = map[string]operand{
	"s": scalars(0, vcc), "ttmp": scalars(ttmp, m0-ttmp), "v": vectors(0, firstAGPR), "a": vectors(firstAGPR, zeros-firstAGPR),
}

func scalars(index, count int) operand {
	return operand{form: scalarRegister, index: index, count: count}
}

func vectors(index, count int) operand {
	return operand{form: vectorRegister, index: index, count: count}
}

func parseOperand(text string) (operand, bool) {
	var abs, neg, sext, forced bool
	unwrap := func(open, end string, found *bool) {
		if inner, ok := strings.CutPrefix(text, open); ok && strings.HasSuffix(inner, end) {
			text, *found = strings.TrimSuffix(inner, end), true
		}
	}
	if len(text) > 1 && (text[1] < '0' || text[1] > '9') {
		unwrap("-", "", &neg)
	}
	unwrap("neg(", ")", &neg)
	unwrap("|", "|", &abs)
	unwrap("sext(", ")", &sext)
	unwrap("lit(", ")", &forced)
	o, ok := namedRegisters[text]
	if !ok {
		o, ok = parseRegister(text)
	}
	if !ok {
		o, ok = parseConstant(text)
	}
	o.abs, o.neg, o.sext = abs, neg, sext
	return o, ok
}

func parseRegister(text string) (operand, bool) {
	start := strings.IndexAny(text, "[0123456789")
	o, ok := registerFiles[text[:max(start, 0)]]
	if !ok {
		return o, false
	}
	numbers, suffix, _ := strings.Cut(text[start:], ".")
	if o.half, ok = map[string]half{"": whole, "l": low, "h": high}[suffix]; !ok {
		return o, false
	}
	from, to, isRange := strings.Cut(strings.Trim(numbers, "[]"), ":")
	if !isRange {
		to = from
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	ok = firstErr == nil && lastErr == nil && 0 <= first && first <= last && last < o.count
	o.index, o.count = o.index+first, last-first+1
	return o, ok
}

func parseConstant(text string) (operand, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return operand{form: inlineInteger, integer: n}, true
	}
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		return operand{form: literal, integer: n}, true
	}
	x, err := strconv.ParseFloat(text, 64)
	return operand{form: inlineFloat, float: x}, err == nil
}

func (o operand) isRegister() bool { return o.form == scalarRegister || o.form == vectorRegister }

// word returns the ith register of a range. A constant lies in word 0.
func (o operand) word(i int) operand {
	switch {
	case o.isRegister():
		o.index, o.count = o.index+min(i, o.count-1), 1
	case i > 0:
		return operand{neg: o.neg}
	}
	return o
}

// constant returns the bits that an operand other than a register has, when read as k.
func (o operand) constant(k kind) uint64 {
	switch {
	case o.form == inlineFloat && k.isFloat():
		return k.format().Encode(o.float)
	case o.form == inlineFloat && k.bits() == 64:
		return ir.F64.Encode(o.float)
	case o.form == inlineFloat:
		return ir.F32.Encode(o.float)
	case o.form == literal && k == f64 && o.integer>>32 == 0:
		return uint64(o.integer) << 32
	case o.form == literal && k == i64:
		return uint64(int32(o.integer))
	}
	return uint64(o.integer)
}

// slots returns the register halves that the operand covers.
func (o operand) slots() []slot {
	first := 2 * o.index
	if o.form == vectorRegister {
		first += 2 * scalarCount
	}
	var slots []slot
	for i := range 2 * o.count {
		if o.half == whole || o.half == low+half(i%2) {
			slots = append(slots, slot(first+i))
		}
	}
	return slots
}
