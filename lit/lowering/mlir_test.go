package lowering

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

func parse(t *testing.T, path string) ir.Module {
	t.Helper()
	module, err := asm.Parse(path, read(t, path), asm.Options{Dialects: dialects.All()})
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// judge says what is wrong with the results of problem i, if anything.
type judge func(i int, results [][]byte) error

// checkStages lowers the problems to linalg and then to loops. MLIR verifies both stages and runs the first; the interpreter runs both.
func checkStages(t *testing.T, problems []*migraphxtest.Problem, check judge) {
	t.Helper()
	stage := func(name string, steps ...passes.Pass) {
		for i, p := range problems {
			for _, step := range steps {
				if err := cmp.Or(step.Run(t.Context(), p.Module.Op), ir.Verify(p.Module.Op)); err != nil {
					t.Fatalf("%s: %v", step.Info().Name, err)
				}
			}
			results, err := p.Interpret(t.Context())
			if err = cmp.Or(err, check(i, results)); err != nil {
				t.Errorf("@%s, interpreted as %s: %v", p.Name, name, err)
			}
		}
		verifyUpstream(t, problems)
	}
	stage("linalg", tolinalg.Pass{})
	for i, results := range runUpstream(t, problems) {
		if err := check(i, results); err != nil {
			t.Errorf("@%s, run by MLIR: %v", problems[i].Name, err)
		}
	}
	stage("loops", toloops.Bufferize{}, toloops.Loops{})
}

func byFormulas(problems []*migraphxtest.Problem) judge {
	return func(i int, results [][]byte) error { return problems[i].Check(results) }
}

// Each function of the lit tests, on random arguments.
func TestSamples(t *testing.T) {
	files, _ := filepath.Glob("../testdata/migraphx/*.mlir")
	var problems []*migraphxtest.Problem
	for _, file := range files {
		if strings.HasSuffix(file, "-invalid.mlir") || strings.HasSuffix(file, "harness.mlir") { // MLIR has no mhal
			continue
		}
		for op := range parse(t, file).Body().Ops() {
			if op.Body() != nil {
				problems = append(problems, sample(t, file, op.TextAttr(ir.SymbolName)))
			}
		}
	}
	if len(problems) == 0 {
		t.Fatal("found no samples")
	}
	checkStages(t, problems, byFormulas(problems))
}

func sample(t *testing.T, file, name string) *migraphxtest.Problem {
	t.Helper()
	p, err := migraphxtest.New(function(parse(t, file), name), migraphxtest.Quarters(1))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func function(module ir.Module, name string) fn.Func {
	return fn.Func{Op: new(ir.Symbols).Lookup(module.Op, ir.Symbol(name))}
}

func TestHarness(t *testing.T) {
	for _, name := range []string{"conv_wrapper", "waits"} {
		p := sample(t, "../testdata/migraphx/harness.mlir", name)
		if err := (tolinalg.Pass{}).Run(t.Context(), p.Module.Op); err != nil {
			t.Fatal(err)
		}
		results, err := p.Interpret(t.Context())
		if err = cmp.Or(err, p.Check(results)); err != nil {
			t.Error(err)
		}
	}
}

func TestRandomConvolutions(t *testing.T) {
	problems := make([]*migraphxtest.Problem, 30)
	for i := range problems {
		var err error
		if problems[i], err = migraphxtest.Draw(uint64(1000+i), migraphxtest.Options{MaxBatch: 2, MaxChannels: 3, MaxImage: 5}); err != nil {
			t.Fatal(err)
		}
	}
	checkStages(t, problems, byFormulas(problems))
}

// LLVM makes the most of undefined behavior, so this is where a division by zero or a conversion out of range would show.
func TestEdgeValues(t *testing.T) {
	problems, err := migraphxtest.Edges(ir.F32, ir.I8, ir.IntType{Bits: 32, Sign: ir.Unsigned}, ir.I64)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		p.Slack = 1 // the C library's functions
	}
	checkStages(t, problems, byFormulas(problems))
}

// The acceptance cases hold results from PyTorch and ONNX.
func TestAcceptanceCases(t *testing.T) {
	shared := os.Getenv("CONVIR_SHARED")
	if shared == "" {
		t.Skip("CONVIR_SHARED does not name a folder of reference material")
	}
	files, _ := filepath.Glob(filepath.Join(shared, "cases", "*", "kernel.mlir"))
	if len(files) == 0 {
		t.Fatalf("found no cases in %s", shared)
	}
	load := func(kernel, name string, of ir.Type) []byte {
		s := of.(migraphx.Shaped)
		a, err := array.ReadNPY(read(t, filepath.Join(filepath.Dir(kernel), name)), runtime.Tensor{Elem: s.Elem(), Shape: s.Shape(), Strides: s.Strides(), Len: s.FlatLen()})
		if err != nil {
			t.Fatal(err)
		}
		return a.Data
	}
	problems := make([]*migraphxtest.Problem, len(files))
	for i, file := range files {
		f := function(parse(t, file), "main")
		var args [][]byte
		for arg, input := range f.Type().Inputs() {
			args = append(args, load(file, fmt.Sprintf("arg%d.npy", arg), input))
		}
		var err error
		if problems[i], err = migraphxtest.New(f, func(arg, i int, elem ir.Type) ir.Scalar { return ir.Load(elem, args[arg], i) }); err != nil {
			t.Fatal(err)
		}
	}
	checkStages(t, problems, func(i int, results [][]byte) error {
		out := problems[i].Outputs[0]
		if err := compare(out, results[0], load(files[i], "result0.npy", out)); err != nil {
			return fmt.Errorf("%s: %w", files[i], err)
		}
		return nil
	})
}

// compare applies the cases' own tolerances, which are fractions of the largest expected magnitude.
func compare(t migraphx.Shaped, flat, expected []byte) error {
	got, want, largest := migraphxtest.Logical(t, flat), migraphxtest.Logical(t, expected), 0.0
	for _, s := range want {
		if x := math.Abs(s.Number(t.Elem())); x > largest && !math.IsInf(x, 0) {
			largest = x
		}
	}
	limit := largest * map[ir.Type]float64{ir.F32: 2e-5, ir.F16: 3e-3, ir.BF16: 2e-2}[t.Elem()]
	for i := range want {
		g, w := got[i].Number(t.Elem()), want[i].Number(t.Elem())
		if agree := g == w || math.Abs(g-w) <= limit || math.IsNaN(g) && math.IsNaN(w); !agree {
			return fmt.Errorf("element %d is %v, want %v", i, g, w)
		}
	}
	return nil
}
