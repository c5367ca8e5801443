package ir_test

import (
	"math"
	"testing"

	"github.com/convir/convir/ir"
)

func TestEveryNarrowFloatRoundTrips(t *testing.T) {
	largest := map[ir.FloatType]float64{
		ir.F16: 65504, ir.BF16: 0x1.fep127, ir.F8E4M3FN: 448, ir.F8E5M2: 57344,
		ir.F8E4M3FNUZ: 240, ir.F8E5M2FNUZ: 57344, ir.F8E8M0FNU: 0x1p127, ir.F4E2M1FN: 6,
	}
	for f, want := range largest {
		if f.Max() != want {
			t.Errorf("%v: the largest value is %v, want %v", f, f.Max(), want)
		}
		for bits := range uint64(1) << ir.Bits(f) {
			x := f.Decode(bits)
			if again := f.Encode(x); again != bits && (!math.IsNaN(x) || !math.IsNaN(f.Decode(again))) {
				t.Fatalf("%v: %#x is %v, which encodes as %#x", f, bits, x, again)
			}
		}
	}
}

func TestRounding(t *testing.T) {
	for _, c := range []struct {
		format  ir.FloatType
		x, want float64
	}{
		{ir.F16, 2049, 2048}, {ir.F16, 2051, 2052}, {ir.F16, 65519, 65504}, {ir.F16, -65520, math.Inf(-1)},
		{ir.F16, 0x1p-25, 0}, {ir.F16, 0x1.8p-25, 0x1p-24}, {ir.BF16, 257, 256}, {ir.BF16, 1e300, math.Inf(1)},
		{ir.F8E4M3FN, 464, 448}, {ir.F4E2M1FN, -100, -6},
	} {
		if got := c.format.Round(c.x); got != c.want {
			t.Errorf("%v rounds %v to %v, want %v", c.format, c.x, got, c.want)
		}
	}
}

func TestIntegersWrap(t *testing.T) {
	for typ, want := range map[ir.IntType]int64{ir.I8: -127, {Bits: 8, Sign: ir.Unsigned}: 129, ir.I1: 1, ir.I32: 385} {
		if got := ir.Fit(typ, ir.IntScalar(385)).Int(); got != want {
			t.Errorf("385 as %v is %d, want %d", typ, got, want)
		}
	}
}
