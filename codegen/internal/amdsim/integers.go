package amdsim

import (
	"math/bits"
)

func (t table) defineIntegers() {
	for _, k := range []kind{u16, i16, u32, i32} {
		t.defineArithmetic(k)
		t.defineOrdering(k, "min", "max",
			func(a, b uint64) uint64 { return uint64(min(k.int(a), k.int(b))) & ones(k.bits()) },
			func(a, b uint64) uint64 { return uint64(max(k.int(a), k.int(b))) & ones(k.bits()) })
		t.define("med3_"+k.String(), k, func(a, b, c uint64) uint64 {
			x, y := k.int(a), k.int(b)
			return uint64(max(min(x, y), min(max(x, y), k.int(c))))
		}, k, k, k)
	}
	t.defineCarries()
	t.defineProducts()
	t.define("add3_u32", u32, func(a, b, c uint64) uint64 { return a + b + c }, u32, u32, u32)
	t.define("xad_u32", u32, func(a, b, c uint64) uint64 { return a ^ b + c }, u32, u32, u32)
	t.define("lshl_add_u32", u32, func(a, b, c uint64) uint64 { return a<<(b&31) + c }, u32, u32, u32)
	t.define("lshl_add_u64", u64, func(a, b, c uint64) uint64 { return a<<(b&7) + c }, u64, u32, u64)
	t.define("add_lshl_u32", u32, func(a, b, c uint64) uint64 { return (a + b) << (c & 31) }, u32, u32, u32)
	t.define("sad_u32", u32, func(a, b, c uint64) uint64 { return max(a, b) - min(a, b) + c }, u32, u32, u32)
}

func (t table) defineArithmetic(k kind) {
	suffix := "_" + k.String()
	add := t.define("add"+suffix, k, func(a, b, _ uint64) uint64 { return a + b }, k, k)
	add.clamped = func(a, b, _ uint64) uint64 { return k.saturate(k.int(a) + k.int(b)) }
	sub := t.define("sub"+suffix, k, func(a, b, _ uint64) uint64 { return a - b }, k, k)
	sub.clamped = func(a, b, _ uint64) uint64 { return k.saturate(k.int(a) - k.int(b)) }
	add.keepsHalf, sub.keepsHalf = k == i16, k == i16
	t["subrev"+suffix] = sub.reversed()
}

// defineOrdering defines a minimum and a maximum, and the operations that chain two of them.
func (t table) defineOrdering(k kind, minName, maxName string, lesser, greater func(a, b uint64) uint64) {
	suffix := "_" + k.String()
	t.define(minName+suffix, k, func(a, b, _ uint64) uint64 { return lesser(a, b) }, k, k)
	t.define(maxName+suffix, k, func(a, b, _ uint64) uint64 { return greater(a, b) }, k, k)
	t.define(minName+"3"+suffix, k, func(a, b, c uint64) uint64 { return lesser(lesser(a, b), c) }, k, k, k)
	t.define(maxName+"3"+suffix, k, func(a, b, c uint64) uint64 { return greater(greater(a, b), c) }, k, k, k)
	t.define(minName+maxName+suffix, k, func(a, b, c uint64) uint64 { return greater(lesser(a, b), c) }, k, k, k)
	t.define(maxName+minName+suffix, k, func(a, b, c uint64) uint64 { return lesser(greater(a, b), c) }, k, k, k)
}

func (t table) defineCarries() {
	for name, f := range map[string]formula{
		"add": func(a, b, c uint64) uint64 { return a + b + c },
		"sub": func(a, b, c uint64) uint64 { return a - b - c },
	} {
		carry := func(a, b, c uint64) uint64 { return f(a, b, c) >> 32 & 1 }
		out := t.define(name+"_co_u32", u32, f, u32, u32)
		out.flag, out.clamped = carry, t[name+"_u32"].clamped
		t.define(name+"_co_ci_u32", u32, f, u32, u32, condition).flag = carry
	}
	t["subrev_co_u32"], t["subrev_co_ci_u32"] = t["sub_co_u32"].reversed(), t["sub_co_ci_u32"].reversed()
	t.alias("add_co_ci_u32", "addc_co_u32")
	t.alias("sub_co_ci_u32", "subb_co_u32")
	t.alias("subrev_co_ci_u32", "subbrev_co_u32")
}

func (t table) defineProducts() {
	product := func(a, b, c uint64) uint64 { return a*b + c }
	t.define("mul_lo_u16", u16, product, u16, u16)
	t.define("mul_lo_u32", u32, product, u32, u32)
	t.define("mad_u64_u32", u64, product, u32, u32, u64).flag = func(a, b, c uint64) uint64 {
		_, carry := bits.Add64(a*b, c, 0)
		return carry
	}
	signedProduct := func(a, b, c uint64) uint64 { return uint64(i32.int(a)*i32.int(b)) + c }
	t.define("mad_i64_i32", i64, signedProduct, i32, i32, i64).flag = func(a, b, c uint64) uint64 {
		return bit(i32.int(a)*i32.int(b)>>1+int64(c)>>1+int64(a&b&c&1) < 0) // the sign of the 65-bit sum
	}
	t.alias("mad_u64_u32", "mad_co_u64_u32")
	t.alias("mad_i64_i32", "mad_co_i64_i32")

	for _, family := range []struct {
		short, long kind
		from24      func(uint64) int64
	}{
		{u16, u32, func(x uint64) int64 { return int64(x & 0xffffff) }},
		{i16, i32, func(x uint64) int64 { return signExtend(x, 24) }},
	} {
		short, long, from24 := family.short, family.long, family.from24
		name24 := long.String() + "_" + long.String()[:1] + "24"
		mad24 := func(a, b, c uint64) uint64 { return uint64(from24(a)*from24(b)) + c }
		mad16 := func(a, b, c uint64) uint64 { return uint64(short.int(a)*short.int(b)) + c }
		t.define("mul_"+name24, long, mad24, long, long)
		t.define("mad_"+name24, long, mad24, long, long, long)
		t.define("mul_hi_"+name24, long, func(a, b, _ uint64) uint64 { return mad24(a, b, 0) >> 32 }, long, long)
		t.define("mul_hi_"+long.String(), long, func(a, b, _ uint64) uint64 { return uint64(long.int(a)*long.int(b)) >> 32 }, long, long)
		t.define("mad_"+long.String()+"_"+short.String(), long, mad16, short, short, long)
		t.define("mad_"+short.String(), short, mad16, short, short, short)
		t.define("mad_legacy_"+short.String(), short, mad16, short, short, short).keepsHalf = false
	}
}
