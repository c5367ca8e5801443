package schedule

import (
	"fmt"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// Split builds a problem whose reduction is cut into parts. build is given the
// problem with one more loop, in Splits, and makes kernels that sum one part at
// each of its points. Their sums go to a temporary in 32 bits, and a last kernel
// adds them in order and applies the epilogue, so results repeat bit for bit.
func Split(p *Problem, parts int, build func(*Problem) []*kernel.Kernel) []*kernel.Kernel {
	if parts == 1 {
		return build(p)
	}
	q := p.Partial(parts)
	partial := fuse.Load{Buffer: q.Task.Stores[0].Buffer, Offset: q.Task.Stores[0].Offset}
	reducer := fuse.Task{
		Loc: p.Task.Loc, Loops: slices.Clone(q.Task.Loops), Stores: p.Task.Stores,
		Init: []fuse.Formula{fuse.Zero(p.Sum())}, Step: []fuse.Formula{fuse.Add(fuse.Carried{Elem: p.Sum()}, partial)},
	}
	for _, loop := range p.K.Loops {
		reducer.Loops[loop].Size = 1
	}
	reducer.Loops[q.Splits.Loops[0]].Reduced = true
	if team := p.reducerTeam(parts); team > 1 {
		outputs := GroupOf(q.Task, slices.Concat(p.Batch.Loops, p.M.Loops, p.N.Loops)...)
		return append(build(q), teamReducer(&reducer, p.Target, partial.Buffer, outputs, team))
	}
	return append(build(q), PlainKernel(&reducer, p.Target))
}

// Partial returns the problem that Split hands on. Its stores differ from p's, so it is the one that a plan must fit.
func (p *Problem) Partial(parts int) *Problem {
	if parts <= 1 {
		return p
	}
	main, part := *p.Task, len(p.Task.Loops)
	main.Loops = append(slices.Clone(main.Loops), fuse.Loop{Size: parts})
	partial := temporaryOver(&main, slices.Concat([]int{part}, p.Batch.Loops, p.M.Loops, p.N.Loops), p.Sum())
	main.Stores = []fuse.Store{{Buffer: partial.Buffer, Offset: partial.Offset, Value: fuse.Carried{Elem: p.Sum()}}}
	q := *p
	q.Task, q.Splits = &main, GroupOf(&main, part)
	return &q
}

// temporaryOver returns the element of a new buffer that has one for each point of these loops, slowest first.
func temporaryOver(task *fuse.Task, loops []int, elem ir.Type) fuse.Load {
	layout, index := GroupOf(task, loops...), make([]affine.Expr, len(loops))
	for i, loop := range loops {
		index[i] = affine.Loop(loop, layout.Sizes[i])
	}
	return fuse.Load{Buffer: &fuse.Buffer{Elem: elem, Len: layout.Len()}, Offset: affine.Linearize(index, layout.Sizes)}
}

// StepsPerPart returns how many of a reduction's steps each part takes. It refuses more parts than steps.
func StepsPerPart(steps, parts int) (int, error) {
	if parts < 1 || parts > steps {
		return 0, fmt.Errorf("a reduction of %d steps cannot be split %d ways", steps, parts)
	}
	return affine.CeilDiv(steps, parts), nil
}

// SplitSeconds returns what splitting adds: the partial sums' way out and back, and the reducer's launch.
func (p *Problem) SplitSeconds(parts int) float64 {
	if parts == 1 {
		return 0
	}
	trips := float64(affine.CeilDiv(parts, p.reducerTeam(parts)*reductionUnroll))
	return LaunchSeconds + trips*LatencySeconds + float64(parts*p.Outputs()*8)/(1.5*p.Target.MemoryBytes)
}

// Splits yields the split counts worth trying when a problem has so many tiles of so many steps:
// 1, and while the chip is not yet full, powers of two and the counts that just fill it.
func Splits(tiles, steps, units int) iter.Seq[int] {
	counts := []int{1}
	for parts := 2; tiles*parts <= 4*units; parts *= 2 {
		counts = append(counts, parts)
	}
	for rounds := 1; rounds <= 3; rounds++ {
		counts = append(counts, rounds*units/tiles)
	}
	counts = slices.DeleteFunc(counts, func(parts int) bool { return parts < 1 || parts > min(steps, MaxPlanValue) })
	for i, parts := range counts {
		counts[i] = affine.CeilDiv(steps, affine.CeilDiv(steps, parts)) // no part is left empty
	}
	slices.Sort(counts)
	return slices.Values(slices.Compact(counts))
}
