package problem

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

func mainOf(t *testing.T, p Problem) fn.Func {
	t.Helper()
	module, err := p.Module(ir.Location{})
	if err != nil {
		t.Fatalf("%v: %v", p, err)
	}
	return fn.Func{Op: module.Body().First()}
}

func TestSignatures(t *testing.T) {
	conv := func(line string) Conv {
		problems, err := read(line)
		if err != nil {
			t.Fatal(err)
		}
		return problems[0].Conv
	}
	fused := conv("convint8" + sizes)
	fused.BiasReLU = true
	half, flipped := Matrix{Elem: ir.F16}, Matrix{ir.F16, true}
	for want, p := range map[string]Problem{
		"(<6x2x3x2xf16, 12x1x4x2>, <2x4x9x8xf16, 288x1x32x4>) -> <2x6x7x7xf16, 294x49x7x1>":           conv("convfp16" + sizes + " -g 2 -F 1 -I NHWC -f NHWC"),
		"(<6x2x3x2xf32, 12x6x2x1>, <2x6x7x7xf32, 294x49x7x1>) -> <2x2x2x9x8xf32, 144x288x72x8x1>":     conv("conv" + sizes + " -g 2 -F 2 -I GNC01"),
		"(<2x4x9x8xf32, 72x144x8x1>, <2x4x7x7xf32, 196x49x7x1>) -> <4x1x3x2xf32, 6x6x2x1>":            conv("conv" + sizes + " -k 4 -g 4 -F 4 -I GNC01"),
		"(<6x4x3x2xi8, 24x6x2x1>, <2x4x9x8xi8, 288x72x8x1>, <6xi32, 1>) -> <2x6x7x7xi32, 294x49x7x1>": fused,
		"(<2x3x5xf16, 15x1x3>, <2x5x4xf16, 20x4x1>) -> <2x3x4xf32, 12x4x1>":                           Gemm{G: 2, M: 3, N: 4, K: 5, A: flipped, B: half, C: Matrix{Elem: ir.F32}},
		"(<4x3x6xf16, 18x6x1>, <2x6x5xf16, 30x1x6>, <2x5x7xf16, 35x7x1>, <4x3x5xf16, 15x5x1>) -> <4x3x7xf16, 21x7x1>": Attention{
			G: 1, HeadsQ: 4, HeadsKV: 2, SeqQ: 3, SeqK: 5, HeadQK: 6, HeadV: 7, Q: half, K: flipped, V: half, Out: half, Softmax: ir.F32, Scale: true,
		},
	} {
		if got := strings.ReplaceAll(mainOf(t, p).Type().String(), "!migraphx.shaped", ""); got != want {
			t.Errorf("%v:\n got %s\nwant %s", p, got, want)
		}
	}
}

// The three directions of one problem must agree: <conv(x, w), dy> = <x, data(dy, w)> = <w, weight(x, dy)>.
func TestDirectionsAreAdjoint(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(n int) int { return 1 + random.IntN(n) }
	for range 60 {
		g := upTo(3)
		c := Conv{N: upTo(2), C: g * upTo(2), K: g * upTo(2), Groups: g}
		for range upTo(3) {
			a := Axis{Taps: upTo(3), Stride: upTo(4), Dilation: upTo(2), Low: random.IntN(3), High: random.IntN(3)}
			a.Size = a.window() + random.IntN(5)
			c.Axes = append(c.Axes, a)
		}
		for _, s := range []*Storage{&c.Input, &c.Weights, &c.Output} {
			order := []byte(logical(imageAxes, len(c.Axes)))
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			*s = Storage{ir.F32, Layout(order)}
		}
		fill := func(g grouped) eval.Value {
			values := make([]ir.Scalar, affine.Product(g.shape))
			for i := range values {
				values[i] = ir.FloatScalar(float64(random.IntN(9) - 4))
			}
			return eval.Value{Tensor: eval.Stored(g.stored(), values)}
		}
		pair := func(d Direction, a, b, dual eval.Value) (sum float64) {
			c.Direction = d
			results, err := eval.Call(t.Context(), mainOf(t, c).Op, a, b)
			if err != nil {
				t.Fatal(err)
			}
			for i, v := range results[0].Tensor.Values() {
				sum += v.Float() * dual.Tensor.At(i).Float()
			}
			return sum
		}
		input, filter, output := c.tensors()
		x, w, dy := fill(input), fill(filter), fill(output)
		forward, data, weight := pair(Forward, w, x, dy), pair(BackwardData, w, dy, x), pair(BackwardWeight, x, dy, w)
		if forward != data || forward != weight {
			t.Errorf("%v: the three products are %v, %v and %v", c, forward, data, weight)
		}
	}
}

func TestAttentionSharesKeysAmongHeads(t *testing.T) {
	m := Matrix{Elem: ir.F32}
	main := mainOf(t, Attention{G: 1, HeadsQ: 4, HeadsKV: 2, SeqQ: 1, SeqK: 2, HeadQK: 1, HeadV: 1, Q: m, K: m, V: m, Out: m, Softmax: ir.F32})
	var args []eval.Value
	for i, values := range [][]float64{{0, math.Log(3), 0, math.Log(3)}, {0, 1, 1, 0}, {0, 4, 8, 16}} {
		args = append(args, eval.Value{Tensor: eval.Lazy(main.Type().Inputs()[i].(ir.Shaped), func(i int) ir.Scalar { return ir.FloatScalar(values[i]) })})
	}
	results, err := eval.Call(t.Context(), main.Op, args...)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{2, 3, 12, 10} {
		if got := results[0].Tensor.At(i).Float(); math.Abs(got-want) > 1e-12 {
			t.Errorf("head %d gives %v, want %v", i, got, want)
		}
	}
}
