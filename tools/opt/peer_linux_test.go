package opt_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// layer is 20 ops. Its arguments are its number, a size and a stride, so types and maps differ between layers.
const layer = `
  %%zero%[1]d = arith.constant 0.0 : f32
  %%scale%[1]d = arith.constant %[1]d.5 : f32
  %%end%[1]d = arith.constant %[2]d : index
  %%empty%[1]d = tensor.empty() : tensor<%[2]dx8xf32>
  %%x%[1]d = linalg.fill ins(%%scale%[1]d : f32) outs(%%empty%[1]d : tensor<%[2]dx8xf32>) -> tensor<%[2]dx8xf32>
  %%y%[1]d = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i * %[3]d + j)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]} ins(%%t : tensor<8192xf32>) outs(%%x%[1]d : tensor<%[2]dx8xf32>) {
  ^bb0(%%in: f32, %%out: f32):
    %%sum = arith.addf %%in, %%out : f32
    %%relu = arith.maximumf %%sum, %%zero%[1]d : f32
    linalg.yield %%relu : f32
  } -> tensor<%[2]dx8xf32>
  %%buffer%[1]d = memref.alloc() {alignment = 64} : memref<%[2]dxf16>
  %%total%[1]d = scf.for %%i = %%start to %%end%[1]d step %%step iter_args(%%acc = %%zero%[1]d) -> (f32) {
    %%half = memref.load %%buffer%[1]d[%%i] : memref<%[2]dxf16>
    %%wide = arith.extf %%half : f16 to f32
    %%product = arith.mulf %%wide, %%scale%[1]d : f32
    %%next = arith.addf %%acc, %%product : f32
    %%narrow = arith.truncf %%next : f32 to f16
    memref.store %%narrow, %%buffer%[1]d[%%i] : memref<%[2]dxf16>
    scf.yield %%next : f32
  }
  memref.dealloc %%buffer%[1]d : memref<%[2]dxf16>
`

func writeLayers(b *testing.B, functions, layersEach int) string {
	file, err := os.Create(filepath.Join(b.TempDir(), "input.mlir"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w := bufio.NewWriter(file)
	for f := range functions {
		fmt.Fprintf(w, "func.func @f%d(%%t: tensor<8192xf32>, %%start: index, %%step: index) {", f)
		for n := f * layersEach; n < (f+1)*layersEach; n++ {
			fmt.Fprintf(w, layer, n, 2+n%499, 2+n%13)
		}
		fmt.Fprint(w, "  return\n}\n")
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// samples are what each run of one program took.
type samples struct{ cpuMillis, wallMillis, megabytes []float64 }

// run returns a digest of what the program printed.
func (s *samples) run(b *testing.B, program, input string) []byte {
	cmd, digest := exec.Command(program, input), sha256.New()
	cmd.Stdout, cmd.Stderr = digest, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v", program, err)
	}
	state := cmd.ProcessState
	s.wallMillis = append(s.wallMillis, time.Since(start).Seconds()*1e3)
	s.cpuMillis = append(s.cpuMillis, (state.UserTime()+state.SystemTime()).Seconds()*1e3)
	s.megabytes = append(s.megabytes, float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024)
	return digest.Sum(nil)
}

func (s *samples) report(b *testing.B, name string) {
	for unit, values := range map[string][]float64{"cpu-ms": s.cpuMillis, "wall-ms": s.wallMillis, "MiB": s.megabytes} {
		b.ReportMetric(slices.Sorted(slices.Values(values))[len(values)/2], name+"-"+unit)
	}
}

// BenchmarkBesideMLIROpt reports the medians of whole processes that parse, verify and print one file, in turns.
func BenchmarkBesideMLIROpt(b *testing.B) {
	program := filepath.Join(b.TempDir(), "convir-opt")
	build := exec.Command("go", "build", "-o", program, "../convir-opt")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as make builds it
	if messages, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, messages)
	}
	for _, size := range []struct{ functions, layersEach int }{{1, 1}, {1000, 5}, {1, 5000}} {
		b.Run(fmt.Sprintf("functions=%d/ops=%d", size.functions, 20*size.functions*size.layersEach), func(b *testing.B) {
			input := writeLayers(b, size.functions, size.layersEach)
			var ours, theirs samples
			for b.Loop() {
				if !bytes.Equal(ours.run(b, program, input), theirs.run(b, "mlir-opt-22", input)) {
					b.Fatal("the two programs print different text")
				}
			}
			b.ReportMetric(0, "ns/op")
			ours.report(b, "convir")
			theirs.report(b, "mlir")
		})
	}
}
