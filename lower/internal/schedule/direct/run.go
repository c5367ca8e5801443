package direct

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// run is what one load or store moves: a vector of channels at one cell or pixel, or one channel at several along the last axis.
type run struct {
	first         []int
	length, depth int
	// An aligned vector may bring cells that are another run's. So many at each end are dropped.
	before, after int
}

func elementsIn(runs []run) int {
	n := 0
	for _, r := range runs {
		n += r.length
	}
	return n
}

// held is a cell or pixel in registers: a vector of channels in the sums' type.
type held struct {
	at    []int
	depth int
	value *ir.Value
}

// cellsOf widens what was loaded for runs, and takes it apart.
func (t *tiling) cellsOf(k *kernel.Builder, runs []run, loaded []*ir.Value) []held {
	var cells []held
	for i, r := range runs {
		widened := k.Convert(loaded[i], t.Sum())
		for j := r.before; j < r.length-r.after; j++ {
			at := slices.Clone(r.first)
			at[len(at)-1] += j
			cells = append(cells, held{at, r.depth, k.Slice(widened, j*t.vector, t.vector)})
		}
	}
	return cells
}

func valuesOf(cells []held) []*ir.Value {
	values := make([]*ir.Value, len(cells))
	for i, c := range cells {
		values[i] = c.value
	}
	return values
}

// cells returns the formula of a run of the image, or of its access.
func (c cursor) cells(image fuse.Formula, r run) fuse.Formula {
	positions := make([]affine.Expr, len(c.axes))
	for i, cell := range r.first {
		positions[i] = c.position(i, cell)
	}
	last := len(positions) - 1
	positions[last] = positions[last].Add(kernel.Element(r.length).Mul(c.axes[last].dilation))
	return c.imageAt(image, c.depth.Spread(c.origin(), affine.Const(r.depth)), positions)
}

// pixels returns the points of a run of pixels.
func (c cursor) pixels(r run) kernel.Points {
	at := c.origin()
	for i, a := range c.axes {
		at[a.pixel] = c.corner[i].Plus(r.first[i] * a.dilation)
	}
	last := c.axes[len(c.axes)-1].pixel
	at[last] = at[last].Add(kernel.Element(r.length))
	return c.Points(at, c.vector*r.length)
}

// cellRuns returns the loads that cover the tile's cells, from one layer up to another along the sliding axis.
// They are the same for every thread and step.
func (t *tiling) cellRuns(from, to int) []run {
	c := t.anyCursor()
	needed := make([][]int, len(t.axes))
	for i, a := range t.axes {
		for cell := range t.span(i) {
			if cell%a.stride < a.taps && (i == t.slide && from <= cell && cell < to || i != t.slide && !c.isPadding(i, cell)) {
				needed[i] = append(needed[i], cell)
			}
		}
	}
	last := len(needed) - 1
	row := c.after(t.anyStep()).cover(needed[last])
	var runs []run
	for outer := range combinations(needed[:last]) {
		for _, r := range row {
			r.first = append(slices.Clone(outer), r.first[last])
			for r.depth = range t.depth.Len() {
				runs = append(runs, r)
			}
		}
	}
	return runs
}

// cover returns the fewest aligned vectors that hold these cells of a row, each no longer than it must be.
func (c cursor) cover(cells []int) []run {
	longest := 1
	if c.vector == 1 && !c.isChannelsLast() {
		longest = c.Target.VectorBytes / ir.Bytes(c.Elem())
	}
	at := func(cell, length int) run {
		return run{first: append(make([]int, len(c.axes)-1), cell), length: length}
	}
	// A vector that is turned down for one cell comes up again for each of the others that it holds.
	refused := map[[2]int]bool{}
	fits := func(start, length int) bool {
		key := [2]int{start, length}
		refused[key] = refused[key] || !isOneLoad(c.cells(c.access, at(start, length)), length)
		return !refused[key]
	}
	var runs []run
	for len(cells) > 0 {
		best, most := at(cells[0], 1), 1
		for length := 2; length <= longest; length *= 2 {
			for start := cells[0]; start > cells[0]-length; start-- {
				if held, _ := slices.BinarySearch(cells, start+length); held > most && fits(start, length) {
					best, most = at(start, length), held
				}
			}
		}
		start := best.first[len(best.first)-1]
		best.before, best.after = cells[0]-start, start+best.length-1-cells[most-1]
		runs, cells = append(runs, best), cells[most:]
	}
	return runs
}

// isOneLoad reports whether one aligned load reads a vector of an access.
func isOneLoad(access fuse.Formula, length int) bool {
	load, bounds, _ := fuse.AsView(access)
	start, _, ok := kernel.Contiguous(load.Offset, bounds, length)
	return ok && start.Alignment()%length == 0
}

// pixelRuns returns the accesses that cover a tile's pixels. widest gives the longest vector that memory allows along a group.
func (t *tiling) pixelRuns(widest func(along schedule.Group) int) []run {
	last, length := len(t.axes)-1, 1
	if t.vector == 1 && t.axes[last].dilation == 1 {
		length = affine.GCD(t.tile[last], widest(schedule.GroupOf(t.Task, t.axes[last].pixel)))
	}
	var runs []run
	for pixel := range box(t.tile) {
		if pixel[last]%length == 0 {
			runs = append(runs, run{first: slices.Clone(pixel), length: length})
		}
	}
	return runs
}

// load starts to read runs of the image.
func (c cursor) load(k *kernel.Builder, runs []run) []*ir.Value {
	values := make([]*ir.Value, len(runs))
	for i, r := range runs {
		values[i] = c.inFlight(k, k.Eval(c.cells(c.image, r), c.vector*r.length))
	}
	return values
}

// inFlight returns a load as a loop should carry it: as it is, unless it fills no register and would be repacked.
func (t *tiling) inFlight(k *kernel.Builder, v *ir.Value) *ir.Value {
	if kernel.Len(v)*ir.Bytes(t.Elem()) < 4 {
		return k.Convert(v, t.Sum())
	}
	return v
}
