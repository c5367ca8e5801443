package verify

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/ir"
)

// given sets the arguments to these values.
func given(values ...[]float64) func([]array.Array) {
	return func(args []array.Array) {
		for i := range args {
			args[i] = must(array.Of(args[i].Tensor, values[i]))
		}
	}
}

func TestEitherSideOfATiePasses(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: !migraphx.shaped<3xf32, 1>, %s: !migraphx.shaped<3xf32, 1>) -> !migraphx.shaped<3xui8, 1> {
  %y = migraphx.quantizelinear %x, %s : <3xf32, 1>, <3xf32, 1> -> <3xui8, 1>
  return %y : !migraphx.shaped<3xui8, 1>
}`, given([]float64{12.75, 0.24, 0.3}, []float64{0.1, 0.1, 0.1}))
	s.expect(t, "down", true, []float64{127, 2, 3})
	s.expect(t, "up", true, []float64{128, 2, 3})
	s.expect(t, "past the tie's neighbours", false, []float64{129, 2, 3})
	s.expect(t, "far from a tie", false, []float64{127, 3, 3})
	s.expect(t, "below a whole number", false, []float64{127, 2, 2})
}

func TestEitherSideOfAThresholdPasses(t *testing.T) {
	s := newSubject(t, `func.func @main(%a: !migraphx.shaped<1x3xf32, 3x1>, %b: !migraphx.shaped<3x2xf32, 2x1>, %t: !migraphx.shaped<1x2xf32, 2x1>) -> !migraphx.shaped<1x2xf32, 2x1> {
  %d = migraphx.dot %a, %b : <1x3xf32, 3x1>, <3x2xf32, 2x1> -> <1x2xf32, 2x1>
  %y = migraphx.greater %d, %t : <1x2xf32, 2x1>, <1x2xf32, 2x1> -> <1x2xf32, 2x1>
  return %y : !migraphx.shaped<1x2xf32, 2x1>
}`, given([]float64{0.1, 0.2, 0.3}, []float64{1, 1, 1, 1, 1, 1}, []float64{0.6, 0.59}))
	s.expect(t, "below", true, []float64{0, 1})
	s.expect(t, "above", true, []float64{1, 1})
	s.expect(t, "far from the threshold", false, []float64{1, 0})
}

func attention(elem string, sequence, head int) string {
	q := fmt.Sprintf("<%dx%dx%s, %[2]dx1>", sequence, head, elem)
	k := fmt.Sprintf("<%dx%dx%s, 1x%[1]d>", head, sequence, elem)
	p := fmt.Sprintf("<%dx%[1]dx%s, %[1]dx1>", sequence, elem)
	return fmt.Sprintf(`func.func @main(%%q: !migraphx.shaped%s, %%k: !migraphx.shaped%s, %%v: !migraphx.shaped%[1]s) -> !migraphx.shaped%[1]s {
  %%s = migraphx.dot %%q, %%k : %[1]s, %[2]s -> %[3]s
  %%p = migraphx.softmax %%s {axis = 1 : i64} : %[3]s -> %[3]s
  %%o = migraphx.dot %%p, %%v : %[3]s, %[1]s -> %[1]s
  return %%o : !migraphx.shaped%[1]s
}`, q, k, p)
}

// attend computes attention in f32 over the first keys, with the intermediates stored as kept.
func attend(s *subject, keys int, kept ir.FloatType) (out []float64) {
	sequence, head := s.fn.Results[0].Shape[len(s.fn.Results[0].Shape)-2], s.fn.Results[0].Shape[len(s.fn.Results[0].Shape)-1]
	q, k, v, sum := s.args[0], s.args[1], s.args[2], sumIn(ir.F32)
	scores, terms := make([]float64, keys), make([]float64, max(keys, head))
	for i := range sequence {
		for j := range scores {
			for d := range head {
				terms[d] = q[i*head+d] * k[d*sequence+j]
			}
			scores[j] = kept.Round(sum(terms[:head]))
		}
		top := slices.Max(scores)
		for j := range scores {
			scores[j] = ir.F32.Round(math.Exp2(ir.F32.Round((scores[j] - top) * math.Log2E)))
		}
		inverse := ir.F32.Round(1 / sum(scores))
		for d := range head {
			for j := range scores {
				terms[j] = kept.Round(scores[j]*inverse) * v[j*head+d]
			}
			out = append(out, sum(terms[:keys]))
		}
	}
	return out
}

func TestErrorsAreCarriedThroughAttention(t *testing.T) {
	const sequence, head = 96, 16
	s := newSubject(t, attention("f32", sequence, head), nil)
	s.expect(t, "f32", true, attend(s, sequence, ir.F32))
	s.expect(t, "a dropped key", false, attend(s, sequence-1, ir.F32))
	s.expect(t, "f16 intermediates in an f32 function", false, attend(s, sequence, ir.F16))

	s = newSubject(t, attention("f16", sequence, head), nil)
	s.expect(t, "rounded intermediates", true, attend(s, sequence, ir.F16))
	s.expect(t, "fused intermediates", true, attend(s, sequence, ir.F32))
	s.expect(t, "a dropped key", false, attend(s, sequence-1, ir.F16))
	s.expect(t, "bf16 intermediates in an f16 function", false, attend(s, sequence, ir.BF16))
}

func TestHandWrittenLinalg(t *testing.T) {
	const text = `func.func @main(%a: tensor<4x300xT>, %b: tensor<300x5xT>) -> tensor<4x5xT> {
  %zero = arith.constant 0.0 : T
  %empty = tensor.empty() : tensor<4x5xT>
  %init = linalg.fill ins(%zero : T) outs(%empty : tensor<4x5xT>) -> tensor<4x5xT>
  %c = linalg.matmul ins(%a, %b : tensor<4x300xT>, tensor<300x5xT>) outs(%init : tensor<4x5xT>) -> tensor<4x5xT>
  %d = arith.addf %c, %c : tensor<4x5xT>
  return %d : tensor<4x5xT>
}`
	for _, elem := range []ir.FloatType{ir.F32, ir.F16, ir.F64} {
		s := newSubject(t, strings.ReplaceAll(text, "T", elem.String()), nil)
		product := func(sum func([]float64) float64) (out []float64) {
			for i := range 20 {
				terms := make([]float64, 300)
				for k := range terms {
					terms[k] = s.args[0][i/5*300+k] * s.args[1][k*5+i%5]
				}
				slices.Reverse(terms)
				out = append(out, 2*sum(terms))
			}
			return out
		}
		s.expect(t, "as written, in "+elem.String(), true, product(sumIn(elem)))
		s.expect(t, "wider than "+elem.String(), true, product(sumIn(ir.F64)))
		s.expect(t, "a dropped split in "+elem.String(), false, product(splitIn(4, 3)))
	}
}

func TestLoopsAndBranchesOnTensors(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %r = scf.for %i = %c1 to %c4 step %c1 iter_args(%a = %x) -> (tensor<2xf32>) {
    %first = arith.cmpi eq, %i, %c1 : index
    %b = scf.if %first -> (tensor<2xf32>) {
      scf.yield %a : tensor<2xf32>
    } else {
      %quotient = arith.divf %a, %x : tensor<2xf32>
      scf.yield %quotient : tensor<2xf32>
    }
    scf.yield %b : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}`, given([]float64{2, 4}))
	s.expect(t, "an approximate division", true, []float64{0.5 + 0x1p-23, 0.25})
	s.expect(t, "a step too few", false, []float64{1, 1})
	s.expect(t, "beyond rounding", false, []float64{0.5001, 0.25})
}

// This is how a result with long strides looks once it is linalg.
func TestGapsNeedNotBeWritten(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: tensor<2x2xf32>) -> tensor<6xf32> {
  %empty = tensor.empty() : tensor<2x3xf32>
  %rows = tensor.insert_slice %x into %empty[0, 0] [2, 2] [1, 1] : tensor<2x2xf32> into tensor<2x3xf32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  return %flat : tensor<6xf32>
}`, given([]float64{1, 2, 3, 4}))
	s.expect(t, "gaps left or filled", true, []float64{1, 2, unwritten, 3, 4, 9})
	s.expect(t, "an element left", false, []float64{1, 2, unwritten, unwritten, 4, unwritten})
	s.expect(t, "an element wrong", false, []float64{1, 2, unwritten, 3, 5, unwritten})
}

func TestNonFiniteResultsMustMatch(t *testing.T) {
	c := conv{"convolution", "f32", "f32", 1, 1, 8}
	s := newSubject(t, c.text(), given([]float64{math.NaN(), 1, 1, 1, 1, 1, 1, math.Inf(1)}, []float64{1, 1, -1}))
	right := c.compute(s, sumIn(ir.F32))
	s.expect(t, "right", true, right)
	s.expect(t, "a lost NaN", false, changed(right, 0, 1))
	s.expect(t, "the other infinity", false, changed(right, 7, math.Inf(-1)))
}

func TestThresholdsFollowRocMLIR(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> { return %x : tensor<4xf32> }`, given([]float64{100, 0.001, 0, -4}))
	near := []float64{100, 0.002, 0.0005, -4} // RMS 5.6e-6, absolute 0.001, relative 1
	for _, c := range []struct {
		got        []float64
		thresholds Thresholds
		want       string
	}{
		{near, Thresholds{}, "[0 0 0]"},
		{near, Thresholds{RMS: new(0.0)}, "[1 1 0]"},
		{near, Thresholds{RMS: new(5e-6), Rel: new(1.5)}, "[0 1 1]"},
		{near, Thresholds{RMS: new(6e-6), Rel: new(1.5)}, "[1 1 1]"},
		{near, Thresholds{Abs: new(0.002)}, "[1 1 1]"}, // the gate
		{near, Thresholds{Abs: new(0.0007)}, "[1 0 0]"},
		{near, Thresholds{Abs: new(0.0007), Rel: new(1.5)}, "[1 0 1]"},
		{changed(s.args[0], 1, math.NaN()), Thresholds{RMS: new(1.0)}, "[0 1 1]"},
		{changed(s.args[0], 1, unwritten), Thresholds{RMS: new(1.0)}, "[0 0 0]"},
	} {
		s.checker.Thresholds = c.thresholds
		if r := s.judge(t, c.got); r.String() != c.want || r.OK() != (len(r.Bad) == 0) {
			t.Errorf("%v: got %v, want %s\n%s", c.got, r, c.want, r.Details(4))
		}
	}
}

// rocMLIR's tuning script gives these limits for every type.
func TestARelativeLimitSparesTheRoundingOfHalves(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: tensor<2xf16>) -> tensor<2xf16> {
  %y = arith.mulf %x, %x : tensor<2xf16>
  %z = arith.mulf %y, %y : tensor<2xf16>
  return %z : tensor<2xf16>
}`, given([]float64{1.390625, 2}))
	s.checker.Thresholds = Thresholds{RMS: new(0.15), Rel: new(1e-4)}
	const square = 1.390625 * 1.390625
	once, twice := ir.F16.Round(square*square), ir.F16.Round(ir.F16.Round(square)*ir.F16.Round(square))
	if once == twice {
		t.Fatal("the two ways to round must differ")
	}
	for _, c := range []struct {
		got  []float64
		want string
	}{{[]float64{once, 16}, "[1 1 1]"}, {[]float64{twice, 16}, "[1 1 1]"}, {[]float64{once, 16.125}, "[1 1 0]"}} {
		if r := s.judge(t, c.got); r.String() != c.want {
			t.Errorf("%v: got %v, want %s\n%s", c.got, r, c.want, r.Details(2))
		}
	}
}

func TestDetailsShowTheWorstFirst(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> { return %x : tensor<2x2xf32> }`, given([]float64{1, 2, 0, 4}))
	const want = `all 4 elements compared with the float64 reference: 3 bad
RMS 0.104; absolute difference: worst 1, mean 0.344; relative: worst 0.25, mean 0.0781
  [1, 1]: got 5, want 4, abs 1, rel 0.25
  [1, 0]: got 0.25, want 0, abs 0.25, rel 0
relative differences:
  0                  1 ##########
  <= 1e-1            1 ##########
  <= 1               1 ##########
  want 0             1 ##########
`
	if got := s.judge(t, []float64{1, 2.125, 0.25, 5}).Details(2); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRandomScalesArePositive(t *testing.T) {
	s := newSubject(t, `func.func @main(%x: !migraphx.shaped<2x64xsi32, 64x1>, %s: !migraphx.shaped<64xf32, 1>) -> !migraphx.shaped<2x64xf32, 64x1> {
  %b = migraphx.multibroadcast %s {out_lens = [2, 64]} : <64xf32, 1> -> <2x64xf32, 0x1>
  %y = migraphx.dequantizelinear %x, %b : <2x64xsi32, 64x1>, <2x64xf32, 0x1> -> <2x64xf32, 64x1>
  return %y : !migraphx.shaped<2x64xf32, 64x1>
}`, nil)
	if x := s.args[0]; slices.Min(x) < -128 || slices.Min(x) >= 0 || slices.Max(x) > 127 || slices.Min(s.args[1]) <= 0 {
		t.Errorf("got %v", s.args)
	}
}

// BenchmarkLongAttention draws the sample of a function whose intermediate has 2 x 10^8 elements.
func BenchmarkLongAttention(b *testing.B) {
	for _, head := range []int{40, 512} {
		b.Run(fmt.Sprint(head), func(b *testing.B) {
			for b.Loop() {
				s := newSubject(b, attention("f32", 14400, head), nil)
				b.ReportMetric(float64(s.judge(b, make([]float64, 14400*head)).Compared), "compared")
			}
		})
	}
}
