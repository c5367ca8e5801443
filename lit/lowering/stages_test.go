package lowering

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime/cpu"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

func TestMain(m *testing.M) {
	os.Setenv("CONVIR_CACHE", "off") // random kernels would only crowd it
	m.Run()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// lowered returns p after the steps, and leaves p as it is.
func lowered(t testing.TB, p *migraphxtest.Problem, steps ...passes.Pass) *migraphxtest.Problem {
	t.Helper()
	q := *p
	q.Module = ir.Module{Op: p.Module.Clone(nil)}
	for _, step := range steps {
		if err := cmp.Or(step.Run(t.Context(), q.Module.Op), ir.Verify(q.Module.Op)); err != nil {
			t.Fatalf("%s: %v\nfrom\n%s", step.Info().Name, err, p.Text)
		}
	}
	return &q
}

// runKernels compiles p for a device and runs it. Results and temporaries start as NaNs, so a gap in them shows.
func runKernels(ctx context.Context, name string, p *migraphxtest.Problem) (results [][]byte, err error) {
	device, err := devices.Options{Guard: cpu.GuardAfter}.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, device.Close()) }()
	options := build.For(device.Info())
	options.Function = p.Name
	kernel, err := build.Load(ctx, device, p.Module, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, kernel.Close()) }()
	args := make([]array.Array, len(p.Args))
	for i, data := range p.Args {
		args[i] = array.Array{Tensor: kernel.Function.Args[i], Data: data}
	}
	memory, err := array.Upload(device, kernel.Function, args)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, memory.Free()) }()
	call, err := memory.Call(kernel.Function)
	if err = cmp.Or(err, memory.FillResults(0xFF)); err == nil && kernel.Function.Workspace > 0 {
		err = device.Fill(call.Workspace, 0xFF, kernel.Function.Workspace)
	}
	if err != nil {
		return nil, err
	}
	if err := kernel.Launch(ctx, call); err != nil {
		return nil, err
	}
	arrays, err := memory.Download()
	for _, a := range arrays {
		results = append(results, a.Data)
	}
	return results, err
}

func expect(t testing.TB, p *migraphxtest.Problem, stage string, results [][]byte, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v\nfrom\n%s", stage, err, p.Text)
	}
	if err := p.Check(results); err != nil {
		t.Fatalf("%s: %v", stage, err)
	}
}

func checkKernels(t testing.TB, p *migraphxtest.Problem) {
	t.Helper()
	for _, device := range []string{"sim:gfx942", "cpu"} {
		results, err := runKernels(t.Context(), device, p)
		expect(t, p, device, results, err)
	}
}

// checkEveryStage requires p's answer of linalg, of tidied linalg, of loops, and of kernels on two devices.
func checkEveryStage(t testing.TB, p *migraphxtest.Problem) {
	t.Helper()
	stage := p
	for _, steps := range [][]passes.Pass{
		{tolinalg.Pass{}}, {toloops.Generalize{}, passes.Canonicalize{}, passes.CSE{}}, {toloops.Bufferize{}, toloops.Loops{}},
	} {
		stage = lowered(t, stage, steps...)
		results, err := stage.Interpret(t.Context())
		expect(t, p, "after "+steps[len(steps)-1].Info().Name, results, err)
	}
	checkKernels(t, p)
}

// fuzzSeeds checks the first seeds in a plain test run, and any under -fuzz.
func fuzzSeeds(f *testing.F, count uint64, draw func(seed uint64) (*migraphxtest.Problem, error)) {
	for seed := range count {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		t.Parallel()
		checkEveryStage(t, must(draw(seed))(t))
	})
}

func FuzzConvolutions(f *testing.F) {
	fuzzSeeds(f, 16, func(seed uint64) (*migraphxtest.Problem, error) {
		return migraphxtest.Draw(seed, migraphxtest.Options{MaxBatch: 2, MaxImage: 6})
	})
}

func FuzzGraphs(f *testing.F) { fuzzSeeds(f, 32, migraphxtest.DrawGraph) }
func FuzzLinalg(f *testing.F) { fuzzSeeds(f, 32, migraphxtest.DrawLinalg) }

// A generator whose tolerances swallowed wrong results would make its fuzzer blind.
func TestGraphsAreJudgedStrictly(t *testing.T) {
	t.Parallel()
	const graphs = 200
	caught := 0
	for seed := range uint64(graphs) {
		p := lowered(t, must(migraphxtest.DrawGraph(seed))(t), tolinalg.Pass{})
		results, err := p.Interpret(t.Context())
		expect(t, p, fmt.Sprint("seed ", seed), results, err)
		elem := p.Outputs[0].Elem()
		first := ir.Load(elem, results[0], 0)
		if first++; ir.IsFloat(elem) {
			first = ir.FloatScalar((first-1).Float()*1.25 + 0.25)
		}
		if ir.Store(elem, results[0], 0, first); p.Check(results) != nil {
			caught++
		}
	}
	if caught < graphs*9/10 {
		t.Errorf("one wrong element was caught in only %d of %d graphs", caught, graphs)
	}
}
