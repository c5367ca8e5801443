package amd

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/codegen/report"
	"github.com/convir/convir/ir"
)

const suite, page = "../../tools/bench/gpu-forward.txt", "../../docs/amd.md"

var (
	update     = flag.Bool("update", false, "rewrite the tables in "+page)
	layerArchs = []string{"gfx942", "gfx90a", "gfx1100", "gfx1201"}
)

// TestLayers builds the benchmark's layers under their default plans. A short run gives each layer one target in turn.
func TestLayers(t *testing.T) {
	layers := must(problem.ReadLines(&ir.Source{Name: suite, Text: string(must(os.ReadFile(suite))(t))}))(t)
	all := *update || os.Getenv("CONVIR_SHARED") != ""
	for a, arch := range layerArchs {
		rows := make([]string, len(layers))
		t.Run(arch, func(t *testing.T) {
			for i, layer := range layers {
				dense := strings.HasPrefix(layer.Name, "dense/") && !strings.HasSuffix(layer.Name, "-stem")
				if !all && i%len(layerArchs) != a && (!dense || arch != "gfx942") {
					continue
				}
				t.Run(layer.Name, func(t *testing.T) {
					t.Parallel()
					kernel := checkLayer(t, arch, layer)
					if rows[i] = tableRow(layer.Name, kernel); dense {
						checkDense(t, arch, kernel)
					}
				})
			}
		})
		if *update && !slices.Contains(rows, "") {
			writeTable(t, arch, rows)
		}
	}
}

// checkLayer returns the report of the layer's main kernel, with the counts of its first workgroup.
func checkLayer(t *testing.T, arch string, layer problem.Named) report.Kernel {
	device := open(t, arch)
	kernel := load(t, device, must(layer.Module(layer.Loc))(t), "")
	r := must(report.New(t.Context(), kernel.Program))(t)
	checkMetadata(t, kernel.Program.Code)
	runFirstWorkgroups(t, kernel)
	r.AddCounts(device)
	for _, k := range r.Kernels {
		if k.VGPRSpills+k.SGPRSpills+k.ScratchBytes > 0 {
			t.Errorf("%s spills under %s: %d VGPRs, %d SGPRs, %d bytes of scratch", k.Name, k.Plan, k.VGPRSpills, k.SGPRSpills, k.ScratchBytes)
		}
	}
	return slices.MaxFunc(r.Kernels, func(a, b report.Kernel) int {
		return cmp.Or(cmp.Compare(a.Whole.Matrix, b.Whole.Matrix), cmp.Compare(a.Whole.FMA, b.Whole.FMA))
	})
}

func runFirstWorkgroups(t *testing.T, kernel *build.Kernel) {
	for i := range kernel.Function.Launches {
		kernel.Function.Launches[i].Grid = [3]int{1, 1, 1}
	}
	if err := kernel.Launch(t.Context(), allocate(t, kernel)); err != nil {
		t.Fatal(err)
	}
}

func checkDense(t *testing.T, arch string, k report.Kernel) {
	// A reduction of one or two steps leaves no loop, and then the whole kernel is judged.
	loop := k.Whole
	if k.MainLoop != nil && k.MainLoop.Matrix > 0 {
		loop = *k.MainLoop
		if ratio, _ := loop.VectorPerMatrix(); arch == "gfx942" && ratio > 2 {
			t.Errorf("%s: the main loop has %.2f other vector ALU instructions for each MFMA, want at most 2", k.Plan, ratio)
		}
		if loop.Dividing > 0 {
			t.Errorf("%s: the main loop has %d instructions that divide", k.Plan, loop.Dividing)
		}
	}
	if len(loop.GlobalLoads) != 1 || loop.GlobalLoads[16] == 0 {
		t.Errorf("%s: the global loads are %v, want only 16-byte ones", k.Plan, loop.GlobalLoads)
	}
	if len(k.Whole.GlobalStores) != 1 || k.Whole.GlobalStores[16] == 0 {
		t.Errorf("%s: the global stores are %v, want only 16-byte ones", k.Plan, k.Whole.GlobalStores)
	}
	if k.Counts.LDSReads == 0 || k.Counts.LDSReadConflicts > 0 {
		t.Errorf("%s: bank conflicts add %d cycles to %d of LDS reads", k.Plan, k.Counts.LDSReadConflicts, k.Counts.LDSReads)
	}
}

const tableHead = `| layer | plan | VGPRs | LDS KiB | waves | matrix | VALU | loads | read conflicts |
|---|---|--:|--:|--:|--:|--:|---|--:|
`

func tableRow(name string, k report.Kernel) string {
	mix, mark := k.Whole, "\\*"
	if k.MainLoop != nil && (k.MainLoop.Matrix > 0 || k.Whole.Matrix == 0) {
		mix, mark = *k.MainLoop, ""
	}
	return fmt.Sprintf("| %s%s | `%s` | %d | %.0f | %d | %d | %d | %v | %.0f%% |\n", name, mark, k.Plan, k.VGPRs, float64(k.LDSBytes)/1024,
		k.Occupancy.Waves, mix.Matrix, mix.VectorALU, mix.GlobalLoads, 100*float64(k.Counts.LDSReadConflicts)/float64(max(k.Counts.LDSReads, 1)))
}

// writeTable replaces the table under the target's heading.
func writeTable(t *testing.T, arch string, rows []string) {
	heading := "### " + arch + "\n\n"
	text := regexp.MustCompile(heading+`(\|.*\n)*`).ReplaceAllLiteralString(string(must(os.ReadFile(page))(t)), heading+tableHead+strings.Join(rows, ""))
	if err := os.WriteFile(page, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
