package codegen_test

import (
	"io"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/ir"
)

func layers(t testing.TB, path string) []problem.Named {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	all, err := problem.ReadLines(&ir.Source{Name: path, Text: string(text)})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func lower(t testing.TB, layer problem.Named, arch string) ir.Module {
	m, err := layer.Module(layer.Loc)
	if err == nil {
		m, err = build.Kernels(t.Context(), m, build.Options{Arch: arch})
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func processorTime(b *testing.B) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}

// forEachLayer reports the processor time that compile takes, LLVM's included: the mean over the GPU suite, and its slowest layer's.
func forEachLayer(b *testing.B, compile func(b *testing.B, m ir.Module) error) {
	suite := layers(b, "../tools/bench/gpu-forward.txt")
	for _, arch := range []string{"sm_90", "gfx942", "host"} {
		b.Run(arch, func(b *testing.B) {
			var total, slowest time.Duration
			for b.Loop() {
				for _, layer := range suite {
					start := processorTime(b)
					if err := compile(b, lower(b, layer, arch)); err != nil {
						b.Fatal(err)
					}
					took := processorTime(b) - start
					total, slowest = total+took, max(slowest, took)
				}
			}
			b.ReportMetric(1000*total.Seconds()/float64(b.N*len(suite)), "mean-cpu-ms")
			b.ReportMetric(1000*slowest.Seconds(), "most-cpu-ms")
		})
	}
}

// BenchmarkCompile takes each layer from migraphx to code, under its default plan, with nothing cached.
func BenchmarkCompile(b *testing.B) {
	forEachLayer(b, func(b *testing.B, m ir.Module) error {
		_, err := codegen.Compile(b.Context(), m, codegen.Options{Cache: "off"})
		return err
	})
}

// BenchmarkTranslate is the part of that which is convir's own.
func BenchmarkTranslate(b *testing.B) {
	forEachLayer(b, func(_ *testing.B, m ir.Module) error { return codegen.WriteLLVM(io.Discard, m, codegen.Options{}) })
}
