package schedule

import (
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// Plain is the schedule that gives each thread a few outputs and lets it sum them
// alone. It takes any task, and is the second opinion when a large result is verified.
var Plain = Schedule{plainPlan{}, func(*Problem) iter.Seq[Plan] { return slices.Values([]Plan{plainPlan{}}) }}

const (
	plainThreads   = 256
	plainMaxBlocks = 1 << 22 // beyond this, threads loop
	// reductionUnroll is how many loads of a cheap reduction are in flight at once.
	reductionUnroll = 16
)

type plainPlan struct{}

func (plainPlan) Schedule() string { return "plain" }

func (plainPlan) Estimate(p *Problem) (float64, error) {
	const shareOfPeak, secondsPerStep = 0.01, 50e-9
	return LaunchSeconds + p.MemorySeconds() + p.FLOPs()/(shareOfPeak*p.Target.VectorFLOPs) + float64(p.K.Len())*secondsPerStep, nil
}

func (plainPlan) Build(p *Problem) []*kernel.Kernel {
	return []*kernel.Kernel{PlainKernel(p.Task, p.Target)}
}

// PlainKernel returns the plain kernel of any task.
func PlainKernel(task *fuse.Task, t target.Target) *kernel.Kernel {
	outputs := OutputOrder(task)
	threads, width := plainThreads, 1
	if !task.InPlace {
		width = StoreWidth(task, outputs, min(t.VectorBytes/ir.Bytes(task.Stores[0].Buffer.Elem), 16))
	}
	if t.Vendor == target.Host {
		threads = 1
	}
	for t.Vendor != target.Host && width > 1 && outputs.Len()/width < t.Units*plainThreads {
		width /= 2 // filling the chip matters more
	}
	vectors := outputs.Len() / width
	blocks := min(affine.CeilDiv(vectors, threads), plainMaxBlocks)
	return kernel.Build(t, task.Loc, kernel.Launch{Blocks: blocks, Threads: threads}, func(k *kernel.Builder) {
		k.For(affine.CeilDiv(vectors, blocks*threads), nil, func(round affine.Expr, _ []*ir.Value) []*ir.Value {
			vector := round.Mul(blocks).Add(k.BlockID()).Mul(threads).Add(k.ThreadID())
			k.If(kernel.Below(vector, vectors), func() {
				first := k.Variable(k.Index(vector), vectors).Mul(width)
				at := outputs.Spread(make([]affine.Expr, len(task.Loops)), first.Add(kernel.Element(width)))
				reduceAlone(k, kernel.Points{Task: task, At: at, Width: width})
			})
			return nil
		})
	})
}

// reduceAlone does all of a task's work for the outputs at p.
func reduceAlone(k *kernel.Builder, p kernel.Points) {
	evalAll := func(p kernel.Points, formulas []fuse.Formula, carried []*ir.Value) []*ir.Value {
		values := make([]*ir.Value, len(formulas))
		for i, f := range formulas {
			values[i] = k.Eval(p.Place(f), p.Width, carried...)
		}
		return values
	}
	unroll := reductionUnroll
	if p.Task.InPlace || p.Task.Product != nil || len(fuse.Parts(p.Task.Step...)) > 8 {
		unroll = 1
	}
	sums := nest(k, p, loopsOf(p.Task, true), unroll, evalAll(p, p.Task.Init, nil), func(p kernel.Points, carried []*ir.Value) []*ir.Value {
		if p.Task.InPlace {
			k.Finish(p)
		}
		return evalAll(p, p.Task.Step, carried)
	})
	if !p.Task.InPlace {
		k.Finish(p, sums...)
	}
}

// nest runs step at each point of loops, in order, with the innermost unrolled.
func nest(k *kernel.Builder, p kernel.Points, loops []int, unroll int, carried []*ir.Value, step func(kernel.Points, []*ir.Value) []*ir.Value) []*ir.Value {
	if len(loops) == 0 {
		return step(p, carried)
	}
	run := func(first affine.Expr, n int, carried []*ir.Value) []*ir.Value {
		for i := range n {
			inner := p
			inner.At = GroupOf(p.Task, loops[0]).Spread(p.At, first.Plus(i))
			carried = nest(k, inner, loops[1:], unroll, carried, step)
		}
		return carried
	}
	size, stride := p.Task.Loops[loops[0]].Size, 1
	if len(loops) == 1 {
		stride = unroll
	}
	carried = k.For(size/stride, carried, func(i affine.Expr, carried []*ir.Value) []*ir.Value {
		return run(i.Mul(stride), stride, carried)
	})
	return run(affine.Const(size-size%stride), size%stride, carried)
}
