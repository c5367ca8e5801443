package gemm

import (
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// span returns how many instructions, one after the other along k, one read of shared memory feeds.
func (l *layout) span() int {
	if l.in.Family == target.FMA || l.Target.Has(target.LoadMatrix) {
		return 1
	}
	return max(min(l.Target.VectorBytes/(l.in.A.Len*ir.Bytes(l.in.Elem)), l.plan.K/l.in.K), 1)
}

// fragments reads so many rows of a stage from a depth on. The result is indexed by the row of fragments, then by instruction in the span.
func (s *staged) fragments(stage, firstRow affine.Expr, rows, depth int) [][]*ir.Value {
	k, in := s.k, s.l.in
	layout, side := in.A, in.M
	if s.isB {
		layout, side = in.B, in.N
	}
	var fragments [][]*ir.Value
	for len(fragments)*side < rows {
		place := func(row, along affine.Expr) (line, position affine.Expr) {
			return s.place(stage, firstRow.Add(row).Plus(len(fragments)*side), along.Plus(depth))
		}
		if s.l.Target.Has(target.LoadMatrix) && in.Family != target.FMA {
			line, position := place(s.matrixLine())
			all := nvgpu.LdMatrix(k.Builder, s.memory.Ref, k.Index(s.lines.Place(k, line, position)), 4, !s.sharedAlongK)
			for start := 0; start < kernel.Len(all); start += layout.Len {
				fragments = append(fragments, []*ir.Value{k.Slice(all, start, layout.Len)})
			}
			continue
		}
		// The order of k is free while both factors agree on it, so each lane takes one long run.
		row, _ := layout.At(k.Lane(), 0)
		run := s.l.span() * layout.Len
		line, position := place(row, k.Lane().FloorDiv(side).Mod(max(in.K/layout.Len, 1)).Mul(run))
		all := s.lines.Load(k, s.memory, line, position, run)
		var span []*ir.Value
		for start := 0; start < run; start += layout.Len {
			span = append(span, k.Slice(all, start, layout.Len))
		}
		fragments = append(fragments, span)
	}
	return fragments
}

// matrixLine returns where the line starts that this lane names when ldmatrix
// reads four 8x8 tiles: one fragment of A, or two of B.
func (s *staged) matrixLine() (row, depth affine.Expr) {
	lane := s.k.Lane()
	line, down, deep := lane.Mod(8), lane.FloorDiv(8).Mod(2), lane.FloorDiv(16)
	if s.isB {
		down, deep = deep, down
	}
	row, depth = down.Mul(8), deep.Mul(s.l.in.K/2)
	if s.sharedAlongK {
		return row.Add(line), depth
	}
	return row, depth.Add(line)
}
