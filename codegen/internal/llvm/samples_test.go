package llvm_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/convir/convir/ir"
)

var (
	floatTypes = []ir.Type{ir.F64, ir.F32, ir.F16, ir.BF16, ir.F8E4M3FN, ir.F8E5M2, ir.F8E4M3FNUZ, ir.F8E5M2FNUZ, ir.F8E8M0FNU, ir.F4E2M1FN}
	intTypes   = []ir.Type{ir.I1, ir.I8, ir.I16, ir.I32, ir.I64}
)

func everyValue(t ir.Type) []ir.Scalar {
	values := make([]ir.Scalar, 1<<ir.Bits(t))
	for bits := range values {
		values[bits] = ir.Decode(t, uint64(bits))
	}
	return values
}

// corners returns the values of t at which ops tend to go wrong.
func corners(t ir.Type) []ir.Scalar {
	var values []ir.Scalar
	if f, ok := t.(ir.FloatType); ok {
		smallestNormal := f.Decode(1 << f.MantissaBits())
		for _, x := range []float64{0, f.Decode(1), smallestNormal, 0.25, 0.5, 1, 1.5, 2, 2.5, 3, 10, 88.5, 104, 720, f.Max(), math.Inf(1), math.NaN()} {
			values = append(values, ir.Fit(t, ir.FloatScalar(x)), ir.Fit(t, ir.FloatScalar(-x)))
		}
		return values
	}
	least := int64(-1) << (ir.Bits(t) - 1)
	for _, n := range []int64{0, 1, 2, 3, 7, 100, least, least + 1} {
		values = append(values, ir.Fit(t, ir.IntScalar(n)), ir.Fit(t, ir.IntScalar(-n)))
	}
	return values
}

// randomValues returns n values of t: by turns any bit pattern, and a number of everyday size.
func randomValues(random *rand.Rand, t ir.Type, n int) []ir.Scalar {
	values := make([]ir.Scalar, n)
	for i := range values {
		switch {
		case random.IntN(3) == 0:
			values[i] = ir.Decode(t, random.Uint64()>>(64-ir.Bits(t)))
		case ir.IsFloat(t):
			values[i] = ir.Fit(t, ir.FloatScalar(math.Ldexp(random.NormFloat64(), random.IntN(10)-5)))
		default:
			values[i] = ir.Fit(t, ir.IntScalar(int64(random.Uint64())>>random.IntN(64)))
		}
	}
	return values
}

// nearTies returns the values of from at and beside the points where rounding to another type changes its mind.
func nearTies(random *rand.Rand, from, to ir.Type) []ir.Scalar {
	var ties []float64
	if f, ok := to.(ir.FloatType); ok {
		const most = 512
		ties = append(ties, f.Max()+(f.Max()-f.Decode(f.Encode(f.Max())-1))/2)
		for i := range uint64(min(most, 1<<min(ir.Bits(f), 16))) {
			if i > most/2 {
				i = random.Uint64() >> (64 - ir.Bits(f))
			}
			ties = append(ties, f.Decode(i)/2+f.Decode(i+1)/2)
		}
	} else {
		ties = []float64{1, math.Ldexp(1, ir.Bits(to)-1), math.Ldexp(1, ir.Bits(to)-1) + 1, math.Ldexp(1, ir.Bits(to))}
	}
	var values []ir.Scalar
	for _, tie := range ties {
		for _, x := range []float64{tie, -tie} {
			s := ir.FloatScalar(x)
			if !ir.IsFloat(from) {
				s = ir.IntScalar(int64(x))
			}
			for _, step := range []uint64{0, 1, math.MaxUint64} {
				values = append(values, ir.Decode(from, ir.Encode(from, s)+step))
			}
		}
	}
	return values
}

// castInputs returns every value of a narrow type, and the telling ones of a wide type.
func castInputs(random *rand.Rand, from, to ir.Type) []ir.Scalar {
	if ir.Bits(from) <= 16 {
		return everyValue(from)
	}
	return slices.Concat(corners(from), nearTies(random, from, to), randomValues(random, from, 1024))
}

// operandInputs returns a list for each of n operands. The first two meet in every pair of corners.
func operandInputs(random *rand.Rand, t ir.Type, n int) [][]ir.Scalar {
	special, inputs := corners(t), make([][]ir.Scalar, n)
	for operand := range inputs {
		for i := range len(special) * len(special) {
			at := []int{i % len(special), i / len(special), random.IntN(len(special))}[operand]
			inputs[operand] = append(inputs[operand], special[at])
		}
		inputs[operand] = append(inputs[operand], randomValues(random, t, 2048)...)
	}
	return inputs
}
