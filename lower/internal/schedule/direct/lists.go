package direct

import (
	"iter"
	"slices"

	"github.com/convir/convir/ir/affine"
)

// combinations yields every way to take one number from each list, in row-major order. It reuses the slice.
func combinations(lists [][]int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		total := 1
		for _, list := range lists {
			total *= len(list)
		}
		picked := make([]int, len(lists))
		for n := range total {
			for i, list := range slices.Backward(lists) {
				picked[i], n = list[n%len(list)], n/len(list)
			}
			if !yield(picked) {
				return
			}
		}
	}
}

// box yields every index into an array of that shape.
func box(shape []int) iter.Seq[[]int] {
	lists := make([][]int, len(shape))
	for i, size := range shape {
		for n := range size {
			lists[i] = append(lists[i], n)
		}
	}
	return combinations(lists)
}

// flat returns the row-major position of an index.
func flat(index, shape []int) int {
	position := 0
	for i, size := range shape {
		position = position*size + index[i]
	}
	return position
}

// evenCuts returns, for each limit, the shortest length that cuts n into as few pieces as the limit does.
func evenCuts(n int, limits ...int) []int {
	lengths := make([]int, len(limits))
	for i, limit := range limits {
		lengths[i] = affine.CeilDiv(n, affine.CeilDiv(n, max(limit, 1)))
	}
	slices.Sort(lengths)
	return slices.Compact(lengths)
}

func ones(n int) []int { return slices.Repeat([]int{1}, n) }

func constants(numbers []int) []affine.Expr {
	exprs := make([]affine.Expr, len(numbers))
	for i, n := range numbers {
		exprs[i] = affine.Const(n)
	}
	return exprs
}
