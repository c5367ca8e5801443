package affine_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/convir/convir/ir/affine"
)

var extents = []int{4, 6, 8}

// draw returns a random expression and a direct evaluation of it that simplifies nothing.
func draw(r *rand.Rand, depth int) (affine.Expr, func([]int) int) {
	if depth == 0 {
		pos := r.IntN(len(extents))
		return affine.Loop(pos, extents[pos]), func(at []int) int { return at[pos] }
	}
	e, f := draw(r, depth-1)
	n := []int{1, 2, 3, 4, 6, 8, 12, 24}[r.IntN(8)]
	switch r.IntN(7) {
	case 0:
		return e.FloorDiv(n), func(at []int) int { return affine.FloorDiv(f(at), n) }
	case 1:
		return e.Mod(n), func(at []int) int { return affine.Mod(f(at), n) }
	case 2:
		return e.Plus(n - 5), func(at []int) int { return f(at) + n - 5 }
	case 3:
		return e.Mul(-n), func(at []int) int { return f(at) * -n }
	case 4:
		shape := []int{5, 3, n}
		return affine.Linearize(affine.Delinearize(e, shape), shape), f
	}
	other, g := draw(r, depth-1)
	return e.Mul(n).Add(other), func(at []int) int { return f(at)*n + g(at) }
}

func TestSimplifyingKeepsValuesAndRanges(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		e, direct := draw(r, 1+r.IntN(5))
		eval := e.Compile()
		lo, hi, _ := e.Range()
		for range 20 {
			at := randomPoint(r)
			if got, want := eval(at, nil), direct(at); got != want || got < lo || got > hi {
				t.Fatalf("%v at %v is %d, want %d in [%d, %d]", e, at, got, want, lo, hi)
			}
		}
	}
}

func TestReshapesCancel(t *testing.T) {
	index := []affine.Expr{affine.Loop(0, 4), affine.Loop(1, 6), affine.Loop(2, 8)}
	flat := affine.Linearize(index, extents)
	if got := affine.Delinearize(flat, extents); !slices.Equal(got, index) {
		t.Errorf("collapse then expand gives %v", got)
	}
	for _, shape := range [][]int{{192}, {2, 96}, {3, 4, 16}, {2, 2, 3, 16}} {
		if got := affine.Linearize(affine.Delinearize(flat, shape), shape); got != flat {
			t.Errorf("a trip through %v gives %v, want %v", shape, got, flat)
		}
	}
}

func TestMapText(t *testing.T) {
	d0, d1 := affine.Dim(0), affine.Dim(1)
	m := affine.NewMap(2, 1, d0.Mul(2).Sub(d1.Mul(3)).Plus(-1), d0.Add(affine.Symbol(0)).FloorDiv(4).Mul(2), d1.Mul(-1), affine.Const(0))
	const want = "(d0, d1)[s0] -> (d0 * 2 - d1 * 3 - 1, ((d0 + s0) floordiv 4) * 2, -d1, 0)"
	if m.String() != want {
		t.Errorf("got %s, want %s", m, want)
	}
}

func randomPoint(r *rand.Rand) []int { return []int{r.IntN(4), r.IntN(6), r.IntN(8)} }

func TestSubstitutingIsComposing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		outer, _ := draw(r, 1+r.IntN(3))
		var inner []affine.Expr
		for _, extent := range extents {
			e, _ := draw(r, r.IntN(3))
			inner = append(inner, e.Mod(extent))
		}
		composed, at := outer.Substitute(inner), randomPoint(r)
		between := make([]int, len(inner))
		for i, e := range inner {
			between[i] = e.Compile()(at, nil)
		}
		if got, want := composed.Compile()(at, nil), outer.Compile()(between, nil); got != want {
			t.Fatalf("%v of %v is %v, which at %v is %d, not %d", outer, inner, composed, at, got, want)
		}
	}
}

func TestAlignmentsAndCoefficientsHold(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 3000 {
		e, direct := draw(r, 1+r.IntN(4))
		at, pos := randomPoint(r), r.IntN(len(extents))
		value, steps := direct(at), at[pos]
		if affine.GCD(value, e.Alignment()) != e.Alignment() {
			t.Fatalf("%v is %d at %v, but claims alignment %d", e, value, at, e.Alignment())
		}
		at[pos] = 0
		if coef, linear := e.Coef(pos); linear && value != direct(at)+coef*steps || !e.Uses(pos) && value != direct(at) {
			t.Fatalf("%v does not grow by %d with d%d", e, coef, pos)
		}
	}
}

func TestDivisionsRoundAsNamed(t *testing.T) {
	for n := -20; n <= 20; n++ {
		for d := 1; d <= 7; d++ {
			exact := float64(n) / float64(d)
			floor, ceil := int(math.Floor(exact)), int(math.Ceil(exact))
			got := []int{affine.FloorDiv(n, d), affine.CeilDiv(n, d), affine.Mod(n, d), affine.Symbol(0).CeilDiv(d).Compile()(nil, []int{n})}
			if want := []int{floor, ceil, n - floor*d, ceil}; !slices.Equal(got, want) {
				t.Fatalf("%d by %d gives %v, want %v", n, d, got, want)
			}
		}
	}
}
