package target

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Family is a kind of matrix instruction. It picks the op that spells one.
type Family uint8

// The families.
const (
	MFMA Family = iota
	WMMA
	MMASync
	FMA
	Dot
)

// Instruction is a matrix instruction that one wave runs: D = A x B + C, with A of M x K and B of K x N.
type Instruction struct {
	Family    Family
	M, N, K   int
	Elem, Acc ir.Type
	A, B, D   Fragment
	// Repeats is 0 in a target's table. See Widened.
	Repeats int
}

// Fragment says how a matrix is spread over a wave's registers.
type Fragment struct {
	// Len is the number of elements that each lane holds.
	Len int
	// Map takes (lane, element) to (m, k) for A, (n, k) for B, and (m, n) for D.
	Map affine.Map
}

// At returns the coordinates of a lane's element.
func (f Fragment) At(lane affine.Expr, element int) (row, col affine.Expr) {
	at := f.Map.Apply([]affine.Expr{lane, affine.Const(element)})
	return at[0], at[1]
}

// Run returns how many of a lane's elements lie side by side in a row.
func (f Fragment) Run() int {
	run := 1
	for ; run < f.Len; run++ {
		if row, col := f.At(affine.Const(0), run); row != affine.Const(0) || col != affine.Const(run) {
			break
		}
	}
	return run
}

func fragment(n int, at func(lane, e affine.Expr) (row, col affine.Expr)) Fragment {
	row, col := at(affine.Dim(0), affine.Dim(1))
	return Fragment{n, affine.NewMap(2, 0, row, col)}
}

// interleave deals runs of consecutive positions to groups of lanes in turn, and returns where element e of a group falls.
func interleave(group affine.Expr, groups int, e affine.Expr, run int) affine.Expr {
	return e.FloorDiv(run).Mul(run*groups).Add(group.Mul(run), e.Mod(run))
}

func accumulatorFor(elem ir.Type) ir.Type {
	if ir.IsFloat(elem) {
		return ir.F32
	}
	return ir.I32
}

// OuterProduct returns ordinary multiply-adds dressed as a matrix instruction
// with K = 1: each lane takes 4 rows by 4 columns.
func (t Target) OuterProduct(elem ir.Type) Instruction {
	const side, lanesAcross = 4, 8
	// Each four lanes form a square. NVIDIA's shared memory serves 16-byte reads twice as fast when they come in such pairs.
	rowOf := func(lane affine.Expr) affine.Expr {
		return lane.FloorDiv(2 * lanesAcross).Mul(2).Add(lane.Mod(2)).Mul(side)
	}
	colOf := func(lane affine.Expr) affine.Expr { return lane.FloorDiv(2).Mod(lanesAcross).Mul(side) }
	return Instruction{
		Family: FMA, M: side * t.Wave / lanesAcross, N: side * lanesAcross, K: 1, Elem: elem, Acc: elem,
		A: fragment(side, func(lane, e affine.Expr) (row, col affine.Expr) { return rowOf(lane).Add(e), affine.Const(0) }),
		B: fragment(side, func(lane, e affine.Expr) (row, col affine.Expr) { return colOf(lane).Add(e), affine.Const(0) }),
		D: fragment(side*side, func(lane, e affine.Expr) (row, col affine.Expr) {
			return rowOf(lane).Add(e.FloorDiv(side)), colOf(lane).Add(e.Mod(side))
		}),
	}
}

// DotProduct returns the target's dot product of elem, if it has one, dressed as a matrix instruction: each lane takes one sum.
func (t Target) DotProduct(elem ir.Type) (in Instruction, ok bool) {
	if !t.Has(DotProducts) || elem != ir.F16 && elem != ir.I8 {
		return in, false
	}
	const lanesAcross = 8
	depth := 4 / ir.Bytes(elem)
	return Instruction{
		Family: Dot, M: t.Wave / lanesAcross, N: lanesAcross, K: depth, Elem: elem, Acc: accumulatorFor(elem),
		A: fragment(depth, func(lane, e affine.Expr) (row, col affine.Expr) { return lane.FloorDiv(lanesAcross), e }),
		B: fragment(depth, func(lane, e affine.Expr) (row, col affine.Expr) { return lane.Mod(lanesAcross), e }),
		D: fragment(1, func(lane, _ affine.Expr) (row, col affine.Expr) {
			return lane.FloorDiv(lanesAcross), lane.Mod(lanesAcross)
		}),
	}, true
}

// Transposed returns the instruction that results when its operands change places: D is then the transpose.
func (in Instruction) Transposed() Instruction {
	at := in.D.Map.Results()
	in.M, in.N, in.A, in.B, in.D.Map = in.N, in.M, in.B, in.A, affine.NewMap(2, 0, at[1], at[0])
	return in
}

// Widened returns an AMD instruction repeated along k, until each lane's part of a factor is one run of at least so many bytes.
// The repeats take equal slices of the fragments. That permutes k, but in both factors alike.
func (in Instruction) Widened(bytes int) Instruction {
	if in.Family == MMASync || in.Family == FMA {
		return in
	}
	groups := in.K / in.A.Len // of lanes that hold different depths
	in.Repeats = max(bytes/(in.A.Len*ir.Bytes(in.Elem)), 1)
	run := in.A.Len * in.Repeats
	widen := func(f Fragment, rows int) Fragment {
		return fragment(run, func(lane, e affine.Expr) (row, col affine.Expr) {
			row, _ = f.At(lane, 0)
			return row, lane.FloorDiv(rows).Mod(groups).Mul(run).Add(e)
		})
	}
	in.K, in.A, in.B = in.K*in.Repeats, widen(in.A, in.M), widen(in.B, in.N)
	return in
}
