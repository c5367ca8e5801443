package verify

import (
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/ir"
)

// BenchmarkHostSide times what verifying a large problem costs the host: arguments, reference and tolerances.
func BenchmarkHostSide(b *testing.B) {
	single, half := problem.Matrix{Elem: ir.F32}, problem.Matrix{Elem: ir.BF16}
	attention := func(g, sequence, head int) problem.Problem {
		return problem.Attention{
			G: g, HeadsQ: 1, HeadsKV: 1, SeqQ: sequence, SeqK: sequence, HeadQK: head, HeadV: head,
			Q: single, K: problem.Matrix{Elem: ir.F32, Transposed: true}, V: single, Out: single, Softmax: ir.F32,
		}
	}
	for name, p := range map[string]problem.Problem{
		"gemm":           problem.Gemm{G: 1, M: 64, N: 4096, K: 4096, A: half, B: half, C: half},
		"attention":      attention(8, 3600, 80),
		"long attention": attention(8, 14400, 40),
		"wide attention": attention(1, 14400, 512),
	} {
		b.Run(name, func(b *testing.B) {
			m := must(p.Module(ir.Location{}))
			fn := must(build.Signature(m, ""))
			for b.Loop() {
				e := must(newReference(b.Context(), m, fn, must(RandomArgs(m, fn, 1)))).results[0]
				for _, position := range e.sample.positions {
					e.span(position)
				}
				b.ReportMetric(float64(len(e.sample.positions)), "elements")
				b.ReportMetric(float64(e.sample.suspects), "suspects")
			}
		})
	}
}
