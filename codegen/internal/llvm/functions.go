package llvm

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	mathops "github.com/convir/convir/dialects/math"
	"github.com/convir/convir/ir"
)

var exactFunctions = map[*ir.OpDef]string{
	mathops.AbsFOp: "fabs", mathops.CopySignOp: "copysign", mathops.SqrtOp: "sqrt", mathops.CeilOp: "ceil", mathops.FloorOp: "floor",
	mathops.RoundOp: "round", mathops.RoundEvenOp: "roundeven", mathops.TruncOp: "trunc",
}

// function returns how to compute an op on f32 or f64, or nil. GPUs have no libm, so the
// functions are spelled out in IEEE operations, and give the same bits on every target.
func (b *builder) function(def *ir.OpDef) formula {
	unary := func(f func(value) value) formula { return func(x []value) value { return f(x[0]) } }
	switch def {
	case arith.NegFOp:
		return unary(b.negate)
	case arith.DivFOp:
		return b.direct("fdiv", "")
	case arith.RemFOp:
		return func(x []value) value { return b.remainder(x[0], x[1]) }
	case mathops.RsqrtOp:
		return unary(func(x value) value { return b.op("fdiv", x.typ.float(1), b.intrinsic("sqrt", x)) })
	case mathops.ExpOp:
		return unary(b.exp)
	case mathops.Exp2Op:
		return unary(b.exp2)
	case mathops.LogOp:
		return unary(func(x value) value { return b.logarithm(x, math.Ln2, 1) })
	case mathops.Log2Op:
		return unary(func(x value) value { return b.logarithm(x, 1, math.Log2E) })
	case mathops.TanhOp:
		return unary(b.tanh)
	case mathops.ErfOp:
		return unary(b.erf)
	case mathops.PowFOp:
		return func(x []value) value { return b.power(x[0], x[1]) }
	}
	return b.direct("", exactFunctions[def])
}

// precision is what the functions need to know of f32 or f64.
type precision struct {
	ir.FloatType
	expTerms, logTerms, erfTerms int // of the series
	// logErfc is a least-squares fit to log(erfc(1+u)), weighted by erfc, up to where erf rounds to 1.
	logErfc      []float64
	erfSaturates float64
}

func precisionOf(x value) precision {
	if x.typ.elem == f32 {
		return precision{ir.F32, 6, 4, 11, []float64{
			-1.8496055156583155, -2.6389668683975938, -0.8431177065122873, -0.041503347550807666,
			0.009895683770781701, -0.0018299200282482992, 0.00018661988005420297,
		}, 4}
	}
	return precision{ir.F64, 12, 10, 18, []float64{
		-1.8496055099332482, -2.6389675142347753, -0.8431072563594642, -0.041561098023903835, 0.010033825166107064,
		-0.0019779011326692087, 0.00023731609756105857, 2.629724789979308e-05, -2.720073143470584e-05, 9.673782536309447e-06,
		-2.1343292314859575e-06, 2.065443099515942e-07, 5.709813155148809e-08, -3.3045871505045624e-08, 8.427802784659824e-09,
		-1.3032976920175695e-09, 1.1770172196718385e-10, -4.790427873000193e-12,
	}, 6}
}

// exponentReach is a power of two past which every result has overflowed or vanished.
func (p precision) exponentReach() float64 { return float64(p.Bias() + p.MantissaBits() + 2) }

func (b *builder) negate(x value) value      { return b.emit(x.typ, "fneg %v", x) }
func (b *builder) fma(x, y, z value) value   { return b.intrinsic("fma", x, y, z) }
func (b *builder) magnitude(x value) value   { return b.intrinsic("fabs", x) }
func (b *builder) withSign(x, y value) value { return b.intrinsic("copysign", x, y) }

// atMost and within clamp x, and let NaN through.
func (b *builder) atMost(x value, limit float64) value {
	return b.choose(b.fcmpFloat("ogt", x, limit), x.typ.float(limit), x)
}

func (b *builder) within(x value, limit float64) value {
	return b.choose(b.fcmpFloat("olt", x, -limit), x.typ.float(-limit), b.atMost(x, limit))
}

// polynomial evaluates by Horner's rule. The constant term comes first.
func (b *builder) polynomial(x value, coefficients []float64) value {
	last := len(coefficients) - 1
	sum := x.typ.float(coefficients[last])
	for _, c := range slices.Backward(coefficients[:last]) {
		sum = b.fma(sum, x, x.typ.float(c))
	}
	return sum
}

func series(terms int, term func(i float64) float64) []float64 {
	coefficients := make([]float64, terms)
	for i := range coefficients {
		coefficients[i] = term(float64(i))
	}
	return coefficients
}

func factorial(n float64) float64 { return math.Gamma(n + 1) }

// nearestInteger rounds x*scale, and returns it as a float and as an integer.
func (b *builder) nearestInteger(x value, scale float64) (whole, n value) {
	p := precisionOf(x)
	anchor := math.Ldexp(1.5, p.MantissaBits()) // a sum with it has its units in the last place
	sum := b.fma(x, x.typ.float(scale), x.typ.float(anchor))
	return b.opFloat("fsub", sum, anchor), b.opInt("sub", b.bitcast(sum, x.typ.ints()), int64(p.Encode(anchor)))
}

// powerOfTwo returns 2^n in the type of like, for an n in the normal range.
func (b *builder) powerOfTwo(n, like value) value {
	p := precisionOf(like)
	return b.bitcast(b.opInt("shl", b.opInt("add", n, int64(p.Bias())), int64(p.MantissaBits())), like.typ)
}

// smallExpm1 returns e^r - 1 for r within half of log 2.
func (b *builder) smallExpm1(r value) value {
	tail := b.polynomial(r, series(precisionOf(r).expTerms, func(i float64) float64 { return 1 / factorial(i+2) }))
	return b.fma(b.op("fmul", r, r), tail, r)
}

// splitExp returns n and m such that e^x = 2^n (1+m).
func (b *builder) splitExp(x value) (n, m value) {
	const ln2High = 0x1.62e4p-1 // short enough that its multiples are exact
	whole, n := b.nearestInteger(x, math.Log2E)
	return n, b.smallExpm1(b.fma(whole, x.typ.float(ln2High-math.Ln2), b.fma(whole, x.typ.float(-ln2High), x)))
}

// scaled returns 2^n (1+m). It takes two steps, so that it can overflow and reach subnormals.
func (b *builder) scaled(n, m value) value {
	half := b.opInt("ashr", n, 1)
	first := b.powerOfTwo(half, m)
	return b.op("fmul", b.fma(m, first, first), b.powerOfTwo(b.op("sub", n, half), m))
}

func (b *builder) exp(x value) value {
	return b.scaled(b.splitExp(b.within(x, precisionOf(x).exponentReach()*math.Ln2)))
}

func (b *builder) exp2(x value) value {
	x = b.within(x, precisionOf(x).exponentReach())
	whole, n := b.nearestInteger(x, 1)
	return b.scaled(n, b.smallExpm1(b.opFloat("fmul", b.op("fsub", x, whole), math.Ln2)))
}

// tanh is t/(t+2) with t = e^2x - 1, which loses nothing near zero.
func (b *builder) tanh(x value) value {
	const saturates = 20
	n, m := b.splitExp(b.opFloat("fmul", b.atMost(b.magnitude(x), saturates), 2))
	scale := b.powerOfTwo(n, m)
	t := b.fma(scale, m, b.opFloat("fsub", scale, 1))
	return b.withSign(b.op("fdiv", t, b.opFloat("fadd", t, 2)), x)
}

// erf is its Taylor series below 1, and 1 - erfc from there on.
func (b *builder) erf(x value) value {
	p := precisionOf(x)
	size := b.atMost(b.magnitude(x), p.erfSaturates)
	taylor := series(p.erfTerms, func(i float64) float64 { return math.Pow(-1, i) * 2 / math.SqrtPi / (factorial(i) * (2*i + 1)) })
	taylor[0] = 2/math.SqrtPi - 1 // the rest of the first term is added exactly
	near := b.fma(size, b.polynomial(b.op("fmul", size, size), taylor), size)
	n, m := b.splitExp(b.polynomial(b.opFloat("fsub", size, 1), p.logErfc))
	scale := b.powerOfTwo(n, m)
	far := b.op("fsub", x.typ.float(1), b.fma(m, scale, scale))
	return b.withSign(b.choose(b.fcmpFloat("oge", size, 1), far, near), x)
}

// splitLog returns e and log m such that a positive, finite x = 2^e m, with m within a factor of sqrt 2 from 1.
func (b *builder) splitLog(x value) (e, logM value) {
	p, ints := precisionOf(x), x.typ.ints()
	fraction := int64(p.MantissaBits())
	subnormal := b.fcmpFloat("olt", x, p.Decode(1<<fraction))
	bits := b.bitcast(b.choose(subnormal, b.opFloat("fmul", x, math.Ldexp(1, int(fraction))), x), ints)
	n := b.opInt("ashr", b.opInt("sub", bits, int64(p.Encode(1/math.Sqrt2))), fraction)
	f := b.opFloat("fsub", b.bitcast(b.op("sub", bits, b.opInt("shl", n, fraction)), x.typ), 1)
	n = b.op("sub", n, b.choose(subnormal, ints.int(fraction), ints.int(0)))

	// With s = f/(2+f), log(1+f) = 2s + 2s^3/3 + 2s^5/5 + ..., and 2s = f - sf.
	s := b.op("fdiv", f, b.opFloat("fadd", f, 2))
	square := b.op("fmul", s, s)
	tail := b.polynomial(square, series(p.logTerms, func(i float64) float64 { return 2 / (2*i + 3) }))
	return b.cast("sitofp", b.cast("trunc", n, i32), x.typ.elem), b.fma(s, b.fma(square, tail, b.negate(f)), f)
}

// logarithm works in the base in which 2 and e have these logarithms.
func (b *builder) logarithm(x value, ofTwo, ofE float64) value {
	e, logM := b.splitLog(x)
	y := b.fma(e, x.typ.float(ofTwo), b.opFloat("fmul", logM, ofE))
	y = b.choose(b.fcmpFloat("oeq", x, math.Inf(1)), x, y)
	y = b.choose(b.fcmpFloat("oeq", x, 0), x.typ.float(math.Inf(-1)), y)
	return b.choose(b.fcmpFloat("ult", x, 0), x.typ.float(math.NaN()), y)
}

// power is 2^(y log2 x) with the special cases of C's pow. The product magnifies the logarithm's
// error, so f32 works in f64; the result for f64 is off by about |y log2 x| units in the last place.
func (b *builder) power(x, y value) value {
	elem := x.typ.elem
	x, y = b.cast("fpext", x, f64), b.cast("fpext", y, f64)
	size, one := b.magnitude(x), x.typ.float(1)
	result := b.exp2(b.op("fmul", y, b.logarithm(size, 1, math.Log2E)))
	result = b.choose(b.op("and", b.fcmp("oeq", size, one), b.fcmp("ord", y, y)), one, result)

	isWhole := func(v value) value { return b.fcmp("oeq", b.intrinsic("trunc", v), v) }
	whole := isWhole(y)
	odd := b.op("xor", whole, isWhole(b.opFloat("fmul", b.choose(whole, y, one), 0.5)))
	result = b.choose(odd, b.withSign(result, x), result)
	negative := b.op("and", b.fcmpFloat("olt", x, 0), b.fcmpFloat("one", size, math.Inf(1)))
	result = b.choose(b.op("and", negative, b.opInt("xor", whole, 1)), x.typ.float(math.NaN()), result)
	return b.cast("fptrunc", b.choose(b.op("or", b.fcmpFloat("oeq", y, 0), b.fcmp("oeq", x, one)), one, result), elem)
}

// remainder is exact, by long division: it doubles the divisor up to the dividend, and subtracts on the way down.
func (b *builder) remainder(x, y value) value {
	t := x.typ
	rest, divisor := b.magnitude(x), b.magnitude(y)
	defined := b.op("and", b.fcmpFloat("olt", rest, math.Inf(1)), b.fcmpFloat("ogt", divisor, 0))
	divides := b.op("and", defined, b.fcmp("oge", rest, divisor))
	rest, divisor = b.choose(divides, rest, t.float(0)), b.choose(divides, divisor, t.float(1))

	multiple := b.repeat([]value{divisor}, func(state []value) ([]value, value) {
		twice := b.opFloat("fmul", state[0], 2)
		fits := b.fcmp("ole", twice, rest)
		return []value{b.choose(fits, twice, state[0])}, b.anyLane(fits)
	})[0]
	rest = b.repeat([]value{rest, multiple}, func(state []value) ([]value, value) {
		rest, multiple := state[0], state[1]
		rest = b.choose(b.fcmp("oge", rest, multiple), b.op("fsub", rest, multiple), rest)
		more := b.fcmp("ogt", multiple, divisor)
		return []value{rest, b.choose(more, b.opFloat("fmul", multiple, 0.5), multiple)}, b.anyLane(more)
	})[0]
	return b.choose(defined, b.choose(divides, b.withSign(rest, x), x), t.float(math.NaN()))
}
