package affine

import (
	"cmp"
	"slices"
)

// Range returns the least and greatest value that e can take. It is not ok
// when that depends on a variable of unknown extent.
func (e Expr) Range() (lo, hi int, ok bool) {
	lo, hi = e.constant, e.constant
	for t := range e.terms.all() {
		least, most, known := t.valueRange()
		if !known {
			return 0, 0, false
		}
		lo += min(t.Coef*least, t.Coef*most)
		hi += max(t.Coef*least, t.Coef*most)
	}
	return lo, hi, true
}

func (a Atom) valueRange() (lo, hi int, ok bool) {
	switch a.Kind {
	case KindFloorDiv:
		lo, hi, ok = a.Dividend().Range()
		return FloorDiv(lo, a.Divisor), FloorDiv(hi, a.Divisor), ok
	case KindMod:
		return 0, a.Divisor - 1, true
	}
	return 0, a.Extent - 1, a.Extent > 0
}

// Within reports whether e provably lies in [0, size).
func (e Expr) Within(size int) bool {
	lo, hi, ok := e.Range()
	return ok && lo >= 0 && hi < size
}

// FloorDiv returns e / d rounded down, for positive d.
func (e Expr) FloorDiv(d int) Expr {
	if e.IsConst() {
		return Const(FloorDiv(e.constant, d))
	}
	whole, rest := e.split(d)
	if q, ok := rest.fixedQuotient(d); ok {
		return whole.Plus(q)
	}
	if high, _, unit := rest.splitDigits(d); unit > 1 {
		return whole.Add(high.FloorDiv(d / unit))
	}
	if a, ok := rest.AsAtom(); ok {
		switch {
		case a.Kind == KindFloorDiv && a.Divisor*d/d == a.Divisor:
			return whole.Add(a.Dividend().FloorDiv(a.Divisor * d))
		case a.Kind == KindMod && a.Divisor%d == 0:
			return whole.Add(a.Dividend().FloorDiv(d).Mod(a.Divisor / d))
		}
	}
	return whole.Add(Atom{Kind: KindFloorDiv, Divisor: d, dividend: rest}.Expr())
}

// CeilDiv returns e / d rounded up, for positive d.
func (e Expr) CeilDiv(d int) Expr { return e.Plus(d - 1).FloorDiv(d) }

// Mod returns e modulo d in [0, d), for positive d.
func (e Expr) Mod(d int) Expr {
	if e.IsConst() {
		return Const(Mod(e.constant, d))
	}
	_, rest := e.split(d)
	if q, ok := rest.fixedQuotient(d); ok {
		return rest.Plus(-q * d)
	}
	if high, low, unit := rest.splitDigits(d); unit > 1 {
		return high.Mod(d / unit).Mul(unit).Add(low)
	}
	if a, ok := rest.AsAtom(); ok && a.Kind == KindMod && a.Divisor%d == 0 {
		return a.Dividend().Mod(d)
	}
	return Atom{Kind: KindMod, Divisor: d, dividend: rest}.Expr()
}

// split writes e as whole*d + rest, where no coefficient of rest is a multiple of d.
func (e Expr) split(d int) (whole, rest Expr) {
	multiples, others := make([]Term, 0, usualTerms), make([]Term, 0, usualTerms)
	for t := range e.terms.all() {
		if t.Coef%d == 0 {
			multiples = append(multiples, Term{t.Atom, t.Coef / d})
		} else {
			others = append(others, t)
		}
	}
	return Expr{pack(multiples...), FloorDiv(e.constant, d)}, Expr{pack(others...), Mod(e.constant, d)}
}

// fixedQuotient returns e / d when that is the same for every value of e.
func (e Expr) fixedQuotient(d int) (int, bool) {
	lo, hi, ok := e.Range()
	return FloorDiv(lo, d), ok && FloorDiv(lo, d) == FloorDiv(hi, d)
}

// splitDigits writes e as high*unit + low, with low in [0, unit) and unit a
// factor of d, so that low never carries into e / d. unit is 1 when none is found.
func (e Expr) splitDigits(d int) (high, low Expr, unit int) {
	terms := e.Terms()
	slices.SortStableFunc(terms, func(a, b Term) int { return cmp.Compare(GCD(b.Coef, 0), GCD(a.Coef, 0)) })
	unit = d
	for _, t := range terms {
		if unit = GCD(unit, t.Coef); unit == 1 {
			break
		}
		high, low = e.split(unit)
		if q, ok := low.fixedQuotient(unit); ok {
			return high.Plus(q), low.Plus(-q * unit), unit
		}
	}
	return Expr{}, Expr{}, 1
}

// joinDigits undoes a division: (x floordiv m)*m + x mod m becomes x, and two
// neighbouring digits of x become one.
func (e Expr) joinDigits() Expr {
	terms := e.Terms()
	for _, low := range terms {
		if low.Kind != KindMod {
			continue
		}
		x, m := low.Dividend(), low.Divisor
		for _, high := range terms {
			if high.Coef != low.Coef*m {
				continue
			}
			var joined Expr
			switch quotient := x.FloorDiv(m); {
			case high.Atom.Expr() == quotient:
				joined = x
			case high.Kind == KindMod && high.Atom.Expr() == quotient.Mod(high.Divisor):
				joined = x.Mod(m * high.Divisor)
			default:
				continue
			}
			return e.Sub(low.Expr()).Sub(high.Expr()).Add(joined.Mul(low.Coef)).joinDigits()
		}
	}
	return e
}

// Linearize returns the row-major position of index in an array of the given shape.
func Linearize(index []Expr, shape []int) Expr {
	var flat Expr
	for i, size := range shape {
		flat = flat.Mul(size).Add(index[i]).joinDigits()
	}
	return flat
}

// Delinearize is the inverse of Linearize. A position past the end overflows
// the first coordinate alone.
func Delinearize(flat Expr, shape []int) []Expr {
	index := make([]Expr, len(shape))
	for i := len(shape) - 1; i > 0; i-- {
		index[i], flat = flat.Mod(shape[i]), flat.FloorDiv(shape[i])
	}
	if len(shape) > 0 {
		index[0] = flat
	}
	return index
}
