package arith

import (
	"math"

	"github.com/convir/convir/dialects/internal/elementwise"
)

// The ops on floats. Each rounds once, to the nearest value of its type.
var (
	AddFOp = elementwise.BinaryFloat("arith.addf", "Adds floats.", func(x, y float64) float64 { return x + y })
	SubFOp = elementwise.BinaryFloat("arith.subf", "Subtracts floats.", func(x, y float64) float64 { return x - y })
	MulFOp = elementwise.BinaryFloat("arith.mulf", "Multiplies floats.", func(x, y float64) float64 { return x * y })
	DivFOp = elementwise.BinaryFloat("arith.divf", "Divides floats.", func(x, y float64) float64 { return x / y })
	RemFOp = elementwise.BinaryFloat("arith.remf", "Gives the remainder of a division, which has the dividend's sign.", math.Mod)
	NegFOp = elementwise.UnaryFloat("arith.negf", "Flips a float's sign.", func(x float64) float64 { return -x })

	MinimumFOp = elementwise.BinaryFloat("arith.minimumf", "Gives the lesser of two floats, or NaN if either is NaN.", minimum)
	MaximumFOp = elementwise.BinaryFloat("arith.maximumf", "Gives the greater of two floats, or NaN if either is NaN.", maximum)
	MinNumFOp  = elementwise.BinaryFloat("arith.minnumf", "Gives the lesser of two floats, passing over a NaN.", skipNaN(minimum))
	MaxNumFOp  = elementwise.BinaryFloat("arith.maxnumf", "Gives the greater of two floats, passing over a NaN.", skipNaN(maximum))
)

func minimum(x, y float64) float64 { return min(x, y) }
func maximum(x, y float64) float64 { return max(x, y) }

func skipNaN(pick func(x, y float64) float64) func(x, y float64) float64 {
	return func(x, y float64) float64 {
		switch {
		case math.IsNaN(x):
			return y
		case math.IsNaN(y):
			return x
		}
		return pick(x, y)
	}
}
