package affine

import "github.com/convir/convir/ir/intern"

// Map takes dimensions and symbols to a list of expressions. It compares with ==.
type Map struct {
	NumDims, NumSymbols int
	results             intern.List[Expr]
}

// NewMap returns the map (d0, ...)[s0, ...] -> (results).
func NewMap(dims, symbols int, results ...Expr) Map {
	return Map{dims, symbols, intern.Of(results...)}
}

// Projection returns the map of dims dimensions whose results are those picked.
func Projection(dims int, picked ...int) Map {
	results := make([]Expr, len(picked))
	for i, pos := range picked {
		results[i] = Dim(pos)
	}
	return NewMap(dims, 0, results...)
}

// Identity returns the identity map of dims dimensions.
func Identity(dims int) Map {
	results := make([]Expr, dims)
	for i := range results {
		results[i] = Dim(i)
	}
	return NewMap(dims, 0, results...)
}

// Results returns the map's expressions.
func (m Map) Results() []Expr { return m.results.Slice() }

// NumResults returns the number of expressions.
func (m Map) NumResults() int { return m.results.Len() }

// Apply returns the results with dims substituted for the dimensions.
func (m Map) Apply(dims []Expr) []Expr {
	results := m.Results()
	for i, r := range results {
		results[i] = r.Substitute(dims)
	}
	return results
}

// Picked returns the dimension that each result is, if the results are distinct plain dimensions.
func (m Map) Picked() ([]int, bool) {
	var picked []int
	seen := map[int]bool{}
	for _, r := range m.Results() {
		pos, ok := r.AsDim()
		if !ok || seen[pos] {
			return nil, false
		}
		picked, seen[pos] = append(picked, pos), true
	}
	return picked, true
}
