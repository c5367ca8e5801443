package direct

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// convolver slides a tile over the image, with the filter in registers.
//
// Each cell is loaded and widened once, and added to every sum whose window holds it. The sums of
// the pixels that overhang a step are carried into the next, whose loads are under way meanwhile.
type convolver struct {
	*tiling
	leadIn, step []run // cells before the first step, and new in each
	stores       []run
	// busy is the number of steps that read the image. Those after them meet only padding.
	busy int
}

func newConvolver(t *tiling) *convolver {
	v := &convolver{tiling: t, busy: t.steps}
	c, first := t.anyCursor(), 0
	for first < t.lead() && c.isPadding(t.slide, first) {
		first++
	}
	if v.leadIn, v.step = t.cellRuns(first, t.lead()), t.cellRuns(t.lead(), t.span(t.slide)); t.steps == 1 {
		v.leadIn, v.step = nil, t.cellRuns(first, t.span(t.slide))
	}
	for v.busy > max(t.steps-t.overhang(), 1) {
		if lo, _, _ := c.after(affine.Const(v.busy-1)).position(t.slide, t.lead()).Range(); lo < t.axes[t.slide].high {
			break
		}
		v.busy--
	}
	v.stores = t.pixelRuns(func(along schedule.Group) int {
		return schedule.StoreWidth(t.Task, along, t.Target.VectorBytes/ir.Bytes(t.Task.Stores[0].Buffer.Elem))
	})
	return v
}

// open returns the extent of the pixels that a step adds to.
func (v *convolver) open() []int {
	extent := slices.Clone(v.tile)
	if v.steps > 1 {
		extent[v.slide] += v.overhang()
	}
	return extent
}

// convolve does all of a thread's work, and stores where the bounds hold.
// loadFilter returns a vector for each place in the window. It runs once the first cells are on their way.
func (v *convolver) convolve(k *kernel.Builder, start cursor, stores []fuse.Bound, loadFilter func() []*ir.Value) {
	leadIn, first := start.load(k, v.leadIn), start.load(k, v.step)
	filter, open := loadFilter(), v.open()
	zeros := slices.Repeat([]*ir.Value{k.Zeros(v.Sum(), v.vector)}, affine.Product(open))
	add := func(sums []*ir.Value, runs []run, cells []*ir.Value) {
		for _, x := range v.cellsOf(k, runs, cells) {
			for pixel, tap := range v.meetings(x.at, x.depth, open) {
				sum := &sums[flat(pixel, open)]
				*sum = k.MulAdd(x.value, filter[tap], *sum)
			}
		}
	}
	// The axes before the sliding one have no taps, but a tile may still span one of them.
	layer := affine.Product(open[v.slide+1:])
	done, pending := v.tile[v.slide]*layer, (open[v.slide]-v.tile[v.slide])*layer
	resume := func(carried []*ir.Value) []*ir.Value {
		sums := slices.Clone(zeros)
		for i, sum := range carried {
			sums[i/pending*(done+pending)+i%pending] = sum
		}
		return sums
	}
	keep := func(sums []*ir.Value, from int) (carried []*ir.Value) {
		for slab := range slices.Chunk(sums, done+pending) {
			carried = append(carried, slab[from:][:pending]...)
		}
		return carried
	}
	finish := func(step affine.Expr, sums []*ir.Value) []*ir.Value {
		for _, r := range v.stores {
			points := start.after(step).pixels(r)
			points.Only = stores
			k.Finish(points, k.Concat(sums[flat(r.first, open):][:r.length]...))
		}
		return keep(sums, done)
	}

	sums := resume(nil)
	add(sums, v.leadIn, leadIn)
	carried := k.For(v.busy, append(first, keep(sums, 0)...), func(step affine.Expr, carried []*ir.Value) []*ir.Value {
		cells, sums := carried[:len(first)], resume(carried[len(first):])
		next := cells
		if v.busy > 1 {
			next = start.after(k.Min(step.Plus(1), v.busy-1)).load(k, v.step)
			k.KeepOrder()
		}
		add(sums, v.step, cells)
		return slices.Concat(next, finish(step, sums))
	})[len(first):]
	for step := v.busy; step < v.steps; step++ {
		carried = finish(affine.Const(step), resume(carried))
	}
}

// registers estimates what a thread needs: the filter, sums, cells on their way, and addresses.
func (v *convolver) registers() int {
	return v.vector*(v.window().Len()+affine.Product(v.open())) + 7*v.words(v.step)/4 + spareRegisters
}

// traffic estimates the accesses of a wave, from a sample of each kind.
func (v *convolver) traffic(wave cursor, image, result memoryKind) (loads, stores traffic) {
	written := v.Task.Stores[0]
	stores = result(v.Target, written.Buffer, written.Offset.Substitute(wave.pixels(v.stores[0]).At), v.vector*v.stores[0].length)
	return wave.cellTraffic(v.step, image, len(v.leadIn)+v.busy*len(v.step)), stores.times(v.steps * len(v.stores))
}

// instructions estimates what a thread issues.
func (v *convolver) instructions() int {
	const perThread, perStep, perStore = 60, 12, 2
	step := v.products() + v.loadInstructions(v.step) + len(v.stores)*perStore + v.vector*affine.Product(v.tile)/2 + perStep
	return perThread + v.window().Len() + v.spelledOut() - v.products() + v.loadInstructions(v.leadIn) + v.busy*step
}
