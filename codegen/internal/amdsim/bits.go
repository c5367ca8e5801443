package amdsim

import (
	"math/bits"
	"strconv"
)

// logic holds the bitwise operations of two arguments.
var logic = map[string]formula{
	"and":   func(a, b, _ uint64) uint64 { return a & b },
	"or":    func(a, b, _ uint64) uint64 { return a | b },
	"xor":   func(a, b, _ uint64) uint64 { return a ^ b },
	"nand":  func(a, b, _ uint64) uint64 { return ^(a & b) },
	"nor":   func(a, b, _ uint64) uint64 { return ^(a | b) },
	"xnor":  func(a, b, _ uint64) uint64 { return ^(a ^ b) },
	"andn1": func(a, b, _ uint64) uint64 { return b &^ a },
	"andn2": func(a, b, _ uint64) uint64 { return a &^ b },
	"orn1":  func(a, b, _ uint64) uint64 { return ^a | b },
	"orn2":  func(a, b, _ uint64) uint64 { return a | ^b },
}

func (t table) defineBits() {
	t.defineWords(u16, i16)
	t.defineWords(u32, i32)
	t.defineWords(u64, i64)
	t.alias("mov_b32", "accvgpr_read_b32", "accvgpr_write_b32", "accvgpr_mov_b32")
	t.alias("clz_i32_u32", "ffbh_u32")
	t.alias("ctz_i32_b32", "ffbl_b32")
	t.alias("cls_i32", "ffbh_i32")
	for name, f := range map[string]formula{
		"or3_b32":       func(a, b, c uint64) uint64 { return a | b | c },
		"xor3_b32":      func(a, b, c uint64) uint64 { return a ^ b ^ c },
		"and_or_b32":    func(a, b, c uint64) uint64 { return a&b | c },
		"lshl_or_b32":   func(a, b, c uint64) uint64 { return a<<(b&31) | c },
		"bfi_b32":       func(a, b, c uint64) uint64 { return a&b | c&^a },
		"bfe_u32":       func(a, b, c uint64) uint64 { return u32.field(a, int(b&31), int(c&31)) },
		"bfe_i32":       func(a, b, c uint64) uint64 { return i32.field(a, int(b&31), int(c&31)) },
		"alignbit_b32":  func(a, b, c uint64) uint64 { return (a<<32 | b) >> (c & 31) },
		"alignbyte_b32": func(a, b, c uint64) uint64 { return (a<<32 | b) >> (c & 3 * 8) },
		"perm_b32":      permuteBytes,
	} {
		t.define(name, u32, f, u32, u32, u32)
	}
	t.define("bcnt_u32_b32", u32, func(a, b, _ uint64) uint64 { return uint64(bits.OnesCount64(a)) + b }, u32, u32)
	below := func(mask, b, lane uint64) uint64 { return uint64(bits.OnesCount64(mask&ones(int(lane)))) + b }
	t.define("mbcnt_lo_u32_b32", u32, below, u32, u32, laneID)
	t.define("mbcnt_hi_u32_b32", u32, func(a, b, lane uint64) uint64 { return below(a<<32, b, lane) }, u32, u32, laneID)
}

// defineWords defines the operations that differ only in width.
func (t table) defineWords(k, signed kind) {
	n := k.bits()
	size, wrap := strconv.Itoa(n), uint64(n-1)
	amount := min(k, u32)
	for name, f := range logic {
		t.define(name+"_b"+size, k, f, k, k)
	}
	t.define("mov_b"+size, k, func(a, _, _ uint64) uint64 { return a }, k)
	t.define("not_b"+size, k, func(a, _, _ uint64) uint64 { return ^a }, k)
	t.define("cndmask_b"+size, k, func(a, b, c uint64) uint64 { return a ^ (a^b)&-c }, k, k, condition)
	t.define("lshlrev_b"+size, k, func(a, b, _ uint64) uint64 { return b << (a & wrap) }, amount, k)
	t.define("lshrrev_b"+size, k, func(a, b, _ uint64) uint64 { return b >> (a & wrap) }, amount, k)
	t.define("ashrrev_i"+size, k, func(a, b, _ uint64) uint64 { return uint64(signExtend(b, n) >> (a & wrap)) }, amount, signed)
	t.define("bfm_b"+size, k, func(a, b, _ uint64) uint64 { return ones(int(a&wrap)) << (b & wrap) }, u32, u32)
	t.define("bfrev_b"+size, k, func(a, _, _ uint64) uint64 { return bits.Reverse64(a) >> (64 - n) }, k)

	// A search that finds no bit gives -1.
	leading := func(a, _, _ uint64) uint64 { return uint64(n-bits.Len64(a)) | -bit(a == 0) }
	t.define("clz_i32_u"+size, u32, leading, k)
	t.define("ctz_i32_b"+size, u32, func(a, _, _ uint64) uint64 { return uint64(bits.TrailingZeros64(a)) | -bit(a == 0) }, k)
	t.define("cls_i"+size, u32, func(a, _, _ uint64) uint64 { return leading((a^-(a>>wrap))&ones(n), 0, 0) }, signed)
}

// field extracts width bits of x from an offset, extended as k is.
func (k kind) field(x uint64, offset, width int) uint64 {
	if width = min(width, 64); k.isSigned() {
		return uint64(signExtend(uint64(k.int(x)>>offset), width))
	}
	return x >> offset & ones(width)
}

// permuteBytes picks each byte of its result from a and b, from their halves' signs, or as a constant.
func permuteBytes(a, b, selectors uint64) (result uint64) {
	source := a<<32 | b
	for shift := 0; shift < 32; shift += 8 {
		var picked uint64
		switch s := selectors >> shift & 0xff; {
		case s < 8:
			picked = source >> (8 * s)
		case s < 12:
			picked = -(source >> (16*(s-8) + 15) & 1)
		case s > 12:
			picked = 0xff
		}
		result |= picked & 0xff << shift
	}
	return result
}

// truthTable returns the bitwise operation whose result for the bits a, b and c is bit 4a+2b+c of rows.
func truthTable(k kind, rows int) *operation {
	return table{}.define("", k, func(a, b, c uint64) (result uint64) {
		for i := range lanes(uint64(rows & 0xff)) {
			result |= (a ^ -bit(i&4 == 0)) & (b ^ -bit(i&2 == 0)) & (c ^ -bit(i&1 == 0))
		}
		return result
	}, k, k, k)
}
