package lit_test

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower"
	"github.com/convir/convir/passes"
)

var anyDialect = asm.Options{Dialects: dialects.All(), AllowUnregistered: true}

var edits = flag.Int("edits", 4, "how many edited copies of each sample seed FuzzText")

// FuzzText checks that any text is refused at a place, or else survives printing and every pass.
// Random bytes seldom get past the parser, so a seed also edits the text by whole words.
func FuzzText(f *testing.F) {
	for i, text := range samples(f) {
		for seed := range 1 + *edits {
			f.Add(text, uint64(seed*(1<<20+i)))
		}
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		text = editWords(text, seed)
		defer func() {
			if failure := recover(); failure != nil {
				t.Fatalf("%v\n%s\n%s", failure, debug.Stack(), text)
			}
		}()
		module, err := asm.Parse("fuzz.mlir", []byte(text), anyDialect)
		if err != nil {
			if d, ok := errors.AsType[*ir.Diagnostic](err); !ok || d.Loc.Line < 1 {
				t.Fatalf("the error has no place: %v\n%s", err, text)
			}
			return
		}
		checkRoundTrip(t, module, text)
		for _, pipeline := range pipelines(t, seed) {
			checkPipeline(t, module.Clone(nil), pipeline, text)
		}
	})
}

// samples returns the tests' inputs and outputs, the smaller ones also in generic form, in which more can go wrong.
func samples(tb testing.TB) (texts []string) {
	const longest = 12 << 10
	paths, err := filepath.Glob("testdata/*/*.*")
	if err != nil || len(paths) == 0 {
		tb.Fatalf("found no samples: %v", err)
	}
	comment := regexp.MustCompile(`(?m)^\s*//.*\n`)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		for text := range strings.SplitSeq(string(file), asm.SplitMarker+"\n") {
			if text = comment.ReplaceAllString(text, ""); len(text) > longest {
				continue
			}
			if module, err := asm.Parse(path, []byte(text), anyDialect); err == nil {
				texts = append(texts, text, spell(module.Op, true))
			} else if filepath.Ext(path) == ".mlir" {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

var (
	word      = regexp.MustCompile(`\s+|\d+|[%@#!^]?[\w.]+|.`)
	edgeCases = strings.Fields(`0 1 2 3 -1 65 2147483648 4611686018427387904 9223372036854775807 ? 1.5 true unit "" [] {} [[]] [0,0] @f
		f32 f16 i1 i8 ui8 index tensor<f32> tensor<0xf32> tensor<?xf32> memref<4xf32> vector<2xi8> array<i32> array<i64:-1> dense<0>:tensor<2xi64>
		affine_map<()->()> affine_map<(i)[s]->(s)> (i1)->()`)
)

func editWords(text string, seed uint64) string {
	words := word.FindAllString(text, -1)
	if seed == 0 || len(words) == 0 {
		return text
	}
	r := rand.New(rand.NewPCG(seed, 0))
	for range 1 + r.IntN(2) {
		i := r.IntN(len(words))
		old, next := words[i], edgeCases[r.IntN(len(edgeCases))]
		alike := slices.DeleteFunc(slices.Concat(words, edgeCases), func(w string) bool { return w == "" || class(w) != class(old+" ") })
		if len(alike) > 0 && r.IntN(4) > 0 {
			next = alike[r.IntN(len(alike))]
		}
		switch r.IntN(6) {
		case 0:
			clear(words[i:min(i+r.IntN(8), len(words))])
		case 1, 2:
			words[i] = next
		default: // everywhere, so that types go on agreeing
			for j := range words {
				if words[j] == old {
					words[j] = next
				}
			}
		}
	}
	return strings.Join(words, "")
}

// class is equal for words that may well stand in each other's place.
func class(word string) string {
	switch {
	case strings.ContainsAny(word[:1], "-0123456789"):
		return "number"
	case strings.Contains(word, "."):
		return "name"
	case strings.ContainsAny(word[:1], "bfisu") && strings.ContainsAny(word, "1368") || strings.HasPrefix(word, "index"):
		return "type"
	}
	return word[:1]
}

func spell(op *ir.Op, generic bool) string {
	var text strings.Builder
	_ = asm.Print(&text, op, asm.PrintOptions{Generic: generic}) // a Builder takes any write
	return text.String()
}

// meaning is the generic form, less what the writer is free to choose: whether to state an implied attribute,
// and the width and spelling of the integers in an op's own attributes.
func meaning(module ir.Module) string {
	clone := module.Clone(nil)
	for op := range clone.Walk() {
		if name, value := implied(op); value != nil && op.Attr(name) == nil {
			op.SetAttr(name, value)
		}
		for _, name := range op.Def().Properties {
			if a := op.Attr(name); a != nil && !op.Has(ir.Constant|ir.Unregistered) {
				op.SetAttr(name, widened(a))
			}
		}
	}
	return spell(clone, true)
}

// implied returns the attribute that op's generic form may leave out and its custom form always states.
func implied(op *ir.Op) (string, ir.Attr) {
	if nest, ok := ir.As[linalg.Structured](op); ok {
		var maps []ir.Attr
		for _, m := range nest.Maps() {
			maps = append(maps, ir.MapAttr{Map: m})
		}
		return "indexing_maps", ir.Array(maps...)
	}
	switch op.Name() {
	case "gpu.func":
		return "workgroup_attributions", ir.Int(ir.I64, 0)
	case "migraphx.quant_dot":
		scales := op.NumOperands()/2 - 1
		return "operandSegmentSizes", ir.IntArray(1, 1, scales, scales)
	}
	return "", nil
}

func widened(a ir.Attr) ir.Attr {
	if n, ok := ir.AsInt(a); ok {
		return ir.Int(ir.I64, n)
	}
	if list, ok := ir.AsInts(a); ok {
		return ir.IntArray(list...)
	}
	if array, ok := a.(ir.ArrayAttr); ok {
		items := array.Items()
		for i := range items {
			items[i] = widened(items[i])
		}
		return ir.Array(items...)
	}
	return a
}

func checkRoundTrip(t *testing.T, module ir.Module, input string) {
	want := meaning(module)
	for _, text := range []string{spell(module.Op, true), spell(module.Op, false)} {
		again, err := asm.Parse("printed.mlir", []byte(text), anyDialect)
		if err != nil {
			t.Fatalf("what was printed does not read back: %v\nfrom\n%s", err, input)
		}
		if got := meaning(again); got != want {
			t.Fatalf("printing and reading changed the IR:\n%s\nfrom\n%s", diff.Diff("before", []byte(want), "after", []byte(got)), input)
		}
	}
}

func pipelines(t *testing.T, seed uint64) (all []passes.Pipeline) {
	texts := []string{
		"cse,loop-invariant-code-motion,canonicalize",
		"migraphx-to-linalg,linalg-generalize-named-ops,dce,bufferize,convert-linalg-to-loops",
	}
	if seed%4 == 1 { // making kernels takes ten times as long as all else
		texts = append(texts, "migraphx-to-linalg,linalg-to-gpu{arch=gfx942}")
	}
	for _, text := range texts {
		pipeline, err := passes.ParsePipeline(text, append(passes.Standard(anyDialect.Dialects), lower.Passes()...))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, pipeline)
	}
	return all
}

// checkPipeline lets a pass refuse its input, but not leave invalid IR.
func checkPipeline(t *testing.T, module *ir.Op, pipeline passes.Pipeline, input string) {
	for _, pass := range pipeline {
		if pass.Run(t.Context(), module) != nil {
			return
		}
		if err := ir.Verify(module); err != nil {
			t.Fatalf("%s left invalid IR: %v\nfrom\n%s", pass.Info().Name, err, input)
		}
	}
}
