package gemm

import (
	"iter"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

func propose(p *schedule.Problem) iter.Seq[schedule.Plan] {
	return func(yield func(schedule.Plan) bool) {
		if p.Target.Vendor == target.Host {
			return
		}
		stages := []int{1, 2}
		if p.Target.Has(target.AsyncCopy) {
			stages = []int{1, 2, 3, 4}
		}
		for _, c := range tilings(p) {
			tiles := p.Batch.Len() * affine.CeilDiv(p.M.Len(), c.M) * affine.CeilDiv(p.N.Len(), c.N)
			for c.Split = range schedule.Splits(tiles, affine.CeilDiv(p.K.Len(), c.K), p.Target.Units) {
				for _, c.Stages = range stages {
					if !yield(c) {
						return
					}
				}
			}
		}
	}
}

// shapes lists tiles and their division among waves.
var shapes = []struct{ m, n, wavesM, wavesN int }{
	{256, 128, 4, 2}, {128, 256, 2, 4}, {128, 128, 2, 2}, {128, 128, 2, 4}, {128, 128, 4, 2}, {256, 64, 4, 1}, {64, 256, 1, 4},
	{128, 64, 2, 2}, {128, 64, 4, 1}, {64, 128, 2, 2}, {64, 64, 2, 2}, {64, 64, 2, 1}, {128, 32, 4, 1}, {32, 128, 1, 4},
	{64, 32, 2, 1}, {32, 64, 1, 2}, {32, 32, 2, 2}, {32, 32, 1, 1}, {128, 16, 4, 1}, {16, 128, 1, 4}, {16, 64, 1, 4},
}

// tilings returns the shapes that are not mostly empty, in each depth, and packed too where that may pay.
func tilings(p *schedule.Problem) []plan {
	elemBytes, packings := ir.Bytes(instructions(p)[0].Elem), []int{0}
	if worthPacking(p) {
		packings = append(packings, 1)
	}
	var plans []plan
	for _, s := range shapes {
		if s.m >= max(2*p.M.Len(), 64) || s.n >= max(2*p.N.Len(), 64) {
			continue
		}
		for _, depthBytes := range []int{32, 64, 128} {
			for _, pack := range packings {
				plans = append(plans, plan{M: s.m, N: s.n, K: depthBytes / elemBytes, WavesM: s.wavesM, WavesN: s.wavesN, Pack: pack})
			}
		}
	}
	return plans
}
