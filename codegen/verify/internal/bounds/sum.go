package bounds

import "math"

// fp8Roundoff is what matrix units keep when they add products of 8-bit floats.
const fp8Roundoff = 0x1p-14

// LongSum is the number of terms from which the tolerance of a sum could hide the loss of one.
const LongSum = 1 << 15

// sum gathers what decides the error of a float sum whose order is unknown.
type sum struct {
	count              float64 // of terms that are not zero
	total, peak        float64 // the sum of the terms' middles, and its largest magnitude on the way
	magnitude, squares float64 // the sums of their magnitudes and of their squares

	// The terms' own radii: summed, summed with each term's sign, and their squares summed.
	radii, signedRadii, squaredRadii float64
	unbounded                        bool
	fractional                       bool // some term is no whole number
}

func (s *sum) add(term Span) {
	middle := term.Low.Float()
	if high := term.High.Float(); high > middle {
		radius := (high - middle) / 2
		s.unbounded = s.unbounded || math.IsInf(radius, 0)
		middle += radius
		s.radii += radius
		s.signedRadii += math.Copysign(radius, middle)
		s.squaredRadii += radius * radius
	}
	if middle != 0 {
		s.count++
		s.fractional = s.fractional || middle != math.Trunc(middle)
		s.total += middle
		s.magnitude += math.Abs(middle)
		s.squares += middle * middle
		if math.Abs(s.total) > s.peak {
			s.peak = math.Abs(s.total)
		}
	}
}

// span returns the results that adding with unit roundoff u can give.
//
// The worst case, count * u * magnitude, would let a dropped tap through, so this is a
// statistical bound, many standard deviations wide.
func (s *sum) span(u float64) Span {
	switch {
	case s.unbounded:
		return anything()
	case math.IsNaN(s.total) || math.IsInf(s.total, 0):
		return between(s.total, s.total)
	}
	// Roundings to nearest add up like a random walk, and no order has a partial sum beyond all the terms of one sign.
	oneSign := (s.magnitude + math.Abs(s.total)) / 2
	scatter := 2 * (math.Sqrt(s.count) + 2) * u * oneSign
	// Matrix units truncate, and equal terms round alike: each step then errs the same way, by a share of a likely partial sum.
	bias := s.count / 2 * u * (s.peak + math.Sqrt(s.squares))
	// The terms' own errors are part common factor, as after a softmax, and part independent.
	inherited := min(s.radii, math.Abs(s.signedRadii)+6*math.Sqrt(s.squaredRadii))
	radius := scatter + bias + inherited
	// Whole numbers add up exactly in any order, while they leave the accumulator two bits to spare.
	if s.count >= LongSum && !s.fractional && s.radii == 0 && 4*u*s.magnitude <= 1 {
		radius = min(radius, 0.5)
	}
	return between(s.total-radius, s.total+radius)
}
