package lit_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
)

// FuzzKernels checks that an edited gpu stage is refused at a place, or else compiles: LLVM must never be the one to object.
func FuzzKernels(f *testing.F) {
	for i, text := range kernelSamples(f) {
		for seed := range *edits {
			f.Add(text, uint64(seed<<8+i))
		}
	}
	f.Fuzz(func(t *testing.T, sample string, seed uint64) {
		const attempts = 20 // most edits do not get past the verifier
		random := rand.New(rand.NewPCG(seed, 0))
		for range attempts {
			text := editWords(sample, random.Uint64())
			module, err := asm.Parse("fuzz.mlir", []byte(text), anyDialect)
			if err == nil {
				checkCompiles(t, module, text)
				return
			}
		}
	})
}

func checkCompiles(t *testing.T, module ir.Module, text string) {
	defer func() {
		if failure := recover(); failure != nil {
			t.Fatalf("%v\n%s\n%s", failure, debug.Stack(), text)
		}
	}()
	_, err := codegen.Compile(t.Context(), module, codegen.Options{Cache: "off"})
	if _, located := errors.AsType[*ir.Diagnostic](err); err != nil && !located {
		t.Fatalf("%v\n%s", err, text)
	}
}

// kernelSamples returns the hand-written kernels, and one that has every vector op for each vendor, in both forms.
func kernelSamples(f *testing.F) (texts []string) {
	paths, err := filepath.Glob("testdata/gpu/llvm-*.mlir")
	if err != nil || len(paths) == 0 {
		f.Fatalf("found no samples: %v", err)
	}
	add := func(text string) {
		module, err := asm.Parse("sample.mlir", []byte(text), anyDialect)
		if err != nil {
			f.Fatal(err)
		}
		texts = append(texts, spell(module.Op, false), spell(module.Op, true))
	}
	read := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		return string(text)
	}
	for _, path := range paths {
		add(read(path))
	}
	portable := regexp.MustCompile(`(?s)gpu.func @amd.*`).ReplaceAllString(read("testdata/gpu/syntax.mlir"), "}}")
	for _, arch := range []string{"gfx1100", "sm_90", "x86-64-v3"} {
		add(strings.Replace(portable, "gpu.container_module", `gpu.container_module, convir.arch = "`+arch+`"`, 1))
	}
	return texts
}
