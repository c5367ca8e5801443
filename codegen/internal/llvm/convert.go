package llvm

import (
	"math"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// conversion returns how to compute a cast, or nil if def is none. Every cast rounds once, as the interpreter's does.
func (k *kernel) conversion(def *ir.OpDef, from, to ir.Type) func(value) value {
	switch def {
	case arith.ExtSIOp, arith.TruncIOp, arith.IndexCastOp:
		return func(x value) value { return k.resize("sext", x, k.scalarOf(to)) }
	case arith.ExtUIOp, arith.IndexCastUIOp:
		return func(x value) value { return k.resize("zext", x, k.scalarOf(to)) }
	case arith.ExtFOp, arith.TruncFOp:
		return func(x value) value { return k.encode(k.decode(x, from), to.(ir.FloatType)) }
	case arith.SIToFPOp, arith.UIToFPOp:
		return func(x value) value { return k.integerToFloat(x, def == arith.SIToFPOp, to.(ir.FloatType)) }
	case arith.FPToSIOp, arith.FPToUIOp:
		return func(x value) value { return k.floatToInteger(k.decode(x, from), def == arith.FPToSIOp, k.scalarOf(to)) }
	}
	return nil
}

// nativeFloat returns LLVM's own type for f16 or bf16.
func nativeFloat(t ir.FloatType) scalar {
	if t == ir.BF16 {
		return bfloat
	}
	return half
}

// The layout of f32.
const (
	f32Fraction = 23
	f32Bias     = 127
	f32Infinity = 0xFF << f32Fraction
)

// decode returns the number that x holds in format t: as f64 if t is, and otherwise as f32.
func (b *builder) decode(x value, t ir.Type) value {
	floats := x.typ.with(f32)
	switch t {
	case ir.F32, ir.F64:
		return x
	case ir.F16:
		return b.cast("fpext", b.bitcast(x, x.typ.with(half)), f32)
	case ir.BF16:
		return b.bitcast(b.opInt("shl", b.cast("zext", x, i32), 16), floats)
	case ir.F8E8M0FNU:
		code := b.cast("zext", x, i32)
		const smallest = 1 << (f32Fraction - 1) // 2^-127 is subnormal
		power := b.intrinsic("umax", b.opInt("shl", code, f32Fraction), code.typ.int(smallest))
		return b.choose(b.icmpInt("eq", code, 0xFF), floats.float(math.NaN()), b.bitcast(power, floats))
	}
	return b.decodeSmall(b.cast("zext", x, i32), t.(ir.FloatType))
}

// decodeSmall decodes a signed format of at most 8 bits.
func (b *builder) decodeSmall(code value, t ir.FloatType) value {
	floats, fraction, sign := code.typ.with(f32), t.MantissaBits(), int64(1)<<(ir.Bits(t)-1)
	magnitude := b.opInt("and", code, sign-1)
	normal := b.opInt("add", b.opInt("shl", magnitude, int64(f32Fraction-fraction)), int64(f32Bias-t.Bias())<<f32Fraction)
	subnormal := b.opFloat("fmul", b.cast("sitofp", magnitude, f32), t.Decode(1))
	x := b.choose(b.icmpInt("slt", magnitude, 1<<fraction), subnormal, b.bitcast(normal, floats))

	if largest := int64(t.Encode(t.Max())); largest < sign-1 {
		x = b.choose(b.icmpInt("sgt", magnitude, largest), floats.float(math.NaN()), x)
		if math.IsInf(t.Decode(uint64(largest+1)), 0) {
			x = b.choose(b.icmpInt("eq", magnitude, largest+1), floats.float(math.Inf(1)), x)
		}
	}
	negative := b.opInt("shl", b.opInt("and", code, sign), int64(32-ir.Bits(t)))
	x = b.bitcast(b.op("or", b.bitcast(x, code.typ), negative), floats)
	if math.IsNaN(t.Decode(uint64(sign))) {
		x = b.choose(b.icmpInt("eq", code, sign), floats.float(math.NaN()), x)
	}
	return x
}

// encode rounds an f32 or f64 to format t.
func (k *kernel) encode(x value, t ir.FloatType) value {
	switch {
	case t == ir.F64:
		return k.cast("fpext", x, f64)
	case t == ir.F32:
		return k.cast("fptrunc", x, f32)
	case x.typ.elem == f64:
		x = k.roundToOdd(x)
	}
	switch {
	case t == ir.F16, t == ir.BF16 && k.unit.Target.Vendor == target.NVIDIA:
		return k.bitcast(k.cast("fptrunc", x, nativeFloat(t)), x.typ.with(i16))
	case t == ir.BF16:
		rounded := k.roundOff(k.bitcast(x, x.typ.ints()), 16)
		return k.cast("trunc", k.choose(k.fcmp("uno", x, x), rounded.typ.int(int64(t.Encode(math.NaN()))), rounded), i16)
	case t == ir.F8E8M0FNU:
		return k.cast("trunc", k.encodeExponent(x), i8)
	}
	return k.cast("trunc", k.encodeSmall(x, t), i8)
}

// roundToOdd narrows an f64 to an f32 whose last bit is set if any was lost. Rounding that again gives what rounding x would.
func (b *builder) roundToOdd(x value) value {
	nearest := b.cast("fptrunc", x, f32)
	back, bits := b.cast("fpext", nearest, f64), b.bitcast(nearest, nearest.typ.ints())
	grew := b.fcmp("ogt", b.intrinsic("fabs", back), b.intrinsic("fabs", x))
	cut := b.op("sub", bits, b.cast("zext", grew, i32))
	return b.bitcast(b.op("or", cut, b.cast("zext", b.fcmp("one", back, x), i32)), nearest.typ)
}

// narrowFMA returns x*y + z, for numbers of at most 16 bits, as an f64 that is rounded to odd.
// Two roundings to nearest are harmless after one operation, but not after two.
func (b *builder) narrowFMA(operands []value) value {
	x := each(operands, func(v value) value { return b.cast("fpext", v, f64) })
	product := b.op("fmul", x[0], x[1])
	sum := b.op("fadd", product, x[2])
	added := b.op("fsub", sum, product)
	lost := b.op("fadd", b.op("fsub", product, b.op("fsub", sum, added)), b.op("fsub", x[2], added))
	bits := b.bitcast(sum, sum.typ.ints())
	cut := b.op("sub", bits, b.cast("zext", b.fcmpFloat("olt", b.op("fmul", lost, sum), 0), i64))
	return b.bitcast(b.op("or", cut, b.cast("zext", b.fcmpFloat("one", lost, 0), i64)), sum.typ)
}

// roundOff shifts right, rounding to nearest with ties to even.
func (b *builder) roundOff(bits value, places int) value {
	odd := b.opInt("and", b.opInt("lshr", bits, int64(places)), 1)
	return b.opInt("lshr", b.op("add", b.opInt("add", bits, 1<<(places-1)-1), odd), int64(places))
}

// encodeExponent rounds a magnitude to a power of two, ties upward.
func (b *builder) encodeExponent(x value) value {
	const halfStep, subnormalTie = 1 << (f32Fraction - 1), 3 << (f32Fraction - 2)
	bits := b.bitcast(b.intrinsic("fabs", x), x.typ.ints())
	code := b.intrinsic("umin", b.opInt("lshr", b.opInt("add", bits, halfStep), f32Fraction), bits.typ.int(0xFF))
	return b.choose(b.icmpInt("slt", bits, subnormalTie), bits.typ.int(0), code)
}

// encodeSmall rounds to a signed format of at most 8 bits.
func (b *builder) encodeSmall(x value, t ir.FloatType) value {
	ints, fraction, signBit := x.typ.ints(), t.MantissaBits(), int64(1)<<(ir.Bits(t)-1)
	size := b.intrinsic("fabs", x)
	bits := b.bitcast(size, ints)
	normal := b.roundOff(b.opInt("sub", bits, int64(f32Bias-t.Bias())<<f32Fraction), f32Fraction-fraction)
	// Adding a number whose last place is the format's smallest step leaves the count of steps in the low bits.
	anchor := math.Ldexp(t.Decode(1), f32Fraction)
	subnormal := b.opInt("sub", b.bitcast(b.opFloat("fadd", size, anchor), ints), int64(ir.F32.Encode(anchor)))
	magnitude := b.choose(b.fcmpFloat("olt", size, t.Decode(1<<fraction)), subnormal, normal)

	// In every format, what lies past the largest number has the next code, or saturates at it.
	overflow, nan := int64(t.Encode(math.Inf(1))), int64(t.Encode(math.NaN()))
	magnitude = b.intrinsic("umin", magnitude, ints.int(overflow))
	sign := b.opInt("and", b.opInt("lshr", b.bitcast(x, ints), int64(32-ir.Bits(t))), signBit)
	code := b.op("or", magnitude, sign)
	if math.IsNaN(t.Decode(uint64(signBit))) { // there is no negative zero
		code = b.choose(b.icmpInt("eq", magnitude, 0), magnitude, code)
	}
	if nan != overflow {
		code = b.choose(b.icmpInt("sgt", bits, f32Infinity), ints.int(nan), code)
	}
	return code
}

func (k *kernel) integerToFloat(x value, signed bool, t ir.FloatType) value {
	const exactInF32, exactInF64 = 24, 53
	convert, extend := "uitofp", "zext"
	if signed {
		convert, extend = "sitofp", "sext"
	}
	bits := x.typ.elem.bits
	if bits < 32 {
		x = k.cast(extend, x, i32)
	}
	switch {
	case t == ir.F64:
		return k.cast(convert, x, f64)
	case t == ir.F32, bits <= exactInF32, t.Max() < 1<<exactInF32:
		return k.encode(k.cast(convert, x, f32), t)
	case bits > exactInF64:
		// Keep the bits that an f64 has no room for as one, so that they still break a tie.
		const spare = 1<<(64-exactInF64) - 1
		x = k.cast(extend, x, i64)
		sticky := k.opInt("and", k.op("or", x, k.opInt("add", k.opInt("and", x, spare), spare)), ^spare)
		size := x
		if signed {
			size = k.intrinsic("abs", x, i1.one().int(0))
		}
		x = k.choose(k.icmpInt("ult", size, 1<<exactInF64), x, sticky)
	}
	return k.encode(k.cast(convert, x, f64), t)
}

// floatToInteger saturates and takes NaN to zero, where the processors' own instructions disagree with each other.
func (b *builder) floatToInteger(x value, signed bool, to scalar) value {
	convert, low, high, largest := "fptoui", 0.0, math.Ldexp(1, to.bits), int64(-1)
	if signed {
		convert, low, high, largest = "fptosi", -high/2, high/2, math.MaxInt64>>(64-to.bits)
	}
	raised := b.choose(b.fcmpFloat("olt", x, low), x.typ.float(low), x)
	inside := b.choose(b.fcmpFloat("olt", x, high), raised, x.typ.float(0))
	n := b.cast("trunc", b.cast(convert, inside, integer(max(to.bits, 32))), to)
	return b.choose(b.fcmpFloat("oge", x, high), n.typ.int(largest), n)
}
