package ir_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/convir/convir/ir"
)

func TestEqualTypesAndAttributesCompareEqual(t *testing.T) {
	pair, one := ir.Tensor(ir.I32, 2), ir.IntScalar(1)
	build := func() []ir.Attr {
		return []ir.Attr{
			ir.TypeAttr{Type: ir.Tensor(ir.F32, 1, 2, 3, 4, 5, 6, 7)}, ir.TypeAttr{Type: ir.Tensor(ir.F32, 1, 2, 3, 4, 5, 6, 8)},
			ir.TypeAttr{Type: ir.Vector(ir.I32, 2)}, ir.TypeAttr{Type: pair},
			ir.TypeAttr{Type: ir.Function(nil, []ir.Type{pair})}, ir.TypeAttr{Type: ir.Function([]ir.Type{pair}, nil)},
			ir.Float(ir.F32, 0), ir.Float(ir.F32, math.Copysign(0, -1)), ir.Float(ir.F32, math.NaN()),
			ir.Int(ir.I32, 0), ir.Int(ir.Index, 0), ir.IntArray(), ir.IntArray(0), ir.IntArray(0, 0), ir.DenseInts(ir.I64, 0),
			ir.Dict(ir.Attrs{"a": ir.UnitAttr{}, "b": ir.Symbol("x", "y")}), ir.Dense(pair, one),
		}
	}
	for i, a := range build() {
		for j, b := range build() {
			if (a == b) != (i == j) {
				t.Errorf("%v == %v is %v", a, b, a == b)
			}
		}
	}
	if ir.Dense(pair, one, one) != ir.Dense(pair, one) || ir.Int(ir.I8, 255) != ir.Int(ir.I8, -1) {
		t.Error("one value has two forms")
	}
}

func TestDictsAreSortedAndImmutable(t *testing.T) {
	d := ir.Dict(ir.Attrs{"b": ir.Bool(true), "a b": ir.StringAttr("\"\n"), "absent": nil})
	changed := d.With("c", ir.UnitAttr{}).With("b", nil)
	if got, want := d.String()+changed.String(), `{"a b" = "\22\0A", b = true}{"a b" = "\22\0A", c}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAsIntsReadsEverySpelling(t *testing.T) {
	two := ir.IntScalar(2)
	for _, a := range []ir.Attr{ir.IntArray(2, 2), ir.DenseInts(ir.I32, 2, 2), ir.Dense(ir.Vector(ir.I64, 2), two)} {
		if got, ok := ir.AsInts(a); !ok || !slices.Equal(got, []int{2, 2}) {
			t.Errorf("%v gives %v, %v", a, got, ok)
		}
	}
	for _, a := range []ir.Attr{nil, ir.Array(ir.Float(ir.F32, 2)), ir.DenseArray(ir.F32, two), ir.Dense(ir.Tensor(ir.I64, 1<<40), two)} {
		if _, ok := ir.AsInts(a); ok {
			t.Errorf("%v is taken for a list of integers", a)
		}
	}
}

func TestPrintedFloatsReadBackExactly(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for _, format := range []ir.FloatType{ir.F64, ir.F32, ir.F16, ir.BF16, ir.F8E4M3FN, ir.F8E8M0FNU} {
		for range 2000 {
			x := format.Decode(r.Uint64() >> (64 - ir.Bits(format)))
			text := ir.FormatScalar(format, ir.FloatScalar(x))
			back, err := strconv.ParseFloat(text, 64)
			if strings.HasPrefix(text, "0x") {
				var bits uint64
				bits, err = strconv.ParseUint(text, 0, 64)
				back = format.Decode(bits)
			}
			if err != nil || format.Encode(back) != format.Encode(x) {
				t.Fatalf("%v : %v prints as %s (%v)", x, format, text, err)
			}
		}
	}
}
