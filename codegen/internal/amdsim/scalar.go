package amdsim

import (
	"math/bits"
	"strconv"
	"strings"
	"sync"
)

// scalarOperations are the vector unit's under the scalar unit's names, with their effect on SCC, and a few more.
var scalarOperations = sync.OnceValue(func() table {
	v, t := vectorOperations(), table{}
	for name, op := range v {
		if strings.HasPrefix(name, "cmp_") || strings.HasSuffix(name, "_f32") || strings.HasSuffix(name, "_f16") {
			t[name] = op
		}
	}
	for name, from := range map[string]string{
		"add_u32": "add_co_u32", "add_co_u32": "add_co_u32", "addc_u32": "add_co_ci_u32", "add_co_ci_u32": "add_co_ci_u32",
		"sub_u32": "sub_co_u32", "sub_co_u32": "sub_co_u32", "subb_u32": "sub_co_ci_u32", "sub_co_ci_u32": "sub_co_ci_u32",
		"mul_i32": "mul_lo_u32", "mul_hi_u32": "mul_hi_u32", "mul_hi_i32": "mul_hi_i32", "sext_i32_i16": "cvt_i32_i16",
		"cvt_f32_i32": "cvt_f32_i32", "cvt_f32_u32": "cvt_f32_u32",
		"cls_i32": "cls_i32", "flbit_i32": "cls_i32", "cls_i32_i64": "cls_i64", "flbit_i32_i64": "cls_i64",
	} {
		t[name] = v[from]
	}
	t.defineScalarWords(v, u32, i32)
	t.defineScalarWords(v, u64, i64)
	t.defineScalarArithmetic(v)
	t.define("sext_i32_i8", i32, func(a, _, _ uint64) uint64 { return uint64(int8(a)) }, u32)
	t.define("cvt_hi_f32_f16", f32, func(a, _, _ uint64) uint64 { return f32.round(f16.float(a >> 16)) }, u32)
	for name, shift := range map[string][2]int{"ll": {0, 0}, "lh": {0, 16}, "hl": {16, 0}, "hh": {16, 16}} {
		t.define("pack_"+name+"_b32_b16", u32, func(a, b, _ uint64) uint64 { return a>>shift[0]&0xffff | b>>shift[1]<<16 }, u32, u32)
	}
	return t
})

// testing defines an operation that also sets SCC to whether its result is not zero.
func (t table) testing(name string, op *operation) {
	tested := *op
	tested.flag = func(a, b, c uint64) uint64 { return bit(op.value(a, b, c)&ones(op.result.bits()) != 0) }
	t[name] = &tested
}

func (t table) defineScalarWords(v table, k, signed kind) {
	size, wrap := strconv.Itoa(k.bits()), uint64(k.bits()-1)
	b := "_b" + size
	for name := range logic {
		t.testing(name+b, v[name+b])
	}
	t.testing("not"+b, v["not"+b])
	t.testing("lshl"+b, v["lshlrev"+b].reversed())
	t.testing("lshr"+b, v["lshrrev"+b].reversed())
	t.testing("ashr_i"+size, v["ashrrev_i"+size].reversed())
	t.testing("bcnt1_i32"+b, t.define("bcnt1_i32"+b, u32, func(a, _, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) }, k))
	for _, k := range []kind{k, signed} {
		name := "bfe_" + k.String()
		t.testing(name, t.define(name, k, func(a, b, _ uint64) uint64 { return k.field(a, int(b&wrap), int(b>>16&0x7f)) }, k, u32))
	}
	t["mov"+b], t["brev"+b], t["bfm"+b], t["cselect"+b] = v["mov"+b], v["bfrev"+b], v["bfm"+b], v["cndmask"+b].reversed()
	t["clz_i32_u"+size], t["flbit_i32"+b] = v["clz_i32_u"+size], v["clz_i32_u"+size]
	t["ctz_i32"+b], t["ff1_i32"+b] = v["ctz_i32"+b], v["ctz_i32"+b]
	t.define("cmov"+b, k, v["cndmask"+b].value, previous, k, condition)
	for set := range uint64(2) {
		digit := strconv.Itoa(int(set))
		t.define("bitset"+digit+b, k, func(a, b, _ uint64) uint64 { return b&^(1<<(a&wrap)) | set<<(a&wrap) }, u32, previous)
		t.define("bitcmp"+digit+b, none, nil, k, u32).flag = func(a, b, _ uint64) uint64 { return bit(a>>(b&wrap)&1 == set) }
	}
}

func (t table) defineScalarArithmetic(v table) {
	with := func(name string, flag formula) {
		op := *v[name]
		op.flag, t[name] = flag, &op
	}
	overflows := func(n int64) uint64 { return bit(n != int64(int32(n))) }
	with("add_i32", func(a, b, _ uint64) uint64 { return overflows(i32.int(a) + i32.int(b)) })
	with("sub_i32", func(a, b, _ uint64) uint64 { return overflows(i32.int(a) - i32.int(b)) })
	t.alias("add_i32", "add_co_i32")
	t.alias("sub_i32", "sub_co_i32")
	for _, k := range []string{"_i32", "_u32"} {
		with("min"+k, v["cmp_lt"+k].flag)
		with("max"+k, v["cmp_gt"+k].flag)
	}
	for n := 1; n <= 4; n++ {
		sum := func(a, b, _ uint64) uint64 { return a<<n + b }
		t.define("lshl"+strconv.Itoa(n)+"_add_u32", u32, sum, u32, u32).flag = func(a, b, _ uint64) uint64 { return bit(sum(a, b, 0)>>32 != 0) }
	}
	distance := func(a, b, _ uint64) uint64 { return uint64(max(i32.int(a-b), -i32.int(a-b))) }
	t.testing("abs_i32", t.define("abs_i32", i32, distance, i32))
	t.testing("absdiff_i32", t.define("absdiff_i32", i32, distance, i32, i32))
	t.define("add_u64", u64, v["add_u32"].value, u64, u64)
	t.define("sub_u64", u64, v["sub_u32"].value, u64, u64)
	t.define("mul_u64", u64, v["mul_lo_u32"].value, u64, u64)
}

// shortForms maps the instructions with a 16-bit constant, other than comparisons, to their general forms.
var shortForms = map[string]string{
	"movk_i32": "mov_b32", "cmovk_i32": "cmov_b32", "addk_i32": "add_i32", "addk_co_i32": "add_i32", "mulk_i32": "mul_i32",
}

// scalar decodes the scalar ALU's instructions.
func (d *decoder) scalar(name string) bool {
	if logical, size, ok := strings.Cut(name, "_saveexec"); ok {
		return d.saveExec(scalarOperations()[logical+size])
	}
	general, short := shortForms[name]
	if predicate, ok := strings.CutPrefix(name, "cmpk_"); ok {
		general, short = "cmp_"+predicate, true
	}
	if short && len(d.operands) == 2 {
		if constant := &d.operands[1]; strings.HasSuffix(name, "_i32") {
			constant.integer = int64(int16(constant.integer))
		}
		if name = general; name == "add_i32" || name == "mul_i32" {
			d.operands = append(d.operands, d.operands[0])
		}
	}
	return d.scalarOperation(scalarOperations()[name])
}

func (d *decoder) scalarOperation(op *operation) bool {
	if op == nil {
		return false
	}
	var destination operand
	if op.result != none {
		destination = d.take()
	}
	zero := d.scalarSource(operand{}, u32)
	args := [3]func(*wave) uint64{zero, zero, zero}
	for i, k := range op.args {
		switch k {
		case condition:
			args[i] = d.scalarSource(scalars(scc, 1), u32)
		case previous:
			args[i] = d.scalarSource(destination, op.result)
		default:
			args[i] = d.scalarSource(d.take(), k)
		}
	}
	to, width := d.scalarResult(destination, op.result.words()), op.result.bits()
	d.emit(func(w *wave) {
		a, b, c := args[0](w), args[1](w), args[2](w)
		if op.flag != nil {
			w.s[scc] = uint32(op.flag(a, b, c))
		}
		if width == 64 {
			w.setPair(to, op.value(a, b, c))
		} else if op.value != nil {
			w.s[to] = uint32(op.value(a, b, c) & ones(width))
		}
	})
	return true
}

// saveExec decodes the instructions that combine a mask into EXEC and keep its old value.
func (d *decoder) saveExec(op *operation) bool {
	if op == nil || op.result.bits() != d.Wave {
		return false
	}
	to := d.scalarResult(d.take(), op.result.words())
	source := d.scalarSource(d.take(), op.result)
	d.emit(func(w *wave) {
		old := w.mask(exec)
		updated := op.value(source(w), old, 0) & w.all
		w.setMask(to, old)
		w.setMask(exec, updated)
		w.setSCC(updated != 0)
	})
	return true
}

// scalarSource returns a reader of a value that all lanes share.
func (d *decoder) scalarSource(o operand, k kind) func(*wave) uint64 {
	keep, flip := ones(k.bits())>>bit(o.abs), bit(o.neg)<<(k.bits()-1)
	r := d.use(d.sized(o, k.words()))
	switch o.form {
	case vectorRegister:
		d.refuse("a vector register stands where a scalar must")
	case scalarRegister:
		return func(w *wave) uint64 { return w.pair(r)&keep ^ flip }
	}
	constant := o.constant(k)&keep ^ flip
	return func(*wave) uint64 { return constant }
}

// scalarResult returns the register that takes a result.
func (d *decoder) scalarResult(o operand, words int) int {
	if o.form == absent {
		return discard
	}
	if o.form != scalarRegister {
		d.refuse("its destination is not a scalar register")
	}
	return d.use(d.sized(o, words))
}
