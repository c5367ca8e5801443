package ir

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// formatFloat spells x as MLIR does: with six digits if they read back as x,
// else with all that t needs, else as a bit pattern.
func formatFloat(t FloatType, x float64) string {
	const shortDigits, mostZeros = 6, 3
	if x == 0 {
		return strconv.FormatFloat(x, 'e', shortDigits, 64)
	}
	bitPattern := func() string { return fmt.Sprintf("0x%X", t.Encode(x)) }
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return bitPattern()
	}
	sign := ""
	if x < 0 {
		sign = "-"
	}
	digits, power := decimal(math.Abs(x), shortDigits)
	short := fmt.Sprintf("%s%c.%se%+03d", sign, digits[0], (digits + "000000")[1:1+shortDigits], power)
	if back, _ := strconv.ParseFloat(short, 64); t.Round(back) == x {
		return short
	}
	precision := 2 + digitsIn(t.MantissaBits()+1)
	switch digits, power = decimal(math.Abs(x), precision); {
	case power < -mostZeros, power >= len(digits)+mostZeros, power >= precision:
		return fmt.Sprintf("%s%c.%sE%+d", sign, digits[0], (digits + "0")[1:max(len(digits), 2)], power)
	case power < 0:
		return sign + "0." + strings.Repeat("0", -power-1) + digits
	case power < len(digits)-1:
		return sign + digits[:power+1] + "." + digits[power+1:]
	}
	return bitPattern() // a whole number would read as an integer
}

// digitsIn returns about how many decimal digits so many bits hold: 59/196 is just under log10(2).
func digitsIn(bits int) int { return bits * 59 / 196 }

// decimal returns at most precision digits of a positive x, without final zeros, and the power of ten of the first.
// MLIR cuts the exact digits down before it rounds them, so strconv's correctly rounded ones would differ in the last place.
func decimal(x float64, precision int) (digits string, power int) {
	raise := func(base, n int) *big.Int {
		return new(big.Int).Exp(big.NewInt(int64(base)), big.NewInt(int64(n)), nil)
	}
	exact := new(big.Rat).SetFloat64(x)
	places := exact.Denom().BitLen() - 1
	n := new(big.Int).Mul(exact.Num(), raise(5, places))
	cut := max(digitsIn(n.BitLen()-(196*precision+58)/59), 0)
	n.Quo(n, raise(10, cut))
	if extra := len(n.String()) - precision; extra > 0 {
		n.Quo(n, raise(10, extra-1)).Add(n, big.NewInt(5)).Quo(n, big.NewInt(10))
		cut += extra
	}
	digits = n.String()
	return strings.TrimRight(digits, "0"), len(digits) - 1 + cut - places
}
