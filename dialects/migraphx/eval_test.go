package migraphx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

var (
	si8, ui8 = ir.IntType{Bits: 8, Sign: ir.Signed}, ir.IntType{Bits: 8, Sign: ir.Unsigned}
	nan, inf = math.NaN(), math.Inf(1)
)

// graph is a function under construction, with the values of its arguments.
type graph struct {
	*ir.Builder
	f    fn.Func
	args []eval.Value
}

func newGraph() *graph {
	f := fn.NewFunc(ir.AtEnd(ir.NewModule(ir.Location{}).Body(), ir.Location{}), "f", ir.Function(nil, nil))
	return &graph{Builder: ir.AtEnd(f.Body(), f.Loc), f: f}
}

func (g *graph) lazy(elem ir.Type, shape []int, at func(i int) float64) *ir.Value {
	t := migraphx.Standard(elem, shape...)
	g.args = append(g.args, eval.Value{Tensor: eval.Lazy(t, func(i int) ir.Scalar {
		if ir.IsFloat(elem) {
			return ir.FloatScalar(at(i))
		}
		return ir.IntScalar(int64(at(i)))
	})})
	return g.Block().AddArg(t)
}

func (g *graph) array(elem ir.Type, shape []int, values ...float64) *ir.Value {
	return g.lazy(elem, shape, func(i int) float64 { return values[i] })
}

func (g *graph) list(elem ir.Type, values ...float64) *ir.Value {
	return g.array(elem, []int{len(values)}, values...)
}

func (g *graph) apply(def *ir.OpDef, first *ir.Value, rest ...*ir.Value) *ir.Value {
	return migraphx.NewElementwise(g.Builder, def, first, rest...)
}

func (g *graph) verify(results ...*ir.Value) error {
	fn.NewReturn(g.Builder, results...)
	g.f.SetType(ir.Function(ir.TypesOf(g.Block().Args()), ir.TypesOf(results)))
	return ir.Verify(g.f.Op)
}

func (g *graph) run(t testing.TB, results ...*ir.Value) []eval.Value {
	t.Helper()
	if err := g.verify(results...); err != nil {
		t.Fatal(err)
	}
	values, err := eval.Call(t.Context(), g.f.Op, g.args...)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func TestFormulas(t *testing.T) {
	g := newGraph()
	b, f32 := g.Builder, ir.F32
	matrix, line := g.array(f32, []int{2, 3}, 1, 2, 3, 4, 5, 6), []int{1, 1, 3}
	cases := []struct {
		result *ir.Value
		want   string
	}{
		{g.apply(migraphx.AddOp, g.list(si8, 127, -128), g.list(si8, 1)), "-128 -127"},
		{g.apply(migraphx.SubOp, g.list(ui8, 0, 5), g.list(ui8, 1)), "255 4"},
		{g.apply(migraphx.MulOp, g.array(f32, []int{2, 1}, 1, 2), g.array(f32, []int{1, 2}, 3, 4)), "3 4 6 8"},
		{g.apply(migraphx.DivOp, g.list(si8, -7, -128, 5), g.list(si8, 2, -1, 0)), "-3 -128 0"},
		{g.apply(migraphx.DivOp, g.list(ui8, 250), g.list(ui8, 200)), "1"},
		{g.apply(migraphx.PowOp, g.list(si8, 3, 2, -1, 2, 0), g.list(si8, 4, 7, -3, -1, -1)), "81 -128 -1 0 0"},
		{g.apply(migraphx.MaxOp, g.list(f32, nan, 1, math.Copysign(0, -1)), g.list(f32, 1, nan, 0)), "NaN NaN 0"},
		{g.apply(migraphx.GreaterOp, g.list(ui8, 200, 1), g.list(ui8, 100)), "1 0"},
		{g.apply(migraphx.EqualOp, g.list(f32, nan, 0), g.list(f32, nan, math.Copysign(0, -1))), "0 1"},
		{g.apply(migraphx.AbsOp, g.list(si8, -5, -128)), "5 -128"},
		{g.apply(migraphx.ReluOp, g.list(f32, -1, 2, nan)), "0 2 NaN"},
		{g.apply(migraphx.SqrtOp, g.list(si8, 17, -1)), "4 0"},
		{g.apply(migraphx.RsqrtOp, g.list(f32, 4, 0)), "0.5 +Inf"},
		{g.apply(migraphx.SigmoidOp, g.list(f32, 0, -inf, inf)), "0.5 0 1"},
		{g.apply(migraphx.ClipOp, g.list(ui8, 250, 5), g.list(ui8, 10, 10), g.list(ui8, 200, 200)), "200 10"},
		{g.apply(migraphx.WhereOp, g.list(si8, 2, 0), g.list(f32, 1, 2), g.list(f32, 3, 4)), "1 4"},
		{migraphx.NewConvert(b, g.list(f32, -1.9, 300, -inf, nan), si8), "-1 127 -128 0"},
		{migraphx.NewConvert(b, g.list(f32, 2049, 1e6), ir.F16), "2048 +Inf"},
		{migraphx.NewConvert(b, g.list(f32, 1e6), ir.F8E4M3FN), "448"},
		{migraphx.NewConvert(b, g.list(ui8, 200), si8), "-56"},
		{migraphx.NewQuantize(b, ui8, g.list(f32, 1, 3, 1e30, -1e30), g.list(f32, 2), g.list(ui8, 129)), "129 131 255 0"},
		{migraphx.NewQuantize(b, ir.F8E5M2, g.list(f32, 1, inf), g.list(f32, 2)), "0.5 57344"},
		{migraphx.NewDequantize(b, g.list(ui8, 0, 255), g.list(f32, 0.5), g.list(ui8, 128)), "-64 63.5"},
		{migraphx.NewUnpack(b, g.array(ui8, []int{1, 2}, 0xF1, 0x28), 0), "1 8 15 2"},
		{migraphx.NewUnpack(b, g.list(si8, -15, 0x28), 0), "1 -1 -8 2"},
		{migraphx.NewLiteral(b, ir.Dense(ir.Tensor(ui8, 2), 200, 3)), "200 3"},
		{migraphx.NewTranspose(b, matrix, 1, 0), "1 4 2 5 3 6"},
		{migraphx.NewSlice(b, migraphx.NewReshape(b, matrix, 3, -1), []int{0, 1}, []int{1, 1}, []int{3, 2}), "4 6"},
		{migraphx.NewBroadcast(b, g.list(f32, 1, 2), 0, 2, 2), "1 1 2 2"},
		{migraphx.NewMultibroadcast(b, g.list(f32, 1, 2), 2, 2), "1 2 1 2"},
		{migraphx.NewReduce(b, migraphx.ReduceSumOp, matrix, 0), "5 7 9"},
		{migraphx.NewReduce(b, migraphx.ReduceMaxOp, matrix, -1), "3 6"},
		{migraphx.NewReduce(b, migraphx.ReduceMeanOp, matrix, 1, 0), "3.5"},
		{migraphx.NewReduce(b, migraphx.ReduceMeanOp, g.list(si8, 127, 127, 126), 0), "126"},
		{migraphx.NewSoftmax(b, g.array(f32, []int{2, 2}, 1000, -inf, 1000, 0), 0), "0.5 0 0.5 1"},
		{migraphx.NewDot(b, migraphx.NewReshape(b, matrix, 2, 1, 3), g.array(f32, []int{3, 1}, 1, 10, 100)), "321 654"},
		{migraphx.NewQuantDot(b, g.lazy(si8, []int{1, 1<<17 + 1}, func(int) float64 { return -128 }),
			g.lazy(si8, []int{1<<17 + 1, 1}, func(int) float64 { return -128 })), "-2.147467264e+09"},
		{migraphx.NewQuantDot(b, g.array(ir.F4E2M1FN, []int{1, 2}, 1.5, 6), g.array(ir.F4E2M1FN, []int{2, 1}, 2, -1),
			g.array(f32, []int{1, 2}, 2, 4), g.array(ir.F8E8M0FNU, []int{2, 1}, 8, 0.5)), "36"},
		{migraphx.NewConvolution(b, g.lazy(f32, []int{1, 4, 7}, func(i int) float64 { return float64(i%5 - 2) }),
			g.lazy(f32, []int{6, 2, 2}, func(i int) float64 { return float64(i%7 - 3) }),
			migraphx.Window{Stride: []int{2}, Dilation: []int{3}, PadLow: []int{1}, PadHigh: []int{2}, Group: 2}),
			"0 -2 1 6 -6 9 -10 -2 2 -1 0 4 -5 3 -12 7 2 -2 2 -3 2 -7 2 8"},
		{migraphx.NewBackwardsData(b, g.array(f32, line, 1, 2, 3), g.array(f32, line, 1, 10, 100), migraphx.Window{Stride: []int{2}}, 8),
			"1 10 102 20 203 30 300 0"},
	}
	var results []*ir.Value
	for _, c := range cases {
		results = append(results, c.result)
	}
	for i, value := range g.run(t, results...) {
		var got []string
		for _, s := range value.Tensor.Values() {
			got = append(got, fmt.Sprint(s.Number(value.Tensor.Elem)))
		}
		if got := strings.Join(got, " "); got != cases[i].want {
			t.Errorf("case %d, %s: got %s, want %s", i, results[i].Op().Name(), got, cases[i].want)
		}
	}
}

// The three directions are one trilinear form: <conv(x, w), dy> = <x, data(dy, w)> = <w, weight(x, dy)>.
func TestDirectionsAreAdjoint(t *testing.T) {
	for seed := range uint64(300) {
		s := migraphxtest.DrawShape(seed, migraphxtest.Options{MaxRank: 4, MaxBatch: 1 + int(seed%10), MaxChannels: 1 + int(seed%11)})
		g, random := newGraph(), rand.New(rand.NewPCG(seed, 0))
		draw := func(shape []int) *ir.Value {
			values := make([]float64, migraphx.Standard(ir.F32, shape...).Len())
			for i := range values {
				values[i] = float64(random.IntN(201) - 100) // whole numbers keep every sum exact
			}
			return g.array(ir.F32, shape, values...)
		}
		x, w, dy := draw(s.Image), draw(s.Filter), draw(s.Result)
		results := g.run(t, migraphx.NewBackwardsData(g.Builder, dy, w, s.Window, s.Image[2:]...),
			migraphx.NewBackwardsWeight(g.Builder, x, dy, s.Window, s.Filter[2:]...), migraphx.NewConvolution(g.Builder, x, w, s.Window))
		var products [3]float64
		for i, result := range results {
			if !slices.Equal(result.Tensor.Shape, g.args[i].Tensor.Shape) {
				t.Fatalf("seed %d, %+v: result #%d has shape %v", seed, s, i, result.Tensor.Shape)
			}
			for j, value := range result.Tensor.Values() {
				products[i] += value.Float() * g.args[i].Tensor.At(j).Float()
			}
		}
		if products[0] != products[2] || products[1] != products[2] {
			t.Fatalf("seed %d, %+v: data, weight and forward give %v", seed, s, products)
		}
	}
}

func (g *graph) counted(reads *atomic.Int64, shape ...int) *ir.Value {
	return g.lazy(ir.F32, shape, func(int) float64 { reads.Add(1); return 1 })
}

func TestAnElementCostsOnlyItsWindow(t *testing.T) {
	var reads atomic.Int64
	g := newGraph()
	y := migraphx.NewConvolution(g.Builder, g.counted(&reads, 4096, 64, 4096, 4096), g.counted(&reads, 512, 64, 3, 3), migraphx.Window{})
	result := g.run(t, y)[0].Tensor
	if got := result.At(result.Len() - 1).Float(); got != 64*9 || reads.Load() != 2*64*9 {
		t.Errorf("got %v from %d reads", got, reads.Load())
	}
}

func TestARowOfAttentionIsComputedOnce(t *testing.T) {
	const length, head = 1000, 4 // too short a head for its runs to be kept
	var reads, ignored atomic.Int64
	g := newGraph()
	scores := migraphx.NewDot(g.Builder, g.counted(&reads, length, head), g.counted(&ignored, head, length))
	result := g.run(t, migraphx.NewDot(g.Builder, migraphx.NewSoftmax(g.Builder, scores, 1), g.counted(&ignored, length, head)))[0].Tensor
	for column := range head {
		result.At(7*head + column)
	}
	if reads.Load() != length*head {
		t.Errorf("one row read the queries %d times, want %d", reads.Load(), length*head)
	}
	var workers sync.WaitGroup
	for i := range 2 * head {
		workers.Go(func() {
			if got := result.At(i).Float(); math.Abs(got-1) > 1e-12 {
				t.Errorf("element %d is %v, want 1", i, got)
			}
		})
	}
	workers.Wait()
}

func TestForksDoNotDoubleTheWork(t *testing.T) {
	var reads atomic.Int64
	g := newGraph()
	x := g.counted(&reads, 2)
	for range 20 {
		x = g.apply(migraphx.AddOp, x, x)
	}
	if got := g.run(t, x)[0].Tensor.At(1).Float(); got != 1<<20 || reads.Load() != 2 {
		t.Errorf("got %v from %d reads", got, reads.Load())
	}
}

func TestConstructorsLeaveFaultsToTheVerifier(t *testing.T) {
	array := func(g *graph, shape ...int) *ir.Value { return g.lazy(ir.F32, shape, nil) }
	for want, build := range map[string]func(*graph) *ir.Value{
		"8 input channels do not divide into 3 groups": func(g *graph) *ir.Value {
			return migraphx.NewConvolution(g.Builder, array(g, 1, 8, 4), array(g, 3, 2, 1), migraphx.Window{Group: 3})
		},
		"stride must be at least 1": func(g *graph) *ir.Value {
			return migraphx.NewBackwardsData(g.Builder, array(g, 1, 1, 4), array(g, 1, 1, 1), migraphx.Window{Stride: []int{0}}, 4)
		},
		"result has shape [1, 1, 9], but the operands and attributes give [1, 1, 8]": func(g *graph) *ir.Value {
			return migraphx.NewBackwardsData(g.Builder, array(g, 1, 1, 4), array(g, 1, 1, 1), migraphx.Window{Stride: []int{2}}, 9)
		},
		"has rank 1": func(g *graph) *ir.Value {
			return migraphx.NewBackwardsWeight(g.Builder, array(g, 4), array(g), migraphx.Window{})
		},
		"does not fit into rank 1": func(g *graph) *ir.Value { return migraphx.NewBroadcast(g.Builder, array(g, 2, 2), 0, 2) },
		"needs 2 operand(s)":       func(g *graph) *ir.Value { return g.apply(migraphx.AddOp, array(g, 2)) },
		"must be a !migraphx.shaped": func(g *graph) *ir.Value {
			return migraphx.NewSoftmax(g.Builder, g.Block().AddArg(ir.F32), 0)
		},
	} {
		g := newGraph()
		if err := g.verify(build(g)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkConvolutionElement(b *testing.B) {
	g := newGraph()
	ramp := func(i int) float64 { return float64(i & 7) }
	y := migraphx.NewConvolution(g.Builder, g.lazy(ir.F32, []int{64, 256, 56, 56}, ramp), g.lazy(ir.F32, []int{256, 256, 3, 3}, ramp), migraphx.Window{})
	result, random := g.run(b, y)[0].Tensor, rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		result.At(random.IntN(result.Len()))
	}
}
