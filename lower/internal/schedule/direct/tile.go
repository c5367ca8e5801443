package direct

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// tiling is the work of one thread: a tile of pixels in a few channels, which slides along one axis in steps.
//
// The pixels of a tile lie a dilation apart. So do the positions that they read, which are called
// cells and counted from the tile's corner: pixel j meets cell j*stride + tap, whatever the dilation.
type tiling struct {
	*stencil
	vector int   // channels
	tile   []int // pixels along each axis
	slide  int   // the axis
	steps  int
}

// maxProducts bounds the multiplications that a kernel spells out, and so its size and the time to compile it.
const maxProducts = 6000

// newTiling returns the tiling of a kernel that spells out each multiplication.
func newTiling(s *stencil, vector, height, width, steps int) (*tiling, error) {
	t, err := shapeTiling(s, vector, height, width, steps)
	if window := s.window().Len(); err == nil && (window > maxProducts || t.spelledOut() > maxProducts) {
		return nil, fmt.Errorf("a window of %d is too large to unroll over this tile", window)
	}
	return t, err
}

// shapeTiling puts a tile of height by width on the last two axes. It slides along the first that has taps.
func shapeTiling(s *stencil, vector, height, width, steps int) (*tiling, error) {
	last := len(s.axes) - 1
	switch {
	case min(vector, height, width, steps) < 1:
		return nil, errors.New("its sizes must be at least 1")
	case s.channels.Len()%vector != 0 || vector&(vector-1) != 0:
		return nil, fmt.Errorf("v must be a power of two that divides the %d channels", s.channels.Len())
	case last == 0 && height > 1:
		return nil, errors.New("h must be 1 where the pixels have one dimension")
	}
	t := &tiling{stencil: s, vector: vector, tile: ones(len(s.axes)), slide: s.slidingAxis(), steps: steps}
	t.tile[max(last-1, 0)], t.tile[last] = height, width
	return t, nil
}

func (s *stencil) slidingAxis() int {
	if i := slices.IndexFunc(s.axes, func(a axis) bool { return a.taps > 1 }); i >= 0 {
		return i
	}
	return len(s.axes) - 1
}

// products returns the multiplications in one step.
func (t *tiling) products() int { return t.vector * affine.Product(t.tile) * t.window().Len() }

// spelledOut returns the multiplications in a step, and in the lead-in if that is not part of the only step.
func (t *tiling) spelledOut() int {
	if t.steps == 1 {
		return t.products()
	}
	return t.products() + t.products()*t.overhang()/(2*t.tile[t.slide])
}

// lead returns how many layers of cells a step shares with the next.
func (t *tiling) lead() int { return max(t.axes[t.slide].taps-t.axes[t.slide].stride, 0) }

// overhang returns how many layers of pixels beyond a step's own meet its cells.
func (t *tiling) overhang() int { return affine.CeilDiv(t.lead(), t.axes[t.slide].stride) }

// span returns the number of cells that a tile covers along an axis.
func (t *tiling) span(i int) int { return (t.tile[i]-1)*t.axes[i].stride + t.axes[i].taps }

// reach returns the number of pixels that a thread visits along an axis.
func (t *tiling) reach(i int) int {
	if i == t.slide {
		return t.tile[i] * t.steps
	}
	return t.tile[i]
}

// counts returns how many threads it takes to cover each axis.
func (t *tiling) counts() []int {
	counts := make([]int, len(t.axes))
	for i, a := range t.axes {
		counts[i] = affine.CeilDiv(a.pixels, t.reach(i)*a.dilation) * a.phases()
	}
	return counts
}

// cursor is one thread's tile, at some step.
type cursor struct {
	*tiling
	channel affine.Expr   // the first
	corner  []affine.Expr // the first pixel
}

// cursorAt returns the tile with that index among the counts, for that vector of channels.
func (t *tiling) cursorAt(vector affine.Expr, index []affine.Expr) cursor {
	c := cursor{tiling: t, channel: vector.Mul(t.vector)}
	for i, a := range t.axes {
		phases := a.phases()
		c.corner = append(c.corner, index[i].FloorDiv(phases).Mul(t.reach(i)*a.dilation).Add(index[i].Mod(phases)))
	}
	return c
}

// anyCursor stands for all threads at once, to ask what holds for each.
func (t *tiling) anyCursor() cursor {
	var index []affine.Expr
	for i, count := range t.counts() {
		index = append(index, affine.Loop(3+i, count))
	}
	return t.cursorAt(affine.Loop(2, t.channels.Len()/t.vector), index)
}

// anyStep is to steps what anyCursor is to threads.
func (t *tiling) anyStep() affine.Expr { return affine.Loop(1, t.steps) }

// after returns the tile so many steps on.
func (c cursor) after(steps affine.Expr) cursor {
	c.corner = slices.Clone(c.corner)
	c.corner[c.slide] = c.corner[c.slide].Add(steps.Mul(c.tile[c.slide] * c.axes[c.slide].dilation))
	return c
}

func (c cursor) origin() []affine.Expr {
	return c.channels.Spread(c.Origin(), c.channel.Add(kernel.Element(c.vector)))
}

func (c cursor) position(i, cell int) affine.Expr {
	return c.corner[i].Mul(c.axes[i].stride).Plus(cell * c.axes[i].dilation)
}

// isPadding reports whether a layer of cells is known to lie outside the image.
func (c cursor) isPadding(i, cell int) bool {
	lo, hi, _ := c.position(i, cell).Range()
	return hi < c.axes[i].low || lo >= c.axes[i].high
}

// run is what one load or store moves: a vector of channels at one cell or pixel, or one channel at several along the last axis.
type run struct {
	first         []int
	length, depth int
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
		for j := range r.length {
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

// cells returns the formula of a run of the image.
func (c cursor) cells(r run) fuse.Formula {
	positions := make([]affine.Expr, len(c.axes))
	for i, cell := range r.first {
		positions[i] = c.position(i, cell)
	}
	last := len(positions) - 1
	positions[last] = positions[last].Add(kernel.Element(r.length).Mul(c.axes[last].dilation))
	return c.imageAt(c.depth.Spread(c.origin(), affine.Const(r.depth)), positions)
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
			for r.depth = range t.depth.Len() {
				runs = append(runs, run{append(slices.Clone(outer), r.first[last]), r.length, r.depth})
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
	var runs []run
	for len(cells) > 0 {
		best, most := at(cells[0], 1), 1
		for length := 2; length <= longest; length *= 2 {
			for start := cells[0]; start > cells[0]-length; start-- {
				if held, _ := slices.BinarySearch(cells, start+length); held > most && isOneLoad(c.cells(at(start, length)), length) {
					best, most = at(start, length), held
				}
			}
		}
		runs, cells = append(runs, best), cells[most:]
	}
	return runs
}

// isOneLoad reports whether one aligned access reads a vector of a formula's main array.
func isOneLoad(f fuse.Formula, length int) bool {
	var bounds []fuse.Bound
	for _, part := range fuse.Parts(f) {
		if g, ok := part.(fuse.Guard); ok {
			bounds = append(bounds, g.Bounds.Slice()...)
		}
	}
	start, _, ok := kernel.Contiguous(schedule.MainLoad(f).Offset, bounds, length)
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
		values[i] = c.inFlight(k, k.Eval(c.cells(r), c.vector*r.length))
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

// meetings yields each pixel within extent whose window holds a cell, with the place in the window where it does.
func (t *tiling) meetings(cell []int, depth int, extent []int) iter.Seq2[[]int, int] {
	pixels := make([][]int, len(cell))
	for i, a := range t.axes {
		for pixel := range extent[i] {
			if tap := cell[i] - pixel*a.stride; 0 <= tap && tap < a.taps {
				pixels[i] = append(pixels[i], pixel)
			}
		}
	}
	return func(yield func([]int, int) bool) {
		for pixel := range combinations(pixels) {
			tap := 0
			for i, a := range t.axes {
				tap = tap*a.taps + cell[i] - pixel[i]*a.stride
			}
			if !yield(pixel, tap*t.depth.Len()+depth) {
				return
			}
		}
	}
}
