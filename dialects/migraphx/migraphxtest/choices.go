package migraphxtest

import "github.com/convir/convir/ir/affine"

func (d drawer) between(least, greatest int) int { return least + d.IntN(greatest-least+1) }

// oftenLeast favors the plain value, since real layers mostly have it and fast paths depend on it.
func (d drawer) oftenLeast(least, greatest int) int {
	return d.between(least, pick(d, least, greatest, greatest))
}

func pick[T any](d drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

// sizes returns a small shape. Now and then one dimension is long enough for vectors, or for a whole block to reduce.
func (d drawer) sizes(rank int) []int {
	const budget = 1200
	shape := make([]int, rank)
	for i := range shape {
		shape[i] = d.between(1, 5)
	}
	if rank > 0 && d.IntN(2) == 0 {
		long := pick(d, rank-1, d.IntN(rank))
		shape[long] = 1
		shape[long] = min(pick(d, 8, 16, 33, 64, 200), budget/affine.Product(shape))
	}
	return shape
}

// factors returns that many numbers whose product is n.
func (d drawer) factors(n, count int) []int {
	factors := make([]int, count)
	for i := range factors {
		factors[i] = 1
	}
	for prime := 2; n > 1; prime++ {
		for ; n%prime == 0; n /= prime {
			factors[d.IntN(count)] *= prime
		}
	}
	return factors
}
