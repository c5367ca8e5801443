// Package affine is the algebra of indices: sums of dimensions, symbols, and
// their quotients and remainders by constants.
//
// An Expr is always in canonical form and compares with ==. A dimension may
// know its extent (see Loop); division and remainder then simplify as they are
// built, which is how a reshape and its inverse cancel.
package affine

import (
	"cmp"
	"slices"
)

// Expr is a sum of terms and a constant. The zero Expr is 0.
type Expr struct {
	terms    packedTerms
	constant int
}

// Term is an atom times a non-zero coefficient.
type Term struct {
	Atom
	Coef int
}

// Kind tells atoms apart.
type Kind uint8

// The kinds of atom.
const (
	KindDim Kind = iota
	KindSymbol
	KindFloorDiv
	KindMod
)

// Atom is what a term multiplies: a variable, a quotient or a remainder.
type Atom struct {
	Kind     Kind
	Pos      int // of a dimension or symbol
	Extent   int // of a dimension; 0 when unknown
	Divisor  int // of a quotient or remainder
	dividend Expr
}

func (a Atom) divides() bool { return a.Kind >= KindFloorDiv }

// Dividend returns what a quotient or remainder divides.
func (a Atom) Dividend() Expr { return a.dividend }

// Expr returns the atom as an expression.
func (a Atom) Expr() Expr { return Expr{terms: pack(Term{a, 1})} }

// Expr returns the term as an expression.
func (t Term) Expr() Expr { return Expr{terms: pack(t)} }

// Const returns the constant n.
func Const(n int) Expr { return Expr{constant: n} }

// Dim returns dimension pos, of unknown range.
func Dim(pos int) Expr { return Atom{Kind: KindDim, Pos: pos}.Expr() }

// Symbol returns symbol pos.
func Symbol(pos int) Expr { return Atom{Kind: KindSymbol, Pos: pos}.Expr() }

// Loop returns dimension pos, known to lie in [0, extent). A loop of one step is 0.
func Loop(pos, extent int) Expr {
	if extent == 1 {
		return Expr{}
	}
	return Atom{Kind: KindDim, Pos: pos, Extent: extent}.Expr()
}

// Terms returns the terms in canonical order.
func (e Expr) Terms() []Term { return e.appendTerms(make([]Term, 0, usualTerms), 1) }

// usualTerms is room enough for most sums, and little enough for the stack.
const usualTerms = 8

// appendTerms appends those of e * factor.
func (e Expr) appendTerms(terms []Term, factor int) []Term {
	for t := range e.terms.all() {
		t.Coef *= factor
		terms = append(terms, t)
	}
	return terms
}

// Constant returns the constant part.
func (e Expr) Constant() int { return e.constant }

// IsConst reports whether e has no terms.
func (e Expr) IsConst() bool { return e.terms == "" }

// AsAtom returns the atom that e is, if it is no more than that.
func (e Expr) AsAtom() (Atom, bool) {
	if e.constant != 0 || e.IsConst() {
		return Atom{}, false
	}
	t := e.terms.takeTerm()
	return t.Atom, t.Coef == 1 && e.terms == ""
}

// AsDim returns the position of the dimension that e is, if it is no more than that.
func (e Expr) AsDim() (int, bool) {
	a, ok := e.AsAtom()
	return a.Pos, ok && a.Kind == KindDim
}

// Add returns e plus all others.
func (e Expr) Add(others ...Expr) Expr {
	terms, constant := e.Terms(), e.constant
	for _, o := range others {
		terms, constant = o.appendTerms(terms, 1), constant+o.constant
	}
	return fromTerms(terms, constant)
}

// Sub returns e - o.
func (e Expr) Sub(o Expr) Expr { return e.Add(o.Mul(-1)) }

// Plus returns e + n.
func (e Expr) Plus(n int) Expr { return Expr{e.terms, e.constant + n} }

// Mul returns e * n.
func (e Expr) Mul(n int) Expr {
	switch n {
	case 0:
		return Expr{}
	case 1:
		return e
	}
	return Expr{pack(e.appendTerms(make([]Term, 0, usualTerms), n)...), e.constant * n}
}

// fromTerms returns the sum of terms and constant. It reorders terms in place.
func fromTerms(terms []Term, constant int) Expr {
	slices.SortFunc(terms, func(a, b Term) int { return compareAtoms(a.Atom, b.Atom) })
	merged := terms[:0]
	for _, t := range terms {
		if n := len(merged); n > 0 && merged[n-1].Atom == t.Atom {
			merged[n-1].Coef += t.Coef
		} else {
			merged = append(merged, t)
		}
	}
	return Expr{pack(slices.DeleteFunc(merged, func(t Term) bool { return t.Coef == 0 })...), constant}
}

func compareAtoms(a, b Atom) int {
	order := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Pos, b.Pos),
		cmp.Compare(a.Extent, b.Extent), cmp.Compare(b.Divisor, a.Divisor))
	if order != 0 || a == b {
		return order
	}
	x, y := a.Dividend(), b.Dividend()
	return cmp.Or(cmp.Compare(x.constant, y.constant), slices.CompareFunc(x.Terms(), y.Terms(), func(s, t Term) int {
		return cmp.Or(compareAtoms(s.Atom, t.Atom), cmp.Compare(s.Coef, t.Coef))
	}))
}

// Variables calls visit for each occurrence of a dimension or symbol in e.
func (e Expr) Variables(visit func(Atom)) {
	for t := range e.terms.all() {
		if t.divides() {
			t.Dividend().Variables(visit)
		} else {
			visit(t.Atom)
		}
	}
}

// Uses reports whether dimension pos occurs in e.
func (e Expr) Uses(pos int) bool {
	found := false
	e.Variables(func(a Atom) { found = found || a.Kind == KindDim && a.Pos == pos })
	return found
}

// Coef returns how much e grows with each step of dimension pos. It is not ok
// when that is no constant, because the dimension is divided somewhere.
func (e Expr) Coef(pos int) (coef int, ok bool) {
	for t := range e.terms.all() {
		switch {
		case t.Kind == KindDim && t.Pos == pos:
			coef = t.Coef
		case t.divides() && t.Dividend().Uses(pos):
			return 0, false
		}
	}
	return coef, true
}

// Alignment returns a number that divides every value of e; 0 when e is 0.
func (e Expr) Alignment() int {
	g := GCD(e.constant, 0)
	for t := range e.terms.all() {
		g = GCD(g, t.Coef)
	}
	return g
}

// Replace rebuilds e with every dimension and symbol exchanged for with(it).
func (e Expr) Replace(with func(Atom) Expr) Expr {
	terms, constant := make([]Term, 0, usualTerms), e.constant
	for t := range e.terms.all() {
		var part Expr
		switch t.Kind {
		case KindFloorDiv:
			part = t.Dividend().Replace(with).FloorDiv(t.Divisor)
		case KindMod:
			part = t.Dividend().Replace(with).Mod(t.Divisor)
		default:
			part = with(t.Atom)
		}
		terms, constant = part.appendTerms(terms, t.Coef), constant+part.constant*t.Coef
	}
	return fromTerms(terms, constant).joinDigits()
}

// Substitute rebuilds e with dims[i] for dimension i.
func (e Expr) Substitute(dims []Expr) Expr {
	return e.Replace(func(a Atom) Expr {
		if a.Kind == KindDim {
			return dims[a.Pos]
		}
		return a.Expr()
	})
}

// Compile returns a function that evaluates e without allocating.
func (e Expr) Compile() func(dims, symbols []int) int {
	terms := e.Terms()
	dividends := make([]func(dims, symbols []int) int, len(terms))
	for i, t := range terms {
		if t.divides() {
			dividends[i] = t.Dividend().Compile()
		}
	}
	return func(dims, symbols []int) int {
		sum := e.constant
		for i := range terms {
			switch t := &terms[i]; t.Kind {
			case KindDim:
				sum += t.Coef * dims[t.Pos]
			case KindSymbol:
				sum += t.Coef * symbols[t.Pos]
			case KindFloorDiv:
				sum += t.Coef * FloorDiv(dividends[i](dims, symbols), t.Divisor)
			case KindMod:
				sum += t.Coef * Mod(dividends[i](dims, symbols), t.Divisor)
			}
		}
		return sum
	}
}
