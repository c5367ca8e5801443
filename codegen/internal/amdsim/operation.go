package amdsim

import (
	"math"
	"sync"

	"github.com/convir/convir/ir"
)

// kind is the type of an operation's argument or result.
type kind uint8

const (
	none kind = iota
	u16
	u32
	u64
	i16
	i32
	i64
	f16
	f32
	f64
	bf16
	f16x2  // two in a register
	bf16x2 // two in a register
	// condition is one bit: a lane's of a mask, or SCC.
	condition
	// laneID and previous are implicit: the lane's number, and what the destination held.
	laneID
	previous
)

func (k kind) String() string {
	return [...]string{u16: "u16", u32: "u32", u64: "u64", i16: "i16", i32: "i32", i64: "i64", f16: "f16", f32: "f32", f64: "f64", previous: ""}[k]
}

func (k kind) bits() int {
	switch k {
	case u16, i16, f16, bf16:
		return 16
	case u64, i64, f64:
		return 64
	}
	return 32
}

func (k kind) words() int { return (k.bits() + 31) / 32 }

func (k kind) isSigned() bool { return i16 <= k && k <= i64 }

func (k kind) isFloat() bool { return f16 <= k && k <= bf16x2 }

func (k kind) format() ir.FloatType {
	return [...]ir.FloatType{f16: ir.F16, f32: ir.F32, f64: ir.F64, bf16: ir.BF16, f16x2: ir.F16, bf16x2: ir.BF16}[k]
}

// int returns the value of an integer. A u64 must be below 2^63.
func (k kind) int(x uint64) int64 {
	if k.isSigned() {
		return signExtend(x, k.bits())
	}
	return int64(x)
}

// saturate returns the integer of a kind under 64 bits that is nearest to n.
func (k kind) saturate(n int64) uint64 {
	lo, hi := int64(0), int64(ones(k.bits()))
	if k.isSigned() {
		lo, hi = -hi/2-1, hi/2
	}
	return uint64(min(max(n, lo), hi)) & ones(k.bits())
}

// float returns the value of a float.
func (k kind) float(x uint64) float64 {
	if k == f32 {
		return float64(math.Float32frombits(uint32(x)))
	}
	return k.format().Decode(x)
}

// round returns the float nearest to x.
func (k kind) round(x float64) uint64 {
	if k == f32 {
		return uint64(math.Float32bits(float32(x)))
	}
	return k.format().Encode(x)
}

// formula computes on bit patterns. Arguments come zero-extended, and the result is cut to its kind.
type formula func(a, b, c uint64) uint64

// operation is what an ALU instruction does to one lane. The scalar, vector, packed and dual forms share it.
type operation struct {
	result kind
	args   []kind
	value  formula
	// clamped replaces value when an integer instruction has the clamp modifier.
	clamped formula
	// flag is the carry or the comparison's outcome, which goes to a lane mask or to SCC.
	flag formula
	// keepsHalf says that a 16-bit result leaves the rest of its register alone even on gfx9.
	keepsHalf bool
}

// table holds operations by their mnemonics, less the unit's prefix.
type table map[string]*operation

func (t table) define(name string, result kind, value formula, args ...kind) *operation {
	t[name] = &operation{result: result, args: args, value: value, keepsHalf: len(args) == 3}
	return t[name]
}

// alias gives an operation further names.
func (t table) alias(name string, others ...string) {
	for _, other := range others {
		t[other] = t[name]
	}
}

// accumulating defines the form of an operation whose last argument is its destination.
func (t table) accumulating(name, from string) {
	op := *t[from]
	op.args = []kind{op.args[0], op.args[1], previous}
	t[name] = &op
}

// reversed returns the operation with its first two arguments swapped.
func (op *operation) reversed() *operation {
	swap := func(f formula) formula {
		if f == nil {
			return nil
		}
		return func(a, b, c uint64) uint64 { return f(b, a, c) }
	}
	r := *op
	r.args = append([]kind{op.args[1], op.args[0]}, op.args[2:]...)
	r.value, r.clamped, r.flag = swap(op.value), swap(op.clamped), swap(op.flag)
	return &r
}

var vectorOperations = sync.OnceValue(func() table {
	t := table{}
	t.defineIntegers()
	t.defineBits()
	t.defineFloats()
	t.defineConversions()
	t.defineComparisons()
	t.defineDots()
	return t
})
