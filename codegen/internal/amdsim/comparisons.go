package amdsim

import "math"

// The outcomes of a comparison. A predicate is the set that makes it true.
const (
	less = 1 << iota
	equal
	greater
	unordered
)

var predicates = map[string]uint64{
	"lt": less, "eq": equal, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lg": less | greater, "ne": less | greater, "o": less | equal | greater, "u": unordered,
	"nlt": ^uint64(less), "neq": ^uint64(equal), "nle": greater | unordered, "ngt": ^uint64(greater),
	"nge": less | unordered, "nlg": equal | unordered,
}

func (t table) defineComparisons() {
	compare := func(name string, a, b kind, f formula) {
		t["cmp_"+name+"_"+a.String()] = &operation{args: []kind{a, b}, flag: f}
	}
	for name, accepted := range predicates {
		for _, k := range []kind{u16, u32, u64, i16, i32, i64} {
			flip := bit(k.isSigned()) << (k.bits() - 1) // makes signed numbers order as unsigned ones
			compare(name, k, k, func(a, b, _ uint64) uint64 { return accepted >> (bit(a^flip >= b^flip) + bit(a^flip > b^flip)) & 1 })
		}
		for _, k := range []kind{f16, f32, f64} {
			compare(name, k, k, func(a, b, _ uint64) uint64 {
				x, y := k.float(a), k.float(b)
				return accepted >> (bit(x >= y) + bit(x > y) + 3*bit(math.IsNaN(x) || math.IsNaN(y))) & 1
			})
		}
	}
	for k, classes := range map[kind]kind{f16: u16, f32: u32, f64: u32} {
		compare("class", k, classes, func(a, b, _ uint64) uint64 { return b >> k.class(a) & 1 })
	}
}

// class numbers a float: 0 and 1 are signalling and quiet NaN, and 2 to 9 run
// from negative infinity through normal, subnormal and zero to positive infinity.
func (k kind) class(x uint64) int {
	value, size := k.float(x), 2
	switch {
	case math.IsNaN(value):
		return int(x >> (k.format().MantissaBits() - 1) & 1)
	case math.IsInf(value, 0):
		size = 3
	case value == 0:
		size = 0
	case k.flush(x) != x:
		size = 1
	}
	if math.Signbit(value) {
		return 5 - size
	}
	return 6 + size
}
