package fuse_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/internal/fuse"
)

// A test's body sees two matrices, zeros and an empty tensor, and ends with a return.
const program = `!m = tensor<4x4xf32>
!v = tensor<4xf32>
#ij = affine_map<(i, j) -> (i, j)>
#i = affine_map<(i, j) -> (i)>
func.func private @twice(%%a: f32) -> f32 {
  %%b = arith.addf %%a, %%a : f32
  return %%b : f32
}
func.func @main(%%x: !m, %%y: !m) -> (%s) {
  %%zeros = arith.constant dense<0.0> : !m
  %%row = arith.constant dense<0.0> : !v
  %%empty = tensor.empty() : !m
  %s
}`

const matmul = "%p = linalg.matmul ins(%x, %y : !m, !m) outs(%zeros : !m) -> !m\n"

func parse(t *testing.T, body string) *ir.Op {
	t.Helper()
	results := body[strings.LastIndex(body, ":")+1:]
	m, err := asm.Parse(t.Name(), fmt.Appendf(nil, program, results, body), asm.Options{Dialects: dialects.All()})
	if err != nil {
		t.Fatal(err)
	}
	return m.Body().Last()
}

func analyze(t *testing.T, body string) *fuse.Function {
	t.Helper()
	f, err := fuse.Analyze(t.Context(), parse(t, body), new(ir.Symbols), nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// outline gives each task's kind, what it reads and what it writes. Temporaries are t0, t1 and so on.
func outline(f *fuse.Function) (lines []string) {
	names, temporaries := map[*fuse.Buffer]string{f.Args[0]: "x", f.Args[1]: "y"}, 0
	for i, b := range f.Results {
		names[b] = fmt.Sprint("r", i)
	}
	name := func(b *fuse.Buffer) string {
		if names[b] == "" {
			names[b], temporaries = fmt.Sprint("t", temporaries), temporaries+1
		}
		return names[b]
	}
	for _, t := range f.Tasks {
		var reads, writes []string
		for _, b := range t.Reads() {
			reads = append(reads, name(b))
		}
		for _, s := range t.Stores {
			writes = append(writes, name(s.Buffer))
		}
		slices.Sort(reads)
		slices.Sort(writes)
		lines = append(lines, fmt.Sprintf("%s %v -> %v", kind(t), reads, writes))
	}
	return lines
}

func kind(t *fuse.Task) string {
	switch _, folds := t.AsFold(); {
	case t.InPlace:
		return "in place"
	case t.Product != nil:
		return "product"
	case folds:
		return "fold"
	case len(t.Step) > 0:
		return "in order"
	}
	return "map"
}

// generic defines %e by a linalg.generic of two loops from %a to %b, whose payload ends in %c.
func generic(input, output, outputMap, payload string) string {
	outputType := output[strings.Index(output, ":")+1:]
	return fmt.Sprintf(`%%e = linalg.generic {indexing_maps = [#ij, %s], iterator_types = ["parallel", "parallel"]} ins(%s : !m) outs(%s) {
	^bb0(%%a: f32, %%b: f32):
	  %s
	  linalg.yield %%c : f32
	} -> %s
	`, outputMap, input, output, payload, outputType)
}

func TestTasks(t *testing.T) {
	const negate, sum = "%c = arith.negf %a : f32", "%c = arith.addf %b, %a : f32"
	for name, c := range map[string]struct {
		body string
		want []string
	}{
		"an argument is copied": {"return %y : !m", []string{"map [y] -> [r0]"}},
		"dead work is dropped":  {matmul + "return %x : !m", []string{"map [x] -> [r0]"}},
		"a transposed epilogue with two results": {matmul + `
			%t = linalg.transpose ins(%p : !m) outs(%empty : !m) permutation = [1, 0]
			%s = arith.addf %x, %y : !m
			%e = linalg.add ins(%t, %s : !m, !m) outs(%empty : !m) -> !m
			return %p, %e : !m, !m`, []string{"product [x y] -> [r0 r1]"}},
		"a product that meets its own transpose is stored": {matmul + `
			%t = linalg.transpose ins(%p : !m) outs(%empty : !m) permutation = [1, 0]
			%e = linalg.add ins(%t, %p : !m, !m) outs(%empty : !m) -> !m
			return %e : !m`, []string{"product [x y] -> [t0 t1]", "map [t0 t1] -> [r0]"}},
		"the later of two products takes their sum": {matmul + `
			%q = linalg.matmul ins(%y, %y : !m, !m) outs(%zeros : !m) -> !m
			%e = linalg.add ins(%p, %q : !m, !m) outs(%empty : !m) -> !m
			return %e : !m`, []string{"product [x y] -> [t0]", "product [t0 y] -> [r0]"}},
		"a scatter joins the epilogue": {matmul + "%wide = tensor.empty() : tensor<32xf32>\n" +
			generic("%p", "%wide : tensor<32xf32>", "affine_map<(i, j) -> (i * 8 + j * 2)>", negate) +
			"return %e : tensor<32xf32>", []string{"product [x y] -> [r0]"}},
		"an overlapping scatter runs in place": {"%short = arith.constant dense<1.0> : tensor<7xf32>\n" +
			generic("%x", "%short : tensor<7xf32>", "affine_map<(i, j) -> (i + j)>", sum) +
			"return %e : tensor<7xf32>", []string{"map [] -> [t0]", "in place [t0 x] -> [t0]", "map [t0] -> [r0]"}},
		"a loop that is only called parallel is reduced": {generic("%x", "%row : !v", "#i", sum) +
			"return %e : !v", []string{"fold [x] -> [r0]"}},
		"a kept dimension changes nothing": {"%column = arith.constant dense<0.0> : tensor<4x1xf32>\n" +
			generic("%x", "%column : tensor<4x1xf32>", "affine_map<(i, j) -> (i, 0)>", sum) +
			"return %e : tensor<4x1xf32>", []string{"fold [x] -> [r0]"}},
		"a sum of squares is no matrix product": {"%squares = arith.mulf %x, %x : !m\n" + generic("%squares", "%row : !v", "#i", sum) +
			"return %e : !v", []string{"fold [x] -> [r0]"}},
		"differences keep their order": {generic("%x", "%row : !v", "#i", "%c = arith.subf %a, %b : f32") +
			"return %e : !v", []string{"in order [x] -> [r0]"}},
		"a call in a payload": {generic("%x", "%empty : !m", "#ij", "%c = func.call @twice(%a) : (f32) -> f32") +
			"return %e : !m", []string{"map [x] -> [r0]"}},
		"a loop is unrolled": {`
			%one = arith.constant 1 : index
			%four = arith.constant 4 : index
			%e = scf.for %i = %one to %four step %one iter_args(%a = %x) -> (!m) {
			  %p = linalg.matmul ins(%a, %y : !m, !m) outs(%zeros : !m) -> !m
			  scf.yield %p : !m
			}
			return %e : !m`, []string{"product [x y] -> [t0]", "product [t0 y] -> [t1]", "product [t1 y] -> [r0]"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, outline(analyze(t, c.body))); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestViewsFoldIntoOneLoad(t *testing.T) {
	f := analyze(t, `
		%flat = tensor.collapse_shape %x [[0, 1]] : !m into tensor<16xf32>
		%again = tensor.expand_shape %flat [[0, 1]] output_shape [4, 4] : tensor<16xf32> into !m
		%t = linalg.transpose ins(%again : !m) outs(%empty : !m) permutation = [1, 0]
		%s = tensor.extract_slice %t[1, 0] [3, 2] [1, 2] : !m to tensor<3x2xf32>
		%zero = arith.constant 0.0 : f32
		%p = tensor.pad %s low[0, 1] high[0, 0] {
		^bb0(%i: index, %j: index):
		  tensor.yield %zero : f32
		} : tensor<3x2xf32> to tensor<3x3xf32>
		return %p : tensor<3x3xf32>`)
	load, bounds, ok := fuse.AsView(f.Tasks[0].Stores[0].Value)
	row, column := affine.Loop(0, 3), affine.Loop(1, 3).Plus(-1)
	want := fuse.Load{Buffer: f.Args[0], Offset: column.Mul(8).Add(row).Plus(1)}
	if !ok || load != want || !slices.Equal(bounds, []fuse.Bound{{Index: column, Size: 2}}) {
		t.Errorf("got %v under %v, want %v", load.Offset, bounds, want.Offset)
	}
}

func TestPaddingFollowsAProducer(t *testing.T) {
	f := analyze(t, `
		%e = math.exp %x : !m
		%border = arith.constant dense<0.0> : tensor<4x6xf32>
		%p = tensor.insert_slice %e into %border[0, 1] [4, 4] [1, 1] : !m into tensor<4x6xf32>
		return %p : tensor<4x6xf32>`)
	guard, _ := f.Tasks[0].Stores[0].Value.(fuse.Guard)
	if _, computed := guard.Inside.(fuse.Apply); !computed || guard.Outside != fuse.Zero(ir.F32) {
		t.Errorf("got %#v", f.Tasks[0].Stores[0].Value)
	}
}

func TestNarrowProductsAreSummedInF32(t *testing.T) {
	task := analyze(t, `
		%h = arith.truncf %x : !m to tensor<4x4xf16>
		%p = linalg.matmul ins(%h, %h : tensor<4x4xf16>, tensor<4x4xf16>) outs(%h : tensor<4x4xf16>) -> tensor<4x4xf16>
		return %p : tensor<4x4xf16>`).Tasks[0]
	stored, _ := task.Stores[0].Value.(fuse.Apply)
	if p := task.Product; p.Sum != ir.F32 || p.A.Type() != ir.F16 || task.Init[0] != fuse.Zero(ir.F32) || stored.Def != arith.TruncFOp {
		t.Errorf("sums %v in %v from %v, and stores %v", p.A.Type(), p.Sum, task.Init, stored)
	}
}

func TestDenseLoopsMerge(t *testing.T) {
	got := analyze(t, "%s = arith.addf %x, %y : !m\nreturn %s : !m").Tasks[0].Loops
	if diff := cmp.Diff([]fuse.Loop{{Size: 1}, {Size: 16}}, got); diff != "" {
		t.Error(diff)
	}
}

// Each step reads the one before in two places, so formulas that were never stored would double in size.
func TestLongChainsAreCut(t *testing.T) {
	body := "%v0 = arith.negf %x : !m\n"
	for i := range 60 {
		body += fmt.Sprintf("%%s%d = tensor.extract_slice %%v%[1]d[0, 0] [3, 4] [1, 1] : !m to tensor<3x4xf32>\n"+
			"%%v%d = tensor.insert_slice %%s%[1]d into %%v%[1]d[1, 0] [3, 4] [1, 1] : tensor<3x4xf32> into !m\n", i, i+1)
	}
	for _, task := range analyze(t, body+"return %v60 : !m").Tasks {
		if parts := len(fuse.Parts(task.Formulas()...)); parts > 200 {
			t.Fatalf("a task has %d parts", parts)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := fuse.Analyze(ctx, parse(t, "return %x : !m"), new(ir.Symbols), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
