package ir

import "math"

// FloatType is a floating-point format.
type FloatType uint8

// The float types.
const (
	F32 FloatType = iota
	F64
	F16
	BF16
	F8E4M3FN
	F8E5M2
	F8E4M3FNUZ
	F8E5M2FNUZ
	F8E8M0FNU
	F4E2M1FN
)

// specials says which bit patterns of a format are not finite numbers.
type specials uint8

const (
	ieee          specials = iota // the top exponent holds infinity and NaN
	nanAllOnes                    // one NaN magnitude, no infinity
	nanMinusZero                  // NaN takes the place of -0; no infinity
	finiteOnly                    // every pattern is a number
	exponentsOnly                 // unsigned powers of two, and NaN as all ones
)

type floatFormat struct {
	name                 string
	bits, mantissa, bias int
	specials             specials
}

var floatFormats = [...]floatFormat{
	F32:        {"f32", 32, 23, 127, ieee},
	F64:        {"f64", 64, 52, 1023, ieee},
	F16:        {"f16", 16, 10, 15, ieee},
	BF16:       {"bf16", 16, 7, 127, ieee},
	F8E4M3FN:   {"f8E4M3FN", 8, 3, 7, nanAllOnes},
	F8E5M2:     {"f8E5M2", 8, 2, 15, ieee},
	F8E4M3FNUZ: {"f8E4M3FNUZ", 8, 3, 8, nanMinusZero},
	F8E5M2FNUZ: {"f8E5M2FNUZ", 8, 2, 16, nanMinusZero},
	F8E8M0FNU:  {"f8E8M0FNU", 8, 0, 127, exponentsOnly},
	F4E2M1FN:   {"f4E2M1FN", 4, 1, 1, finiteOnly},
}

// FloatTypeNamed returns the float type that MLIR spells name.
func FloatTypeNamed(name string) (FloatType, bool) {
	for t := range floatFormats {
		if floatFormats[t].name == name {
			return FloatType(t), true
		}
	}
	return 0, false
}

func (t FloatType) format() *floatFormat { return &floatFormats[t] }

func (t FloatType) String() string { return t.format().name }

// MantissaBits returns the number of stored fraction bits.
func (t FloatType) MantissaBits() int { return t.format().mantissa }

// Bias returns the exponent bias.
func (t FloatType) Bias() int { return t.format().bias }

// Max returns the largest finite value.
func (t FloatType) Max() float64 { return t.Decode(t.format().largest()) }

// Round returns the value of t nearest to x.
func (t FloatType) Round(x float64) float64 { return t.Decode(t.Encode(x)) }

func (f *floatFormat) signBit() uint64 { return 1 << (f.bits - 1) }

// largest returns the bit pattern of the largest finite value.
func (f *floatFormat) largest() uint64 {
	switch f.specials {
	case ieee:
		return f.signBit() - 1<<f.mantissa - 1
	case nanAllOnes:
		return f.signBit() - 2
	case exponentsOnly:
		return 1<<f.bits - 2
	}
	return f.signBit() - 1
}

// Decode returns the value of a bit pattern.
func (t FloatType) Decode(bits uint64) float64 {
	f := t.format()
	sign, magnitude := bits&f.signBit(), bits&(f.signBit()-1)
	switch {
	case t == F32:
		return float64(math.Float32frombits(uint32(bits)))
	case t == F64:
		return math.Float64frombits(bits)
	case f.specials == exponentsOnly && bits <= f.largest():
		return powerOfTwo(int(bits) - f.bias)
	case f.specials == ieee && magnitude == f.largest()+1:
		return math.Inf(-int(sign))
	case f.specials == exponentsOnly, f.specials == nanMinusZero && bits == f.signBit(), magnitude > f.largest():
		return math.NaN()
	}
	exponent := max(int(magnitude>>f.mantissa), 1)
	significand := magnitude - uint64(exponent-1)<<f.mantissa
	x := float64(significand) * powerOfTwo(exponent-f.bias-f.mantissa)
	if sign != 0 {
		return -x
	}
	return x
}

// Encode returns the bit pattern nearest to x, ties to even. Past the largest
// value lies infinity, or NaN in a format without it; one with neither saturates.
func (t FloatType) Encode(x float64) uint64 {
	switch t {
	case F32:
		return uint64(math.Float32bits(float32(x)))
	case F64:
		return math.Float64bits(x)
	}
	f := t.format()
	magnitude := f.roundMagnitude(math.Abs(x))
	switch overflow := magnitude > f.largest(); {
	case f.specials == exponentsOnly:
		return min(magnitude, f.largest()+1)
	case f.specials == nanMinusZero && overflow:
		return f.signBit()
	case f.specials == nanMinusZero && magnitude == 0:
		return 0
	case f.specials == finiteOnly && overflow:
		magnitude = f.largest()
	case f.specials == ieee && math.IsNaN(x):
		return f.largest() + 1 | 1<<(f.mantissa-1)
	case overflow:
		magnitude = f.largest() + 1
	}
	if math.Signbit(x) {
		return magnitude | f.signBit()
	}
	return magnitude
}

// roundMagnitude encodes a non-negative x as if the exponent had no upper end.
func (f *floatFormat) roundMagnitude(x float64) uint64 {
	exponent := int(math.Float64bits(x)>>52) - 1023 + f.bias
	switch {
	case exponent > 1<<(f.bits-f.mantissa):
		return math.MaxUint64
	case f.specials == exponentsOnly:
		return uint64(max(exponent+int(math.Float64bits(x)>>51&1), 0))
	}
	exponent = max(exponent, 1)
	significand := math.RoundToEven(x * powerOfTwo(f.bias+f.mantissa-exponent))
	return uint64(exponent-1)<<f.mantissa + uint64(significand)
}

func powerOfTwo(n int) float64 { return math.Float64frombits(uint64(n+1023) << 52) }
