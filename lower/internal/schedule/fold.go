package schedule

import (
	"math/bits"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

const (
	foldUnroll = 4  // loads that a thread has in flight
	foldRadix  = 16 // partial results that a thread combines between two barriers
	// columnsPerBlock is how many outputs lie side by side in a block, when they are neighbours in memory.
	columnsPerBlock = 64
	// leastStepsPerPart keeps a reduction whole unless each part is worth more than the launch that joins them.
	leastStepsPerPart = 32
)

// folding is a plan for a [fuse.Fold]. Several lanes share each output, and if that leaves
// the chip idle, several blocks do. The order of combining is fixed, so results repeat bit for bit.
type folding struct {
	fuse.Fold
	task           *fuse.Task
	outputs, terms Group
	// inRows says that an output's terms are closer in memory than the outputs are, so neighbouring threads share an output.
	inRows bool
	width  int // of the vectors of terms
	lanes  int // for each output
	rows   int // outputs in a block
	parts  int // blocks for each output
}

// FoldKernels returns the kernels of a task that is a sum, a maximum or the like.
// It returns nil if the task is none, or if one thread for each output serves as well.
func FoldKernels(task *fuse.Task, t target.Target) []*kernel.Kernel {
	f, ok := planFolding(task, t)
	if !ok {
		return nil
	}
	f.parts = max(min(4*t.Units/f.blocks(), f.vectors()/(f.lanes*leastStepsPerPart)), 1)
	if f.parts == 1 {
		return f.kernels(t)
	}
	partials, join := f.split()
	f.task = partials
	last, _ := planFolding(join, t)
	return append([]*kernel.Kernel{f.build(t)}, last.build(t))
}

func planFolding(task *fuse.Task, t target.Target) (folding, bool) {
	fold, ok := task.AsFold()
	if !ok {
		return folding{}, false
	}
	offset := MainLoad(fold.Term).Offset
	f := folding{Fold: fold, task: task, outputs: OutputOrder(task), terms: SortedGroup(task, loopsOf(task, true), offset), width: 1, lanes: 1, rows: 1, parts: 1}
	if fastest, _ := SortedGroup(task, slices.Concat(f.outputs.Loops, f.terms.Loops), offset).Fastest(); fastest >= 0 && task.Loops[fastest].Reduced {
		f.inRows, f.width = true, loadWidth(task, fold.Term, f.terms, t.VectorBytes)
	}
	if t.Vendor == target.Host {
		return f, f.blocks() <= plainMaxBlocks
	}
	lanes := plainThreads
	if !f.inRows {
		lanes = min(plainThreads/min(f.outputs.Len(), columnsPerBlock), 4*t.Units*plainThreads/f.outputs.Len())
	}
	f.lanes = 1 << (bits.Len(uint(max(min(lanes, f.vectors()/foldUnroll), 1))) - 1)
	f.rows = plainThreads / f.lanes
	return f, f.blocks() <= plainMaxBlocks
}

func (f folding) vectors() int { return f.terms.Len() / f.width }
func (f folding) blocks() int  { return affine.CeilDiv(f.outputs.Len(), f.rows) }

func (f folding) kernels(t target.Target) []*kernel.Kernel {
	if f.lanes == 1 && (f.width == 1 || t.Vendor != target.Host) {
		return nil
	}
	return []*kernel.Kernel{f.build(t)}
}

// split returns the task that stores each part's result, with a last loop over the parts, and the task that joins them.
func (f folding) split() (partials, join *fuse.Task) {
	part, carried := len(f.task.Loops), fuse.Carried{Elem: f.Term.Type()}
	partials = &fuse.Task{Loc: f.task.Loc, Loops: append(slices.Clone(f.task.Loops), fuse.Loop{Size: f.parts}), Init: []fuse.Formula{f.Neutral}}
	partial := temporaryOver(partials, append(slices.Clone(f.outputs.Loops), part), carried.Elem)
	partials.Stores = []fuse.Store{{Buffer: partial.Buffer, Offset: partial.Offset, Value: carried}}

	join = &fuse.Task{
		Loc: f.task.Loc, Loops: slices.Clone(partials.Loops), Stores: f.task.Stores,
		Init: f.task.Init, Step: []fuse.Formula{fuse.Op(f.Combine, carried.Elem, carried, partial)},
	}
	for _, loop := range f.terms.Loops {
		join.Loops[loop].Size = 1
	}
	join.Loops[part].Reduced = true
	return partials, join
}

func (f folding) build(t target.Target) *kernel.Kernel {
	return kernel.Build(t, f.task.Loc, kernel.Launch{Blocks: f.blocks() * f.parts, Threads: f.lanes * f.rows}, func(k *kernel.Builder) {
		row, lane := k.ThreadID().Mod(f.rows), k.ThreadID().FloorDiv(f.rows)
		if f.inRows {
			row, lane = k.ThreadID().FloorDiv(f.lanes), k.ThreadID().Mod(f.lanes)
		}
		row, lane = k.Opaque(row), k.Opaque(lane)
		part, output := k.Opaque(k.BlockID().FloorDiv(f.blocks())), k.Opaque(k.BlockID().Mod(f.blocks()).Mul(f.rows).Add(row))
		at := f.outputs.Spread(make([]affine.Expr, len(f.task.Loops)), output)
		if f.parts > 1 {
			at[len(at)-1] = part
		}
		total := f.acrossLanes(k, f.alongTerms(k, at, part, lane), row, lane)
		k.If(slices.Concat(kernel.Below(lane, 1), kernel.Below(output, f.outputs.Len())), func() {
			p := kernel.Points{Task: f.task, At: at, Width: 1}
			k.Finish(p, f.combine(k, k.Eval(p.Place(f.task.Init[0]), 1), total))
		})
	})
}

func (f folding) combine(k *kernel.Builder, a, b *ir.Value) *ir.Value {
	return k.Op(f.Combine, a.Type(), a, b)
}

// alongTerms combines the terms that fall to one lane.
func (f folding) alongTerms(k *kernel.Builder, at []affine.Expr, part, lane affine.Expr) *ir.Value {
	steps := affine.CeilDiv(f.vectors(), f.parts*f.lanes)
	unroll := min(steps, foldUnroll)
	rounds := affine.CeilDiv(steps, unroll)
	sums := k.For(rounds, []*ir.Value{k.Eval(f.Neutral, f.width)}, func(round affine.Expr, sums []*ir.Value) []*ir.Value {
		var terms *ir.Value
		for i := range unroll {
			vector := part.Mul(rounds).Add(round).Mul(unroll).Plus(i).Mul(f.lanes).Add(lane)
			p := kernel.Points{Task: f.task, At: f.terms.Spread(at, vector.Mul(f.width).Add(kernel.Element(f.width))), Width: f.width}
			term := k.Eval(fuse.Guarded(kernel.Below(vector, f.vectors()), p.Place(f.Term), f.Neutral), f.width)
			if i > 0 {
				term = f.combine(k, terms, term)
			}
			terms = term
		}
		return []*ir.Value{f.combine(k, sums[0], terms)}
	})
	return f.acrossElements(k, sums[0])
}

// acrossElements combines the elements of a vector whose length is a power of two.
func (f folding) acrossElements(k *kernel.Builder, v *ir.Value) *ir.Value {
	for half := kernel.Len(v) / 2; half > 0; half /= 2 {
		v = f.combine(k, k.Slice(v, 0, half), k.Slice(v, half, half))
	}
	return v
}

// acrossLanes gives each lane the result of all, by way of shared memory.
func (f folding) acrossLanes(k *kernel.Builder, v *ir.Value, row, lane affine.Expr) *ir.Value {
	elem := f.Term.Type()
	for level, left := 0, f.lanes; left > 1; level++ {
		shared := k.Shared(elem, k.Threads(), level*k.Threads()*ir.Bytes(elem))
		k.Store(shared, row.Mul(f.lanes).Add(lane), v)
		k.Barrier()
		radix := min(left, foldRadix)
		left /= radix
		v = f.acrossElements(k, k.Load(shared, row.Mul(f.lanes).Add(lane.Mod(left).Mul(radix)), radix))
	}
	return v
}
