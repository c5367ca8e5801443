package asm

import (
	"math"

	"github.com/convir/convir/ir/affine"
)

// maxAffineWeight keeps the arithmetic on a map's constants from overflowing.
const maxAffineWeight = 1 << 60

// affineReader reads the results of one map.
type affineReader struct {
	*reader
	variables           map[string]affine.Expr
	operands, divisions int // so far in the current result
}

// weighed is an expression with a bound on the sum of its coefficients, constants and divisors.
type weighed struct {
	affine.Expr
	weight float64
}

func isIdentity(m affine.Map) bool { return m == affine.Identity(m.NumDims) }

func (r *reader) affineMap() affine.Map {
	a := affineReader{reader: r, variables: map[string]affine.Expr{}}
	r.expect("(")
	dims, symbols := a.declare(")", affine.Dim), 0
	if r.accept("[") {
		symbols = a.declare("]", affine.Symbol)
	}
	r.expect("->")
	r.expect("(")
	var results []affine.Expr
	r.list(")", func() {
		a.operands, a.divisions = 0, 0
		results = append(results, a.sum().Expr)
	})
	return affine.NewMap(dims, symbols, results...)
}

func (r *affineReader) declare(closer string, variable func(int) affine.Expr) (count int) {
	r.list(closer, func() {
		t := r.expectToken(tokenIdent, "a variable's name")
		if _, taken := r.variables[r.slice(t.span)]; taken {
			r.failf(t.start, "redefinition of identifier '%s'", r.slice(t.span))
		}
		if len(r.variables) == maxAffineOperands {
			r.failf(t.start, "an affine map may have at most %d variables", maxAffineOperands)
		}
		r.variables[r.slice(t.span)] = variable(count)
		count++
	})
	return count
}

// weigh checks a weight before the expression that has it is built.
func (r *affineReader) weigh(at int, weight float64) float64 {
	if weight > maxAffineWeight {
		r.failf(at, "the constants of this affine expression grow past 2^60")
	}
	return weight
}

func (r *affineReader) sum() weighed {
	first := r.product()
	var others []affine.Expr
	for weight := first.weight; ; {
		sign := 1
		if r.accept("-") {
			sign = -1
		} else if !r.accept("+") {
			return weighed{first.Add(others...), weight}
		}
		at, term := r.pos, r.product()
		weight, others = r.weigh(at, weight+term.weight), append(others, term.Mul(sign))
	}
}

func (r *affineReader) product() weighed {
	e := r.factor()
	for {
		r.skipSpace()
		switch at := r.pos; {
		case r.accept("*"):
			other := r.factor()
			if !other.IsConst() {
				e, other = other, e
			}
			if !other.IsConst() {
				r.failf(at, "one side of an affine '*' must be a constant")
			}
			e.weight = r.weigh(at, e.weight*other.weight)
			e.Expr = e.Mul(other.Constant())
		case r.accept("floordiv"):
			e = r.divide(at, e, affine.Expr.FloorDiv)
		case r.accept("ceildiv"):
			e = r.divide(at, e, affine.Expr.CeilDiv)
		case r.accept("mod"):
			e = r.divide(at, e, affine.Expr.Mod)
		default:
			return e
		}
	}
}

func (r *affineReader) divide(at int, e weighed, by func(affine.Expr, int) affine.Expr) weighed {
	divisor := r.factor()
	if !divisor.IsConst() || divisor.Constant() < 1 {
		r.failf(at, "an affine divisor must be a positive constant, not %v", divisor.Expr)
	}
	r.divisions++
	r.checkDepth(at, r.divisions)
	weight := r.weigh(at, e.weight+divisor.weight)
	return weighed{by(e.Expr, divisor.Constant()), weight}
}

func (r *affineReader) factor() weighed {
	r.descend()
	defer func() { r.depth-- }()
	if r.accept("-") {
		e := r.factor()
		return weighed{e.Mul(-1), e.weight}
	}
	if r.accept("(") {
		e := r.sum()
		r.expect(")")
		return e
	}
	t := r.next()
	r.p.count(t.start, 1)
	if r.operands++; r.operands > maxAffineOperands {
		r.failf(t.start, "an affine expression may have at most %d operands", maxAffineOperands)
	}
	switch t.kind {
	case tokenInt:
		n := r.magnitude(t.span)
		return weighed{affine.Const(n), r.weigh(t.start, math.Max(float64(n), 1))}
	case tokenIdent:
		if variable, ok := r.variables[r.slice(t.span)]; ok {
			return weighed{variable, 1}
		}
		r.failf(t.start, "use of undeclared identifier '%s'", r.slice(t.span))
	}
	r.failExpected(t.start, "an affine expression")
	return weighed{}
}
