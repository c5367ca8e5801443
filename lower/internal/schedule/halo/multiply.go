package halo

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// zeros returns a wave's sums, row by row. A warpgroup instruction has a whole row of fragments in one vector.
func (b *block) zeros() []*ir.Value {
	length := b.in.D.Len
	if b.isWide() {
		length *= b.cols / b.in.N
	}
	sums := make([]*ir.Value, b.sumsPerThread()/length)
	for i := range sums {
		sums[i] = b.k.Zeros(b.in.Acc, length)
	}
	return sums
}

func (b *block) fragmentsOf(sums []*ir.Value) []*ir.Value {
	var fragments []*ir.Value
	for _, sum := range sums {
		for start := 0; start < kernel.Len(sum); start += b.in.D.Len {
			fragments = append(fragments, b.k.Slice(sum, start, b.in.D.Len))
		}
	}
	return fragments
}

// multiply adds a burst of steps over the patch in a stage to sums.
func (b *block) multiply(stage, firstStep affine.Expr, filter, sums []*ir.Value, meanwhile func()) []*ir.Value {
	if b.isWide() {
		b.startWarpgroup(stage, firstStep, filter, sums)
		meanwhile()
		return convir.WGMMAWait(b.k.Builder, 0, sums...)
	}
	down, across := b.M/b.in.M, b.cols/b.in.N
	for i := range b.Burst {
		for col := 0; col < across; {
			for _, pixels := range b.pixels(stage, firstStep.Plus(i), col*b.in.N, across-col) {
				for row := range down {
					sums[row*across+col] = schedule.Multiply(b.k, b.in, filter[i*down+row], pixels, sums[row*across+col])
				}
				col++
			}
		}
	}
	meanwhile()
	return sums
}

// operand returns the plane and the position at which one of the wave's outputs finds a unit of a step's depth.
func (b *block) operand(step, number, unit affine.Expr) (plane, position affine.Expr) {
	plane, distance := b.reach(step, unit)
	return b.waveG.Mul(b.planes()).Add(plane), b.waveN.Mul(b.patch.waveShare*b.patch.sides[b.patch.cut].pitch).Add(number, distance)
}

// pixels reads, from a first number on, as many fragments as one instruction brings but no more than limit.
func (b *block) pixels(stage, step affine.Expr, first, limit int) []*ir.Value {
	k, lane := b.k, b.k.Lane()
	place := func(number, depth affine.Expr) affine.Expr {
		plane, position := b.operand(step, number.Plus(first), depth.FloorDiv(b.unit()))
		return stage.Add(b.patch.place(k, plane, position).Mul(b.unit()), depth.Mod(b.unit()))
	}
	if !b.Target.Has(target.LoadMatrix) {
		run := min(b.in.B.Run(), b.unit())
		var runs []*ir.Value
		for element := 0; element < b.in.B.Len; element += run {
			runs = append(runs, k.Load(b.memory, place(b.in.B.At(lane, element)), run))
		}
		return []*ir.Value{k.Concat(runs...)}
	}
	// Each eight lanes name the outputs of one tile, and a fragment is two tiles deep.
	fragments := make([]*ir.Value, min(limit, 2))
	line := place(lane.Mod(8).Add(lane.FloorDiv(16).Mod(len(fragments)).Mul(8)), lane.FloorDiv(8).Mod(2).Mul(b.unit()))
	all := nvgpu.LdMatrix(k.Builder, b.memory.Ref, k.Index(line), 2*len(fragments), false)
	for i := range fragments {
		fragments[i] = k.Slice(all, i*b.in.B.Len, b.in.B.Len)
	}
	return fragments
}

// startWarpgroup starts a burst's wgmmas. A matrix may start at any position, since the swizzle follows the address.
func (b *block) startWarpgroup(stage, firstStep affine.Expr, filter, sums []*ir.Value) {
	k, line, swizzle := b.k, b.patch.panelPlanes*unitBytes, 0
	if b.patch.panelPlanes > 1 {
		swizzle = line
	}
	descriptors := make([]*ir.Value, b.Burst)
	for i := range descriptors {
		units := b.patch.unswizzled(b.operand(firstStep.Plus(i), affine.Const(0), affine.Const(0)))
		fixed := max(units.Constant(), 0)
		base := convir.Place{Memory: b.memory.Ref, Index: k.Index(stage.Add(units.Plus(-fixed).Mul(b.unit())))}
		descriptor := k.Once(convir.MatrixDescriptor(k.Builder, base, b.patch.unitStride*unitBytes, bankUnits*line, swizzle))
		descriptors[i] = k.Op(arith.AddIOp, ir.I64, descriptor, k.Once(arith.Int(k.Builder, ir.I64, fixed)))
	}
	convir.WGMMAFence(k.Builder)
	for i, descriptor := range descriptors {
		accumulate := schedule.Accumulates(k, i > 0 || b.chunks*b.steps() > b.Burst)
		for row := range sums {
			sums[row] = convir.WGMMA(k.Builder, filter[i*len(sums)+row], descriptor, sums[row], accumulate, convir.Product{Elem: b.in.Elem})
		}
	}
	convir.WGMMACommit(k.Builder)
}
