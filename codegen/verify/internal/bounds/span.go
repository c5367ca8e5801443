package bounds

import (
	"math"

	"github.com/convir/convir/ir"
)

// Span is the values that a sound kernel may give for one number, ends included.
// A float span that is NaN at both ends holds NaN alone; the whole line holds NaN too.
type Span struct{ Low, High ir.Scalar }

func exactly(s ir.Scalar) Span { return Span{s, s} }

func between(low, high float64) Span {
	if math.IsNaN(low) != math.IsNaN(high) {
		return anything()
	}
	return Span{ir.FloatScalar(low), ir.FloatScalar(high)}
}

func anything() Span { return Span{ir.FloatScalar(math.Inf(-1)), ir.FloatScalar(math.Inf(1))} }

func (s Span) isPoint() bool { return s.Low == s.High }

// Holds reports whether x, of type t, is in the span.
func (s Span) Holds(t ir.Type, x ir.Scalar) bool {
	if !ir.IsFloat(t) {
		// The ends were ordered without their sign, which t may read the other way.
		a, b := ir.Fit(t, s.Low), ir.Fit(t, s.High)
		return x == a || x == b || (x.Number(t) > a.Number(t)) != (x.Number(t) > b.Number(t))
	}
	if math.IsNaN(x.Float()) {
		return math.IsNaN(s.Low.Float()) || s == anything()
	}
	return s.Low.Float() <= x.Float() && x.Float() <= s.High.Float()
}

// Near reports whether x is in the span or just outside it, as is the same formula worked in float64 in another order.
func (s Span) Near(t ir.Type, x ir.Scalar) bool {
	if !ir.IsFloat(t) || s.Holds(t, x) {
		return s.Holds(t, x)
	}
	slack := (s.High.Float()-s.Low.Float())/16 + math.Abs(x.Float())*0x1p-40
	return slack < math.Inf(1) && between(s.Low.Float()-slack, s.High.Float()+slack).Holds(t, x)
}

// including returns the least span that holds s and x.
func (s Span) including(float bool, x ir.Scalar) Span {
	switch {
	case !float:
		return Span{ir.IntScalar(min(s.Low.Int(), x.Int())), ir.IntScalar(max(s.High.Int(), x.Int()))}
	case math.IsNaN(x.Float()) != math.IsNaN(s.Low.Float()):
		return anything()
	}
	return between(min(s.Low.Float(), x.Float()), max(s.High.Float(), x.Float()))
}

// widened moves each finite end outward by margin of it.
func (s Span) widened(margin func(x float64) float64) Span {
	low, high := s.Low.Float(), s.High.Float()
	if !math.IsInf(low, 0) {
		low -= margin(low)
	}
	if !math.IsInf(high, 0) {
		high += margin(high)
	}
	return between(low, high)
}

// storedAs adds what becomes of the values in a variable of type t. A kernel may round
// to t, or keep f32 or more in a fused chain, and may flush f32's subnormals.
func (s Span) storedAs(t ir.FloatType) Span {
	if t == ir.F64 {
		return s
	}
	low, high := s.Low.Float(), s.High.Float()
	if s.isPoint() && t == ir.F32 && float64(float32(low)) == low && math.Abs(low) >= 0x1p-126 {
		return s
	}
	for _, x := range [...]float64{low, high} {
		single := float64(float32(x))
		s = s.including(true, ir.FloatScalar(single))
		if t != ir.F32 {
			s = s.including(true, ir.FloatScalar(t.Round(x))).including(true, ir.FloatScalar(t.Round(single)))
		}
	}
	return s.flushed(0x1p-126)
}

// flushed adds zero if the span reaches below the least normal magnitude.
func (s Span) flushed(leastNormal float64) Span {
	if math.Abs(s.Low.Float()) < leastNormal || math.Abs(s.High.Float()) < leastNormal {
		return s.including(true, ir.FloatScalar(0))
	}
	return s
}

// roundoff returns the largest relative error of rounding to t.
func roundoff(t ir.FloatType) float64 { return math.Ldexp(1, -t.MantissaBits()-1) }

// workingRoundoff is that of the type in which kernels compute values of t.
func workingRoundoff(t ir.FloatType) float64 { return min(roundoff(t), roundoff(ir.F32)) }
