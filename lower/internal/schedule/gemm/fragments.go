package gemm

import (
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// fragments reads so many rows of a stage, for one instruction from a depth on.
func (s *staged) fragments(stage, firstRow affine.Expr, rows, depth int) []*ir.Value {
	k, in := s.k, s.l.in
	layout, side := in.A, in.M
	if s.isB {
		layout, side = in.B, in.N
	}
	var fragments []*ir.Value
	place := func(row, along affine.Expr) (line, position affine.Expr) {
		return s.place(stage, firstRow.Add(row).Plus(len(fragments)*side), along.Plus(depth))
	}
	for len(fragments)*side < rows {
		if in.Family != target.MMASync {
			line, position := place(layout.At(k.Lane(), 0))
			fragments = append(fragments, s.lines.Load(k, s.memory, line, position, layout.Len))
			continue
		}
		line, position := place(s.matrixLine())
		all := nvgpu.LdMatrix(k.Builder, s.memory.Ref, k.Index(s.lines.Place(k, line, position)), 4, !s.sharedAlongK)
		for start := 0; start < kernel.Len(all); start += layout.Len {
			fragments = append(fragments, k.Slice(all, start, layout.Len))
		}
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
