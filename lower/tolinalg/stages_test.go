package tolinalg_test

import (
	"testing"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/passes"
)

func parse(text string) (ir.Module, error) {
	return asm.Parse("test.mlir", []byte(text), asm.Options{Dialects: dialects.All(), AllowUnregistered: true})
}

func run(t *testing.T, p *migraphxtest.Problem, pass passes.Pass) {
	t.Helper()
	if err := pass.Run(t.Context(), p.Module.Op); err != nil {
		t.Fatalf("%s: %v\nin\n%s", pass.Info().Name, err, p.Text)
	}
	if err := ir.Verify(p.Module.Op); err != nil {
		t.Fatalf("after %s: %v\nfrom\n%s", pass.Info().Name, err, p.Text)
	}
}

func interpret(t *testing.T, p *migraphxtest.Problem, stage string) {
	t.Helper()
	results, err := p.Interpret(t.Context())
	if err == nil {
		err = p.Check(results)
	}
	if err != nil {
		t.Fatalf("as %s: %v", stage, err)
	}
}

// checkStages requires the formulas' results of the linalg stage and of the loops.
func checkStages(t *testing.T, p *migraphxtest.Problem, pass tolinalg.Pass) {
	t.Helper()
	run(t, p, pass)
	interpret(t, p, "linalg")
}

func draw(t *testing.T, seed uint64, o migraphxtest.Options) *migraphxtest.Problem {
	t.Helper()
	p, err := migraphxtest.Draw(seed, o)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	return p
}

func TestRandomConvolutionsAgreeAtEveryStage(t *testing.T) {
	for seed := range uint64(300) {
		o := migraphxtest.Options{MaxRank: 4, MaxBatch: 2, MaxChannels: 3, MaxImage: 5, MaxTaps: 2}
		if seed%2 == 0 {
			o = migraphxtest.Options{MaxRank: 2, MaxBatch: 2, MaxChannels: 3, MaxTaps: 4}
		}
		checkStages(t, draw(t, seed, o), tolinalg.Pass{RockHints: seed%5 == 0})
	}
}

// Every small window of one dimension, so that no phase's arithmetic is left to chance.
func TestBackwardDataPhases(t *testing.T) {
	for i := range 6 * 4 * 5 * 4 {
		stride, dilation, taps, low := 1+i%6, 1+i/6%4, 1+i/24%5, i/120
		size := dilation*(taps-1) + 1 + i%7
		module := ir.NewModule(ir.Location{})
		dy, w := migraphx.Standard(ir.F32, 1, 1, (low+i%7)/stride+1), migraphx.Standard(ir.F32, 1, 1, taps)
		f := fn.NewFunc(ir.AtEnd(module.Body(), module.Loc), "main", ir.Function([]ir.Type{dy, w}, []ir.Type{migraphx.Standard(ir.F32, 1, 1, size)}))
		b, window := ir.AtEnd(f.Body(), f.Loc), migraphx.Window{Stride: []int{stride}, Dilation: []int{dilation}, PadLow: []int{low}}
		fn.NewReturn(b, migraphx.NewBackwardsData(b, f.Body().Arg(0), f.Body().Arg(1), window, size))
		if err := ir.Verify(module.Op); err != nil {
			t.Fatal(err)
		}
		p, err := migraphxtest.New(f, func(arg, i int, _ ir.Type) ir.Scalar { return ir.FloatScalar(float64(arg + (i+2)*(i+3))) })
		if err != nil {
			t.Fatal(err)
		}
		checkStages(t, p, tolinalg.Pass{})
	}
}

func TestElementwiseOpsOnEdgeValues(t *testing.T) {
	elems := []ir.Type{ir.F32, ir.F64, ir.F16, ir.BF16, ir.F8E4M3FN, ir.F8E5M2, ir.F8E4M3FNUZ, ir.F4E2M1FN, ir.I8}
	for _, bits := range []int{4, 8, 16, 32, 64} {
		elems = append(elems, ir.IntType{Bits: bits, Sign: ir.Signed}, ir.IntType{Bits: bits, Sign: ir.Unsigned})
	}
	problems, err := migraphxtest.Edges(elems...)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range problems {
		checkStages(t, p, tolinalg.Pass{})
	}
}

func TestCheckCatchesOneWrongBit(t *testing.T) {
	p := draw(t, 1, migraphxtest.Options{NoEpilogue: true})
	run(t, p, tolinalg.Pass{})
	results, err := p.Interpret(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if results[0][0] ^= 1; p.Check(results) == nil {
		t.Error("a wrong result passed")
	}
}
