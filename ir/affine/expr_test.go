package affine_test

import (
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
			at := []int{r.IntN(4), r.IntN(6), r.IntN(8)}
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
