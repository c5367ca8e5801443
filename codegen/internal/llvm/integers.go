package llvm

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/math"
	"github.com/convir/convir/ir"
)

var (
	wrapping            = map[*ir.OpDef]string{arith.AddIOp: "add", arith.SubIOp: "sub", arith.MulIOp: "mul", arith.ShLIOp: "shl"}
	integerInstructions = map[*ir.OpDef]string{
		arith.AndIOp: "and", arith.OrIOp: "or", arith.XOrIOp: "xor", arith.ShRSIOp: "ashr", arith.ShRUIOp: "lshr",
	}
	integerIntrinsics = map[*ir.OpDef]string{arith.MinSIOp: "smin", arith.MaxSIOp: "smax", arith.MinUIOp: "umin", arith.MaxUIOp: "umax"}
	divisions         = map[*ir.OpDef]division{
		arith.DivSIOp: {sign: "s"}, arith.FloorDivSIOp: {sign: "s", round: -1}, arith.CeilDivSIOp: {sign: "s", round: 1},
		arith.DivUIOp: {sign: "u"}, arith.CeilDivUIOp: {sign: "u", round: 1},
		arith.RemSIOp: {sign: "s", remainder: true}, arith.RemUIOp: {sign: "u", remainder: true},
	}
)

// integerOp returns how to compute an op on integers, or nil. Indices never overflow and are never divided by zero.
func (b *builder) integerOp(def *ir.OpDef, onIndices bool) formula {
	if name, ok := wrapping[def]; ok {
		if onIndices {
			name += " nsw"
		}
		return b.direct(name, "")
	}
	if d, ok := divisions[def]; ok {
		if onIndices {
			return func(x []value) value { return b.divide(d, x[0], x[1]) }
		}
		return func(x []value) value { return b.divideAny(d, x[0], x[1]) }
	}
	switch def {
	case math.AbsIOp:
		return func(x []value) value { return b.intrinsic("abs", x[0], i1.one().int(0)) }
	case math.IPowIOp:
		return func(x []value) value { return b.integerPower(x[0], x[1]) }
	}
	return b.direct(integerInstructions[def], integerIntrinsics[def])
}

type division struct {
	sign      string // "s" or "u"
	remainder bool
	round     int64 // -1 for down, 1 for up, 0 for toward zero
}

func (b *builder) divide(d division, x, y value) value {
	if d.remainder {
		return b.op(d.sign+"rem", x, y)
	}
	quotient := b.op(d.sign+"div", x, y)
	if d.round == 0 {
		return quotient
	}
	rest := b.op("sub", x, b.op("mul", quotient, y))
	adjust := b.icmpInt("ne", rest, 0)
	if d.sign == "s" {
		direction := map[int64]string{-1: "slt", 1: "sge"}[d.round]
		adjust = b.op("and", adjust, b.icmpInt(direction, b.op("xor", x, y), 0))
	}
	return b.choose(adjust, b.opInt("add", quotient, d.round), quotient)
}

// divideAny is total, as the interpreter is. On the host a divisor of 0, or an overflow, would end the process.
func (b *builder) divideAny(d division, x, y value) value {
	zero, one := y.typ.int(0), y.typ.int(1)
	byZero := b.icmp("eq", y, zero)
	x, y = b.choose(byZero, zero, x), b.choose(byZero, one, y)
	if d.sign == "s" {
		negates := b.icmpInt("eq", y, -1)
		x, y = b.choose(negates, b.op("sub", zero, x), x), b.choose(negates, one, y)
	}
	return b.divide(d, x, y)
}

// integerPower squares and multiplies. A negative power is 0 unless the base is 1 or -1.
func (b *builder) integerPower(base, exponent value) value {
	t := base.typ
	negative := b.icmpInt("slt", exponent, 0)
	vanishes := b.op("and", negative, b.op("and", b.icmpInt("ne", base, 1), b.icmpInt("ne", base, -1)))
	exponent = b.choose(negative, b.opInt("and", exponent, 1), exponent)
	product := b.repeat([]value{t.int(1), base, exponent}, func(state []value) ([]value, value) {
		product, square, bits := state[0], state[1], state[2]
		product = b.choose(b.cast("trunc", bits, i1), b.op("mul", product, square), product)
		bits = b.opInt("lshr", bits, 1)
		return []value{product, b.op("mul", square, square), bits}, b.anyLane(b.icmpInt("ne", bits, 0))
	})[0]
	return b.choose(vanishes, t.int(0), product)
}
