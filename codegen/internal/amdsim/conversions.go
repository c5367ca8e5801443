package amdsim

import (
	"math"
	"strconv"
	"strings"
)

func (t table) defineConversions() {
	convert := func(to, from kind, f formula) { t.define("cvt_"+to.String()+"_"+from.String(), to, f, from) }
	for _, pair := range [][2]kind{{f16, f32}, {f32, f16}, {f32, f64}, {f64, f32}} {
		to, from := pair[0], pair[1]
		convert(to, from, func(a, _, _ uint64) uint64 { return to.round(from.float(a)) })
	}
	for _, pair := range [][2]kind{{f16, i16}, {f16, u16}, {f32, i32}, {f32, u32}, {f64, i32}, {f64, u32}} {
		float, integer := pair[0], pair[1]
		convert(float, integer, func(a, _, _ uint64) uint64 { return float.round(float64(integer.int(a))) })
		convert(integer, float, func(a, _, _ uint64) uint64 { return integer.truncate(float.float(a)) })
	}
	convert(i32, i16, func(a, _, _ uint64) uint64 { return uint64(i16.int(a)) })
	convert(u32, u16, func(a, _, _ uint64) uint64 { return a })
	for i := range 4 {
		t.define("cvt_f32_ubyte"+strconv.Itoa(i), f32, func(a, _, _ uint64) uint64 { return f32.round(float64(a >> (8 * i) & 0xff)) }, u32)
	}
	t.define("cvt_f32_bf16", f32, func(a, _, _ uint64) uint64 { return a << 16 }, bf16)
	t.define("cvt_floor_i32_f32", i32, func(a, _, _ uint64) uint64 { return i32.truncate(math.Floor(single(a))) }, f32)
	t.define("cvt_nearest_i32_f32", i32, func(a, _, _ uint64) uint64 { return i32.truncate(math.Floor(single(a) + 0.5)) }, f32)
	t.alias("cvt_floor_i32_f32", "cvt_flr_i32_f32")
	t.alias("cvt_nearest_i32_f32", "cvt_rpi_i32_f32")
	t.definePacking()
}

// definePacking defines the conversions that put two results side by side.
func (t table) definePacking() {
	pack := func(name string, from kind, f func(uint64) uint64) {
		t.define(name, u32, func(a, b, _ uint64) uint64 { return f(a) | f(b)<<16 }, from, from)
	}
	pack("pack_b32_f16", f16, func(x uint64) uint64 { return x })
	pack("cvt_pk_f16_f32", f32, func(x uint64) uint64 { return f16.round(single(x)) })
	pack("cvt_pk_bf16_f32", f32, func(x uint64) uint64 { return bf16.round(single(x)) })
	pack("cvt_pk_i16_f32", f32, func(x uint64) uint64 { return i16.truncate(single(x)) })
	pack("cvt_pk_u16_f32", f32, func(x uint64) uint64 { return u16.truncate(single(x)) })
	pack("cvt_pk_i16_i32", i32, func(x uint64) uint64 { return i16.saturate(i32.int(x)) })
	pack("cvt_pk_u16_u32", u32, func(x uint64) uint64 { return u16.saturate(u32.int(x)) })
	pack("cvt_pk_rtz_f16_f32", f32, func(x uint64) uint64 {
		nearest := f16.round(single(x))
		return nearest - bit(math.Abs(f16.float(nearest)) > math.Abs(single(x)))
	})
	t.alias("cvt_pk_rtz_f16_f32", "cvt_pkrtz_f16_f32")

	bytes := func(a, b, lo int64) uint64 {
		return uint64(min(max(a, lo), lo+255)&0xff | min(max(b, lo), lo+255)&0xff<<8)
	}
	t.define("sat_pk_u8_i16", u16, func(a, _, _ uint64) uint64 { return bytes(i16.int(a), i16.int(a>>16), 0) }, u32)
	for name, lo := range map[string]int64{"ashr_pk_i8_i32": math.MinInt8, "ashr_pk_u8_i32": 0} {
		t.define(name, u16, func(a, b, c uint64) uint64 { return bytes(i32.int(a)>>(c&31), i32.int(b)>>(c&31), lo) }, i32, i32, u32)
	}
}

// truncate converts to an integer as the hardware does: toward zero, saturating, and NaN as 0.
func (k kind) truncate(x float64) uint64 {
	if math.IsNaN(x) {
		return 0
	}
	return k.saturate(int64(min(max(x, -0x1p40), 0x1p40)))
}

// byteFloatConversion returns the conversion to or from fp8 or bf8 of that name, or nil. Their formats depend on the chip.
func (d *decoder) byteFloatConversion(name string) *operation {
	which := "fp8"
	if strings.Contains(name, "bf8") {
		which = "bf8"
	}
	format, t := d.chip.byteFloat(which), table{}
	widen := func(x uint64) uint64 { return f32.round(format.Decode(x & 0xff)) }
	shift := 8 * (d.number("byte_sel", 0) & 3)
	t.define("cvt_f32_"+which, f32, func(a, _, _ uint64) uint64 { return widen(a >> shift) }, u32)
	t.define("cvt_pk_f32_"+which, u64, func(a, _, _ uint64) uint64 { return widen(a) | widen(a>>8)<<32 }, u16)
	t.define("cvt_pk_"+which+"_f32", u16, func(a, b, _ uint64) uint64 {
		return format.Encode(single(a)) | format.Encode(single(b))<<8
	}, f32, f32).keepsHalf = true
	return t[name]
}
