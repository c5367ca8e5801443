package amd

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

func TestCases(t *testing.T) {
	for _, arch := range []string{"gfx908", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201"} {
		t.Run(arch, func(t *testing.T) { runCases(t, arch, "*") })
	}
}

func TestCasesWithLLVM19(t *testing.T) {
	t.Setenv("CONVIR_LLVM", "19")
	for _, arch := range []string{"gfx90a", "gfx1100"} {
		t.Run(arch, func(t *testing.T) { runCases(t, arch, "conv-*") })
	}
}

// runCases runs the folders that match. Each has kernel.mlir, its arguments, and the expected result0.npy.
func runCases(t *testing.T, arch, pattern string) {
	shared := os.Getenv("CONVIR_SHARED")
	if shared == "" {
		t.Skip("CONVIR_SHARED does not name a folder with the acceptance cases")
	}
	kernels := must(filepath.Glob(filepath.Join(shared, "cases", pattern, "kernel.mlir")))(t)
	if len(kernels) == 0 {
		t.Fatalf("%s has no cases that match %s", shared, pattern)
	}
	for _, path := range kernels {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			read := func(name string, tensor runtime.Tensor) array.Array {
				return must(array.ReadNPY(must(os.ReadFile(filepath.Join(filepath.Dir(path), name)))(t), tensor))(t)
			}
			text := string(must(os.ReadFile(path))(t))
			kernel := load(t, open(t, arch), parse(t, text), "")
			var args []array.Array
			for i, tensor := range kernel.Function.Args {
				args = append(args, read(fmt.Sprintf("arg%d.npy", i), tensor))
			}
			got := must(kernel.Run(t.Context(), args...))(t)[0]
			compare(t, got, read("result0.npy", got.Tensor), tolerance(got.Elem, strings.Contains(text, "f8E")))
		})
	}
}

// tolerance returns the cases' own, as a share of the largest expected magnitude.
func tolerance(result ir.Type, hasFP8 bool) float64 {
	share := map[ir.Type]float64{ir.F32: 2e-5, ir.F16: 3e-3, ir.BF16: 2e-2}[result]
	if hasFP8 && share > 0 {
		return max(share, 1e-3)
	}
	return share
}

func compare(t *testing.T, got, want array.Array, share float64) {
	t.Helper()
	values, expected, largest := array.Values[float64](got), array.Values[float64](want), 0.0
	for _, w := range expected {
		if math.Abs(w) <= math.MaxFloat64 {
			largest = max(largest, math.Abs(w))
		}
	}
	for i, w := range expected {
		if g := values[i]; g == w || math.Abs(g-w) <= share*largest || math.IsNaN(g) && math.IsNaN(w) {
			continue
		}
		t.Fatalf("element %v is %v, want %v", got.Index(i), values[i], w)
	}
}
