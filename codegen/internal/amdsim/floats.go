package amdsim

import "math"

// Floats are computed in float64 and then rounded. For f16 and f32 that rounds
// a sum, product, quotient or root correctly; fused multiply-add takes more care.

func (t table) defineFloats() {
	for _, k := range []kind{f16, f32, f64} {
		t.defineFloatArithmetic(k)
		t.defineFloatFunctions(k)
		t.defineFloatOrderings(k)
	}
	// The multiply-add of most kernels deserves a shorter path.
	t["fma_f32"].value = func(a, b, c uint64) uint64 {
		return f32.round(narrowFMA(single(a), single(b), single(c)))
	}
	for _, k := range []kind{f16, f32, f64} {
		suffix := "_" + k.String()
		t.alias("fma"+suffix, "fmaak"+suffix, "fmamk"+suffix)
		t.alias("mad"+suffix, "madak"+suffix, "madmk"+suffix)
		t.accumulating("fmac"+suffix, "fma"+suffix)
		t.accumulating("mac"+suffix, "mad"+suffix)
	}
	t.alias("rcp_f32", "rcp_iflag_f32")
	t.alias("frexp_exp_f16", "frexp_exp_i16_f16")
	t.alias("frexp_exp_f32", "frexp_exp_i32_f32")
	t.alias("frexp_exp_f64", "frexp_exp_i32_f64")
}

func single(x uint64) float64 { return float64(math.Float32frombits(uint32(x))) }

func (t table) defineFloatArithmetic(k kind) {
	suffix := "_" + k.String()
	t.define("add"+suffix, k, func(a, b, _ uint64) uint64 { return k.round(k.float(a) + k.float(b)) }, k, k)
	t.define("sub"+suffix, k, func(a, b, _ uint64) uint64 { return k.round(k.float(a) - k.float(b)) }, k, k)
	t.define("mul"+suffix, k, func(a, b, _ uint64) uint64 { return k.round(k.float(a) * k.float(b)) }, k, k)
	t["subrev"+suffix] = t["sub"+suffix].reversed()
	fma := narrowFMA
	if k == f64 {
		fma = math.FMA
	}
	t.define("fma"+suffix, k, func(a, b, c uint64) uint64 { return k.round(fma(k.float(a), k.float(b), k.float(c))) }, k, k, k)
	t.define("mad"+suffix, k, func(a, b, c uint64) uint64 {
		product := k.flush(k.round(k.float(k.flush(a)) * k.float(k.flush(b))))
		return k.flush(k.round(k.float(product) + k.float(k.flush(c))))
	}, k, k, k)

	// Division is a fixed sequence that scales, refines a reciprocal and fixes the quotient up.
	// Here the first steps scale nothing, and the last one divides.
	t.define("div_scale"+suffix, k, func(a, _, _ uint64) uint64 { return a }, k, k, k).flag = func(_, _, _ uint64) uint64 { return 0 }
	t.alias("fma"+suffix, "div_fmas"+suffix)
	t.define("div_fixup"+suffix, k, func(_, b, c uint64) uint64 { return k.round(k.float(c) / k.float(b)) }, k, k, k)

	exponent := i32
	if k == f16 {
		exponent = i16
	}
	t.define("ldexp"+suffix, k, func(a, b, _ uint64) uint64 { return k.round(math.Ldexp(k.float(a), int(exponent.int(b)))) }, k, exponent)
	t.define("frexp_exp"+suffix, exponent, func(a, _, _ uint64) uint64 {
		_, e := math.Frexp(k.float(a))
		return uint64(e)
	}, k)
}

// narrowFMA returns a*b + c for arguments that fit float32, such that rounding it to that or less rounds only once.
func narrowFMA(a, b, c float64) float64 {
	product := a * b // exact
	sum := product + c
	if math.Float64bits(sum)<<36 != 0 {
		return sum // not on a tie of any narrower format
	}
	return breakTie(product, c, sum)
}

// breakTie moves a rounded sum of a and b one step toward the exact one.
func breakTie(a, b, sum float64) float64 {
	share := sum - a
	if lost := (a - (sum - share)) + (b - share); lost != 0 && !math.IsNaN(lost) {
		return math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return sum
}

// flush turns a subnormal into a zero of its sign.
func (k kind) flush(x uint64) uint64 {
	sign := uint64(1) << (k.bits() - 1)
	if (x&^sign)>>k.format().MantissaBits() == 0 {
		return x & sign
	}
	return x
}

func (t table) defineFloatFunctions(k kind) {
	for name, f := range map[string]func(float64) float64{
		"floor": math.Floor, "ceil": math.Ceil, "trunc": math.Trunc, "rndne": math.RoundToEven,
		"frexp_mant": func(x float64) float64 { m, _ := math.Frexp(x); return m },
		"fract":      func(x float64) float64 { return min(x-math.Floor(x), k.float(k.round(1)-1)) },
	} {
		t.define(name+"_"+k.String(), k, func(a, _, _ uint64) uint64 { return k.round(f(k.float(a))) }, k)
	}
	// The hardware approximates these, and in f32 it flushes subnormals whatever the mode.
	for name, f := range map[string]func(float64) float64{
		"sqrt": math.Sqrt, "exp": math.Exp2, "log": func(x float64) float64 { return math.Log(x) / math.Ln2 },
		"rcp": func(x float64) float64 { return 1 / x },
		"rsq": func(x float64) float64 { return 1 / math.Sqrt(x) },
		"sin": func(turns float64) float64 { return math.Sin(2 * math.Pi * math.Remainder(turns, 1)) },
		"cos": func(turns float64) float64 { return math.Cos(2 * math.Pi * math.Remainder(turns, 1)) },
	} {
		t.define(name+"_"+k.String(), k, func(a, _, _ uint64) uint64 {
			if k == f32 {
				return k.flush(k.round(f(k.float(k.flush(a)))))
			}
			return k.round(f(k.float(a)))
		}, k)
	}
}

func (t table) defineFloatOrderings(k kind) {
	minimum := func(a, b uint64) uint64 { return k.round(min(k.float(a), k.float(b))) }
	maximum := func(a, b uint64) uint64 { return k.round(max(k.float(a), k.float(b))) }
	isNaN := func(x uint64) bool { return math.IsNaN(k.float(x)) }
	skippingNaN := func(f func(a, b uint64) uint64) func(a, b uint64) uint64 {
		return func(a, b uint64) uint64 {
			if isNaN(a) {
				a = b
			} else if isNaN(b) {
				b = a
			}
			return f(a, b)
		}
	}
	lesser, greater := skippingNaN(minimum), skippingNaN(maximum)
	t.defineOrdering(k, "minimum", "maximum", minimum, maximum)
	t.defineOrdering(k, "min", "max", lesser, greater)
	t.define("med3_"+k.String(), k, func(a, b, c uint64) uint64 {
		if isNaN(a) || isNaN(b) || isNaN(c) {
			return lesser(lesser(a, b), c)
		}
		return greater(lesser(a, b), lesser(greater(a, b), c))
	}, k, k, k)
}

// clampedToUnit returns f with its result held between 0 and 1, and NaN as 0.
func clampedToUnit(k kind, f formula) formula {
	return func(a, b, c uint64) uint64 {
		if x := k.float(f(a, b, c)); x > 0 {
			return k.round(min(x, 1))
		}
		return 0
	}
}
