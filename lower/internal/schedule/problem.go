// Package schedule holds what all schedules share: the problem as they see it,
// plans, split reductions, the epilogue, and the plain kernel that serves any task.
//
// A schedule is one way to map a contraction onto a target, and each has a
// package below this one. A plan is a schedule with its sizes chosen.
package schedule

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// Problem is a contraction as a batch of matrix products: out[batch, m, n] = sum over k of A[batch, m, k] * B[batch, n, k].
// The factors are named so that the output's fastest loop is never in M.
type Problem struct {
	Task           *fuse.Task
	Target         target.Target
	A, B           fuse.Formula
	Batch, M, N, K Group
	// Splits holds the loop over the parts of a split reduction; see Split.
	Splits Group

	widths map[widthQuery]int // every plan asks the same few
}

type widthQuery struct {
	nest         intern.List[fuse.Loop]
	formula      fuse.Formula
	loops, sizes intern.List[int]
}

// NewProblem sorts the loops of a task that has a Product.
func NewProblem(task *fuse.Task, t target.Target) *Problem {
	// A loop of one step stands in for an empty group, so that a tile's excess is out of range there too.
	spare := len(task.Loops)
	padded := *task
	padded.Loops = slices.Concat(task.Loops, []fuse.Loop{{Size: 1}, {Size: 1}, {Size: 1, Reduced: true}})
	task = &padded
	p := &Problem{Task: task, Target: t, A: task.Product.A, B: task.Product.B, widths: map[widthQuery]int{}}
	parallel := OutputOrder(task)
	if n := len(parallel.Loops); n > 0 && !fuse.Uses(p.B, parallel.Loops[n-1]) {
		p.A, p.B = p.B, p.A
	}
	var batch, m, n []int
	for _, loop := range parallel.Loops {
		switch inA, inB := fuse.Uses(p.A, loop), fuse.Uses(p.B, loop); {
		case inA && inB:
			batch = append(batch, loop)
		case inB:
			n = append(n, loop)
		default:
			m = append(m, loop)
		}
	}
	p.Batch, p.M, p.N = GroupOf(task, batch...), GroupOf(task, orElse(m, spare)...), GroupOf(task, orElse(n, spare+1)...)
	p.K = p.reductionOrder(orElse(loopsOf(task, true), spare+2))
	return p
}

func orElse(loops []int, spare int) []int {
	if len(loops) == 0 {
		return []int{spare}
	}
	return loops
}

// reductionOrder follows the memory order of the factor that gains more from it.
func (p *Problem) reductionOrder(reduced []int) Group {
	byA, byB := SortedGroup(p.Task, reduced, MainLoad(p.A).Offset), SortedGroup(p.Task, reduced, MainLoad(p.B).Offset)
	if cmp.Or(cmp.Compare(p.Width(p.B, byB), p.Width(p.A, byA)), cmp.Compare(p.N.Len(), p.M.Len())) > 0 {
		return byB
	}
	return byA
}

// Swapped returns the problem with its factors, and so M and N, exchanged.
func (p *Problem) Swapped() *Problem {
	q := *p
	q.A, q.B, q.M, q.N = p.B, p.A, p.N, p.M
	return &q
}

// Elem returns the factors' type.
func (p *Problem) Elem() ir.Type { return p.A.Type() }

// Sum returns the accumulators' type.
func (p *Problem) Sum() ir.Type { return p.Task.Product.Sum }

// FLOPs counts a multiplication and an addition at each point.
func (p *Problem) FLOPs() float64 {
	return 2 * float64(p.Outputs()) * float64(p.K.Len())
}

// Outputs returns the number of sums.
func (p *Problem) Outputs() int { return p.Batch.Len() * p.M.Len() * p.N.Len() }

// Bytes returns the least traffic: each buffer once.
func (p *Problem) Bytes() int {
	bytes := 0
	for _, b := range p.Task.Reads() {
		bytes += b.Bytes()
	}
	for _, s := range p.Task.Stores {
		bytes += p.Outputs() * ir.Bytes(s.Buffer.Elem)
	}
	return bytes
}

// Origin returns the point at which every loop is 0, for groups to be spread into.
func (p *Problem) Origin() []affine.Expr { return make([]affine.Expr, len(p.Task.Loops)) }

// Points returns the vector of points at.
func (p *Problem) Points(at []affine.Expr, width int) kernel.Points {
	return kernel.Points{Task: p.Task, At: at, Width: width}
}

// Width returns the widest aligned vector in which f's main load can be read along a group.
func (p *Problem) Width(f fuse.Formula, along Group) int {
	unsplit := p.Task.Loops[:len(p.Task.Loops)-len(p.Splits.Loops)]
	query := widthQuery{intern.Of(unsplit...), f, intern.Of(along.Loops...), intern.Of(along.Sizes...)}
	if p.widths[query] == 0 {
		p.widths[query] = loadWidth(p.Task, f, along, p.Target.VectorBytes)
	}
	return p.widths[query]
}

func loadWidth(task *fuse.Task, f fuse.Formula, along Group, vectorBytes int) int {
	return widest(task, along, vectorBytes/ir.Bytes(f.Type()), func(points kernel.Points) (affine.Expr, []fuse.Bound) {
		var bounds []fuse.Bound
		placed := points.Factor(f)
		for _, part := range fuse.Parts(placed) {
			if g, ok := part.(fuse.Guard); ok {
				bounds = append(bounds, g.Bounds.Slice()...)
			}
		}
		return MainLoad(placed).Offset, bounds
	})
}

// StoreWidth returns the widest aligned vector, up to limit, in which a task's first store can be written along a group.
func StoreWidth(task *fuse.Task, along Group, limit int) int {
	return widest(task, along, limit, func(points kernel.Points) (affine.Expr, []fuse.Bound) {
		var bounds []fuse.Bound
		for _, loop := range along.Loops {
			bounds = append(bounds, fuse.Bound{Index: points.At[loop], Size: task.Loops[loop].Size})
		}
		return task.Stores[0].Offset.Substitute(points.At), bounds
	})
}

func widest(task *fuse.Task, along Group, limit int, access func(kernel.Points) (affine.Expr, []fuse.Bound)) int {
	at := make([]affine.Expr, len(task.Loops))
	for loop := range at {
		at[loop] = affine.Loop(1+loop, task.Loops[loop].Size)
	}
	for width := limit; width > 1; width /= 2 {
		if along.Len()%width != 0 {
			continue
		}
		vector := affine.Loop(1+len(at), along.Len()/width)
		offset, bounds := access(kernel.Points{Task: task, At: along.Spread(at, vector.Mul(width).Add(kernel.Element(width))), Width: width})
		if start, _, ok := kernel.Contiguous(offset, bounds, width); ok && start.Alignment()%width == 0 {
			return width
		}
	}
	return 1
}

// MainLoad returns f's load from the largest buffer, or the zero Load if it has none.
func MainLoad(f fuse.Formula) fuse.Load {
	var main fuse.Load
	for _, part := range fuse.Parts(f) {
		if load, ok := part.(fuse.Load); ok && (main.Buffer == nil || load.Buffer.Len > main.Buffer.Len) {
			main = load
		}
	}
	return main
}

// OutputOrder returns a task's parallel loops in the memory order of its first store.
func OutputOrder(task *fuse.Task) Group {
	return SortedGroup(task, loopsOf(task, false), task.Stores[0].Offset)
}

// loopsOf returns the reduced or the parallel loops that have more than one step.
func loopsOf(task *fuse.Task, reduced bool) []int {
	var loops []int
	for i, loop := range task.Loops {
		if loop.Size > 1 && loop.Reduced == reduced {
			loops = append(loops, i)
		}
	}
	return loops
}
