package hopper

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// consume is the warpgroups that multiply. wave counts from their first.
func (l *layout) consume(r ring, wave affine.Expr) {
	k := r.k
	role := affine.Delinearize(wave, []int{l.Teams, l.GroupsM, l.GroupsN, groupWaves})
	team, rows, cols := role[0], l.M/l.GroupsM, l.N/l.GroupsN
	firstRow, firstCol := role[1].Mul(rows), role[2].Mul(cols)
	// Each wave holds 16 rows of a wgmma, laid out as a row of mma.sync fragments.
	in := l.problem.Instructions()[0]
	l.eachTile(k, team, l.Teams, func(round affine.Expr, tile schedule.Tile) {
		sums := make([]*ir.Value, rows/mmaRows)
		for i := range sums {
			sums[i] = k.Zeros(l.problem.Sum(), mmaRows*cols/groupThreads)
		}
		pointAt := func(row, col affine.Expr) []affine.Expr {
			at := l.rows.Spread(tile.Origin, tile.Row.Mul(l.M).Add(firstRow, role[3].Mul(in.M), row))
			return l.cols.Spread(at, tile.Col.Mul(l.N).Add(firstCol, col))
		}
		l.drain.Prefetch(k, l.rows, cols/in.N, l.idleRegisters(), func(col affine.Expr) []affine.Expr { return pointAt(affine.Const(0), col) })
		if l.Teams > 1 {
			r.await(r.turn(team), round.Plus(-1).FloorDiv(2))
		}
		start, steps := round.Mul(l.steps), l.stepsOf(k, tile)
		sums = k.ForRange(affine.Const(0), steps, 1, sums, func(step affine.Expr, sums []*ir.Value) []*ir.Value {
			position := k.Opaque(start.Add(step))
			r.await(r.full(position), r.lap(position))
			sums = l.multiply(r, r.stage(position), firstRow, firstCol, sums, step.IsConst())
			// This step is still running, but the one before it is done with its stage.
			convir.WGMMAWait(k.Builder, 1)
			r.signal(r.empty(position.Plus(-1)), kernel.Below(step.Plus(-1), l.steps)...)
			return sums
		})
		if l.Teams > 1 {
			r.signal(r.turn(affine.Const(1).Sub(team)))
		}
		sums = convir.WGMMAWait(k.Builder, 0, sums...)
		r.signal(r.empty(start.Add(steps).Plus(-1)))

		for i, sum := range sums {
			fragments := make([]*ir.Value, cols/in.N)
			for j := range fragments {
				fragments[j] = k.Slice(sum, j*in.D.Len, in.D.Len)
			}
			l.drain.Row(k, schedule.Slabs{ByteOffset: r.end(), Wave: wave}, fragments, func(row, col affine.Expr) []affine.Expr {
				return pointAt(row.Plus(i*mmaRows), col)
			})
		}
	})
}

// multiply starts one step's wgmmas.
func (l *layout) multiply(r ring, stage, firstRow, firstCol affine.Expr, sums []*ir.Value, isOnly bool) []*ir.Value {
	k := r.k
	product := convir.Product{Elem: l.problem.Elem(), TransposeA: !l.a.alongK, TransposeB: !l.b.alongK}
	a, b := l.a.descriptors(r, stage, firstRow), l.b.descriptors(r, stage, firstCol)
	convir.WGMMAFence(k.Builder)
	for slice := range l.mmasPerStep() {
		accumulate := schedule.Accumulates(k, !isOnly || slice > 0)
		for i := range sums {
			sums[i] = convir.WGMMA(k.Builder, a(i*mmaRows, slice), b(0, slice), sums[i], accumulate, product)
		}
	}
	convir.WGMMACommit(k.Builder)
	return sums
}

// descriptors returns a function that describes to wgmma one slice of k, so many rows past firstRow in a stage's tile.
func (s *source) descriptors(r ring, stage, firstRow affine.Expr) func(row, slice int) *ir.Value {
	const linesPerSwizzle, unit = 8, 16
	k, line, rowBytes := r.k, s.run()*s.l.elem, s.l.K*s.l.elem
	boxBytes, sliceBytes := unit, mmaBytes // the distance between boxes does not matter along k
	if !s.alongK {
		boxBytes, sliceBytes = s.l.K*line, mmaBytes/s.l.elem*line
	}
	first := convir.MatrixDescriptor(k.Builder, r.place(r.tile(s, stage).Add(firstRow.Mul(s.l.K))), boxBytes, linesPerSwizzle*line, line)
	return func(row, slice int) *ir.Value {
		return k.Op(arith.AddIOp, ir.I64, first, k.Once(arith.Int(k.Builder, ir.I64, (row*rowBytes+slice*sliceBytes)/unit)))
	}
}
