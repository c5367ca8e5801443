package amd

import (
	"bytes"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/report"
	"github.com/convir/convir/lower/target"
)

// LLVM notes each kernel's occupancy in its assembly. Registers limit the first plan on most chips, and LDS the second.
func TestOccupancyAgreesWithLLVM(t *testing.T) {
	for _, chip := range target.All() {
		if chip.Vendor != target.AMD {
			continue
		}
		for _, plan := range []string{"gemm:m=128,n=64,k=16,wm=2,wn=2,stages=1,split=1,pack=0", "gemm:m=64,n=64,k=32,wm=2,wn=2,stages=3,split=1,pack=0"} {
			t.Run(chip.Name+"/"+plan, func(t *testing.T) {
				t.Parallel()
				m := parse(t, fmt.Sprintf(raggedConvolution, "f16", "f16", "convolution"))
				got := must(report.New(t.Context(), load(t, open(t, chip.Name), m, plan).Program))(t).Kernels[0].Occupancy
				_, noted, _ := strings.Cut(assembly(t, m, build.Options{Arch: chip.Name, PerfConfig: plan}), "; Occupancy: ")
				if want, _, _ := strings.Cut(noted, "\n"); fmt.Sprint(got.Waves) != want {
					t.Errorf("the report has %v, and LLVM %s waves", got, want)
				}
			})
		}
	}
}

// checkMetadata has LLVM's verifier read the note. It complains in its output, and not by its exit code.
func checkMetadata(t *testing.T, code []byte) {
	readelf := exec.CommandContext(t.Context(), "llvm-readelf-22", "--notes", "-")
	readelf.Stdin = bytes.NewReader(code)
	if notes := string(must(readelf.CombinedOutput())(t)); !strings.Contains(notes, "amdhsa.kernels") || strings.Contains(notes, "Invalid") {
		t.Errorf("llvm-readelf refuses the metadata:\n%s", notes)
	}
}
