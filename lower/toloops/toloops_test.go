package toloops_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apply(t *testing.T, m ir.Module, pass passes.Pass) {
	t.Helper()
	must(t, pass.Run(t.Context(), m.Op))
	if err := ir.Verify(m.Op); err != nil {
		t.Fatalf("after %s: %v\n%s", pass.Info().Name, err, asm.String(m.Op))
	}
}

func load(t *testing.T, name string) ir.Module {
	t.Helper()
	src, err := os.ReadFile(filepath.Join("..", "..", "lit", "testdata", "loops", name+".mlir"))
	must(t, err)
	m, err := asm.Parse(name, src, asm.Options{Dialects: dialects.All()})
	must(t, err)
	must(t, ir.Verify(m.Op))
	return m
}

// run calls @main. Element i of its first argument is i % 5 - 2, of its second i % 7 - 3, and so on.
func run(ctx context.Context, m ir.Module) ([][]float64, error) {
	main := new(ir.Symbols).Lookup(m.Op, ir.Symbol("main"))
	var args []eval.Value
	for n, arg := range main.Body().Args() {
		t := arg.Type().(ir.Shaped)
		tensor := eval.Lazy(t, func(i int) ir.Scalar { return ir.FloatScalar(float64(i%(5+2*n) - 2 - n)) })
		value := eval.Value{Tensor: tensor}
		if _, ok := t.(ir.MemRefType); ok {
			value = eval.Value{Buffer: &eval.Buffer{Elem: t.Elem(), Shape: t.Shape(), Strides: eval.RowMajor(t.Shape()), Data: tensor.Values()}}
		}
		args = append(args, value)
	}
	results, err := eval.Call(ctx, main, args...)
	numbers := make([][]float64, len(results))
	for i, result := range results {
		tensor := result.Tensor
		if b := result.Buffer; b != nil {
			tensor = eval.Stored(ir.Tensor(b.Elem, b.Shape...), b.Data)
		}
		for _, s := range tensor.Values() {
			numbers[i] = append(numbers[i], s.Number(tensor.Elem))
		}
	}
	return numbers, err
}

var stages = []passes.Pass{
	passes.Canonicalize{}, toloops.Generalize{}, toloops.Bufferize{}, passes.Canonicalize{}, toloops.Loops{}, passes.Canonicalize{}, passes.CSE{},
}

func TestEveryStageGivesTheKnownResult(t *testing.T) {
	for name, want := range map[string][][]float64{
		"convolution": {{0, -2, 1, 6, -6, 9, -10, -2, 2, -1, 0, 4, -5, 3, -12, 7, 2, -2, 2, -3, 2, -7, 2, 8}},
		"calls":       {{1, 4, 9}, {-1, 0, 9}, {-2, -1, 0}},
		"views": {
			{-3, -3, -3, -3, 0, -3, -3, -2, -3, 0, -3, 2, -3, -3, -3, -3, -3, -3, -3, 0, -3, 2, -1, -1},
			{0, -1},
			{0, -1, 0, -1, 0},
			{-3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3, -3},
			{-2, -1, 0, 1, -1, 0, 1, 2, 0, 1, 2, -2, 1, 2, -2, -1, 2, -2, -1, 0, -2, -1, 0, 1},
		},
		"payloads":     {{1, 2, 2}, {3, 0, 1}, {-7, 0, -16, 0, -18, 0, -8}, {1, 0, -1, 0, -1, -2, -1, -2, 2, -2, 2, 1}, {1}},
		"canonicalize": nil, // whatever it gives at first
	} {
		for first := range stages[:3] {
			m := load(t, name)
			for i := first - 1; i < len(stages); i++ {
				if i >= first {
					apply(t, m, stages[i])
				}
				got, err := run(t.Context(), m)
				must(t, err)
				if want == nil {
					want = got
				}
				if diff := cmp.Diff(want, got); diff != "" {
					t.Fatalf("%s, stages %d to %d (-want +got):\n%s", name, first, i, diff)
				}
			}
		}
	}
}

func TestRandomConvolutionsKeepTheirResults(t *testing.T) {
	for seed := range uint64(60) {
		p, err := migraphxtest.Draw(seed, migraphxtest.Options{MaxImage: 5, MaxBatch: 2})
		must(t, err)
		apply(t, p.Module, tolinalg.Pass{})
		for _, pass := range stages[seed%3 : 5] {
			apply(t, p.Module, pass)
			results, err := p.Interpret(t.Context())
			if err == nil {
				err = p.Check(results)
			}
			if err != nil {
				t.Fatalf("seed %d, after %s: %v\n%s", seed, pass.Info().Name, err, p.Text)
			}
		}
		for op := range p.Module.Walk() {
			if _, left := ir.As[linalg.Structured](op); left {
				t.Fatalf("seed %d: %s is left", seed, op.Name())
			}
		}
	}
}

func TestEndlessLoopsCanBeCancelled(t *testing.T) {
	const src = `func.func @main(%x: memref<100000xf32>, %y: memref<f32>) {
	  linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i)>, affine_map<(i, j, k) -> (j)>, affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> ()>],
	    iterator_types = ["reduction", "reduction", "reduction"]}
	    ins(%x, %x, %x : memref<100000xf32>, memref<100000xf32>, memref<100000xf32>) outs(%y : memref<f32>) {
	  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32):
	    linalg.yield %a : f32
	  }
	  return
	}`
	m, err := asm.Parse("endless", []byte(src), asm.Options{Dialects: dialects.All()})
	must(t, err)
	for _, pass := range []passes.Pass{toloops.Generalize{}, toloops.Loops{}} {
		apply(t, m, pass)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := run(ctx, m)
		if cancel(); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %s: got %v", pass.Info().Name, err)
		}
	}
}
