package migraphx

import (
	"fmt"
	"slices"
	"strings"
)

// tooLong stands for any length above MaxLen. A few of them add up without overflow.
const tooLong = MaxLen + 1

// cappedProduct multiplies non-negative factors, and gives tooLong for anything above MaxLen.
func cappedProduct(factors ...int) int {
	product := 1
	for _, f := range factors {
		if f > 0 && product > MaxLen/f {
			product = tooLong
		} else {
			product *= f
		}
	}
	return product
}

func anyBelow(values []int, least int) bool {
	return slices.ContainsFunc(values, func(n int) bool { return n < least })
}

// upTo returns 0, 1, ... n-1.
func upTo(n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return values
}

// pick returns the values at these positions.
func pick(values, positions []int) []int {
	picked := make([]int, len(positions))
	for i, at := range positions {
		picked[i] = values[at]
	}
	return picked
}

// list spells integers as an attribute does: [1, 2].
func list(values []int) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ", ") }
