package affine

// FloorDiv returns n / d rounded down, for positive d.
func FloorDiv(n, d int) int { return (n - Mod(n, d)) / d }

// CeilDiv returns n / d rounded up, for positive d.
func CeilDiv(n, d int) int { return -FloorDiv(-n, d) }

// Mod returns n modulo d in [0, d), for positive d.
func Mod(n, d int) int {
	if n %= d; n < 0 {
		n += d
	}
	return n
}

// RoundUp returns the least multiple of d that is at least n.
func RoundUp(n, d int) int { return CeilDiv(n, d) * d }

// GCD returns the greatest common divisor of a and b, never negative.
func GCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// Product returns the product of sizes; 1 when there are none.
func Product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}
