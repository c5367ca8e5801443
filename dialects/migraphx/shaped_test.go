package migraphx_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

func parse(text string) (ir.Module, error) {
	return asm.Parse("test.mlir", []byte(text), asm.Options{Dialects: []*ir.Dialect{fn.Dialect, migraphx.Dialect}})
}

func parseType(short string) (migraphx.Shaped, error) {
	m, err := parse("func.func private @f(!migraphx.shaped" + short + ")")
	if err != nil {
		return migraphx.Shaped{}, err
	}
	return fn.Func{Op: m.Body().First()}.Type().Inputs()[0].(migraphx.Shaped), nil
}

func TestMemory(t *testing.T) {
	for _, c := range []struct {
		short    string
		memory   []int // nil if there is no dense array
		length   int
		writable bool
	}{
		{"<f32>", []int{}, 1, true},
		{"<1xf32, 0>", []int{1}, 1, true},
		{"<2x3x5xf32, 15x5x1>", []int{2, 3, 5}, 30, true},
		{"<2x3x4x5xf32, 60x1x15x3>", []int{2, 4, 5, 3}, 120, true},
		{"<2x3x5xf32, 0x1x0>", []int{3, 1, 1}, 3, false},
		{"<2x3x5xf32, 0x0x0>", []int{1, 1, 1}, 1, false},
		{"<2x3xf32, 5x1>", []int{2, 5}, 10, true},
		{"<2x7x1xf32, 7x1x1>", []int{2, 7, 1}, 14, true},
		{"<2x3xf32, 12x4>", nil, 21, true},
		{"<2x3xf32, 0x4>", nil, 9, false},
		{"<4x3xf32, 2x1>", nil, 9, false},
		{"<4x3xf32, 1x1>", nil, 12, false},
		{"<2x2x3xf32, 9x4x1>", nil, 16, true},
	} {
		shaped, err := parseType(c.short)
		if err != nil {
			t.Fatal(err)
		}
		memory, _ := shaped.Memory()
		if diff := cmp.Diff(c.memory, memory.Shape); diff != "" {
			t.Errorf("%s: memory shape (-want +got):\n%s", c.short, diff)
		}
		if shaped.FlatLen() != c.length || (shaped.Writable() == nil) != c.writable {
			t.Errorf("%s: length %d and %v, want length %d and writable %v", c.short, shaped.FlatLen(), shaped.Writable(), c.length, c.writable)
		}
		if want := "!migraphx.shaped" + c.short; shaped.String() != want {
			t.Errorf("%s prints as %v", want, shaped)
		}
	}
}

func TestEqualTypesCompareEqual(t *testing.T) {
	parsed, err := parseType("< 2 x 3x4x5xf16 ,\n\t60x1 x15x3 >")
	if built := migraphx.Standard(ir.F16, 2, 3, 4, 5).InOrder(0, 2, 3, 1); err != nil || parsed != built {
		t.Errorf("parsed %v (%v), built %v", parsed, err, built)
	}
}

func TestBadTypes(t *testing.T) {
	for short, want := range map[string]string{
		"<2x3xf32, 1>":                         "has 2 sizes and 1 strides",
		"<2x3xf32>":                            "has 2 sizes and 0 strides",
		"<2xf32, -1>":                          "expected sizes, an element type and strides",
		"<>":                                   "expected sizes, an element type and strides",
		"<99999999999999999999xf32, 1>":        "overflows 64 bits",
		"<?x3xf32, 3x1>":                       "dynamic shape",
		"<2xf32, ?>":                           "dynamic shape",
		"<0x3xf32, 3x1>":                       "every size must be at least 1",
		"<2xindex, 1>":                         "neither integers nor floats",
		"<4294967296x4294967296xf32, 0x0>":     "2^48 elements",
		"<3x3xf32, 9223372036854775807x1>":     "strides span more than 2^48",
		"<3x3xf32, 9223372036854775807x30000>": "strides span more than 2^48",
	} {
		shaped, err := parseType(short)
		if err == nil {
			err = shaped.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", short, err, want)
		}
	}
}

func FuzzShaped(f *testing.F) {
	for _, seed := range []string{"<f32>", "<2x3xsi8, 0x1>", "<?x4xbf16, 4x?>", "<2x2x3xf8E4M3FN, 9x4x1>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, short string) {
		shaped, err := parseType(short)
		if err != nil || !strings.HasPrefix(short, "<") || shaped.Validate() != nil {
			return
		}
		if again, err := parseType(strings.TrimPrefix(shaped.String(), "!migraphx.shaped")); again != shaped {
			t.Fatalf("%v reads back as %v (%v)", shaped, again, err)
		}
		last, strides := 0, shaped.Strides()
		for d, size := range shaped.Shape() {
			last += (size - 1) * strides[d]
		}
		if last >= shaped.FlatLen() {
			t.Fatalf("%v reaches offset %d in a buffer of %d", shaped, last, shaped.FlatLen())
		}
	})
}
