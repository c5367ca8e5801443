package lowering

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

func parseText(t testing.TB, name, text string) ir.Module {
	t.Helper()
	return must(asm.Parse(name, []byte(text), asm.Options{Dialects: dialects.All()}))(t)
}

func parse(t *testing.T, path string) ir.Module {
	t.Helper()
	return parseText(t, path, string(must(os.ReadFile(path))(t)))
}

// judge says what is wrong with the results of problem i, if anything.
type judge func(i int, results [][]byte) error

var archs = []string{"gfx942", "gfx1201", "sm_90", "host"}

// checkWithMLIR has MLIR verify the linalg, loop and gpu stages of the problems, and compile and run the first.
// What MLIR prints for linalg and for loops is read back and interpreted.
func checkWithMLIR(t *testing.T, problems []*migraphxtest.Problem, check judge, archs ...string) {
	t.Helper()
	lowerAll := func(problems []*migraphxtest.Problem, steps ...passes.Pass) (stage []*migraphxtest.Problem) {
		for _, p := range problems {
			stage = append(stage, lowered(t, p, steps...))
		}
		return stage
	}
	interpret := func(name string, i int, p *migraphxtest.Problem) {
		results, err := p.Interpret(t.Context())
		if err = cmp.Or(err, check(i, results)); err != nil {
			t.Errorf("@%s, interpreted as %s: %v", p.Name, name, err)
		}
	}
	tensors := lowerAll(problems, tolinalg.Pass{})
	for i, results := range runUpstream(t, tensors) {
		if err := check(i, results); err != nil {
			t.Errorf("@%s, run by MLIR: %v", problems[i].Name, err)
		}
	}
	for i, p := range throughMLIR(t, tensors) {
		interpret("linalg", i, p)
	}
	for i, p := range throughMLIR(t, lowerAll(tensors, toloops.Bufferize{}, toloops.Loops{})) {
		if steps(tensors[i].Module) <= maxInterpretedSteps {
			interpret("loops", i, p)
		}
	}
	for _, arch := range archs {
		var stage []*migraphxtest.Problem
		for _, p := range tensors {
			stage = append(stage, lowered(t, p, togpu.Pass{Arch: arch, Function: p.Name}))
		}
		for i, p := range throughMLIR(t, stage) {
			ours, theirs := must(codegen.Functions(stage[i].Module))(t), must(codegen.Functions(p.Module))(t)
			if !reflect.DeepEqual(ours, theirs) {
				t.Errorf("@%s for %s launches %+v, but after MLIR %+v", p.Name, arch, ours, theirs)
			}
		}
	}
}

// The interpreter takes about a microsecond for each step of a loop.
const maxInterpretedSteps = 200_000

func steps(m ir.Module) (total int) {
	for op := range m.Walk() {
		if nest, ok := ir.As[linalg.Structured](op); ok {
			total += affine.Product(nest.LoopSizes())
		}
	}
	return total
}

func byFormulas(problems []*migraphxtest.Problem) judge {
	return func(i int, results [][]byte) error { return problems[i].Check(results) }
}

// Each function of the lit tests, on random arguments.
func TestSamples(t *testing.T) {
	t.Parallel()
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
	checkWithMLIR(t, problems, byFormulas(problems), "gfx942", "sm_90")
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
	t.Parallel()
	for _, name := range []string{"conv_wrapper", "waits"} {
		checkEveryStage(t, sample(t, "../testdata/migraphx/harness.mlir", name))
	}
}

func TestRandomProblems(t *testing.T) {
	t.Parallel()
	var problems []*migraphxtest.Problem
	for seed := range uint64(8) {
		problems = append(problems, must(migraphxtest.Draw(1000+seed, migraphxtest.Options{MaxBatch: 2, MaxChannels: 3, MaxImage: 5}))(t))
	}
	checkWithMLIR(t, problems, byFormulas(problems), archs...)
}

// LLVM makes the most of undefined behavior, so this is where a division by zero or a conversion out of range would show.
func TestEdgeValues(t *testing.T) {
	t.Parallel()
	problems, err := migraphxtest.Edges(ir.F32, ir.I8, ir.IntType{Bits: 32, Sign: ir.Unsigned}, ir.I64)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		p.Slack = 1 // the C library's functions
	}
	checkWithMLIR(t, problems, byFormulas(problems))
}

// The acceptance cases hold results from PyTorch and ONNX.
func TestAcceptanceCases(t *testing.T) {
	t.Parallel()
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
		a, err := array.ReadNPY(must(os.ReadFile(filepath.Join(filepath.Dir(kernel), name)))(t), runtime.Tensor{Elem: s.Elem(), Shape: s.Shape(), Strides: s.Strides(), Len: s.FlatLen()})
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
	checkWithMLIR(t, problems, func(i int, results [][]byte) error {
		out := problems[i].Outputs[0]
		if err := compare(out, results[0], load(files[i], "result0.npy", out)); err != nil {
			return fmt.Errorf("%s: %w", files[i], err)
		}
		return nil
	}, archs...)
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
