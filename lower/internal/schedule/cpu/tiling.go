package cpu

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// maxProducts bounds the multiplications that a kernel spells out, and so the time that it takes to compile.
const maxProducts = 6000

// tiling is a mapping with its tile of registers chosen.
type tiling struct {
	*mapping
	settings
	row    int // the loop that the rows count through
	rowDim dim
	// rowKinds and laneKinds divide the tiles along the two loops into runs that share their code.
	rowKinds, laneKinds []kind
	// reduction lists the reduced loops, outermost first. The last unrolled of them are spelt out.
	reduction []int
	unrolled  int
	// What the factors depend on.
	filterOnLanes, filterOnRows bool
	// tight says that the vectors of a packed filter are not padded to whole registers.
	tight    bool
	copyWork work // for each vector of the stage
}

// kind is a run of neighbouring tiles of one shape.
type kind struct {
	interval // of tiles
	steps    int
	// taps has, for each row, the taps along the rows that lie inside the image.
	taps []interval
}

type interval struct{ first, end int }

func (i interval) len() int       { return i.end - i.first }
func (i interval) has(n int) bool { return i.first <= n && n < i.end }

func (m *mapping) tiled(s settings) (*tiling, error) {
	switch {
	case min(s.Rows, s.Vectors) < 1 || s.Rows*s.Vectors >= m.Target.Registers:
		return nil, fmt.Errorf("rows times vectors must lie from 1 to %d", m.Target.Registers-1)
	case s.Along >= len(m.rowChoices):
		return nil, fmt.Errorf("along must lie from 0 to %d", len(m.rowChoices)-1)
	case max(s.Slide, s.Pack, s.Stage) > 1:
		return nil, errors.New("slide, pack and stage must be 0 or 1")
	case s.Stage == 0 && m.dimOf(m.lane).padded():
		return nil, errors.New("padding along a vector needs stage=1")
	case s.Stage == 1 && (len(m.dims) == 0 || m.laneDim && fuse.Uses(m.filter, m.lane)):
		return nil, errors.New("it cannot stage this image")
	}
	t := &tiling{mapping: m, settings: s, row: m.rowChoices[s.Along]}
	t.rowDim = m.dimOf(t.row)
	t.filterOnLanes, t.filterOnRows = !m.laneDim || fuse.Uses(m.filter, m.lane), fuse.Uses(m.filter, t.row)
	if s.Slide == 1 && t.rowTaps() == 1 {
		return nil, errors.New("no window slides along the rows")
	}
	t.laneKinds = evenKinds(m.sizes[m.lane], s.Vectors*m.perVector)
	if t.rowTaps() > maxProducts && s.Slide == 1 || !t.findRowKinds() || t.products() > maxProducts {
		return nil, errors.New("its code would be too long")
	}
	t.orderReduction()
	t.tight = float64(t.packedBytes()) > (float64(m.bytes)+m.filterBytes)/2
	if s.Stage == 1 {
		t.copyWork = t.copying()
	}
	return t, nil
}

func (t *tiling) rowTaps() int { return t.tapsAlong(t.row) }

// evenKinds returns the whole tiles of a loop, and then the ragged one.
func evenKinds(size, step int) []kind {
	whole := size / step
	return slices.DeleteFunc([]kind{{interval{0, whole}, step, nil}, {interval{whole, whole + 1}, size % step, nil}},
		func(k kind) bool { return k.len() == 0 || k.steps == 0 })
}

// findRowKinds tells the tiles at the borders from those between them. It gives up when there are too many kinds.
func (t *tiling) findRowKinds() bool {
	const maxKinds = 24
	d, size, taps := t.rowDim, t.sizes[t.row], t.rowTaps()
	inside := size // outputs whose last tap is before the image's end
	if d.padded() {
		inside = min(size, affine.CeilDiv(d.end-(taps-1)*d.dilation, d.stride))
	}
	for tile := 0; tile*t.Rows < size && len(t.rowKinds) <= maxKinds; {
		k := kind{interval: interval{tile, tile + 1}, steps: min(t.Rows, size-tile*t.Rows)}
		for row := range k.steps {
			k.taps = append(k.taps, t.tapsAt(d, tile*t.Rows+row))
		}
		if k.taps[0].len() == taps {
			k.end = max(k.end, inside/t.Rows)
		}
		if n := len(t.rowKinds); n > 0 && slices.Equal(t.rowKinds[n-1].taps, k.taps) {
			t.rowKinds[n-1].end = k.end
		} else {
			t.rowKinds = append(t.rowKinds, k)
		}
		tile = k.end
	}
	return len(t.rowKinds) <= maxKinds
}

// tapsAt returns the taps along the rows that lie inside the image at an output.
func (t *tiling) tapsAt(d dim, out int) interval {
	taps := t.rowTaps()
	if !d.padded() {
		return interval{0, taps}
	}
	first, end := d.reach(affine.Const(out))
	return interval{min(max(first.Constant(), 0), taps), min(max(end.Constant(), 0), taps)}
}

// runs cuts the taps wherever a row enters or leaves the image, and drops those that no row has.
func (k kind) runs() []interval {
	var cuts []int
	for _, taps := range k.taps {
		cuts = append(cuts, taps.first, taps.end)
	}
	slices.Sort(cuts)
	var runs []interval
	for i := 1; i < len(cuts); i++ {
		if cuts[i-1] < cuts[i] && k.rowsWith(cuts[i-1]) > 0 {
			runs = append(runs, interval{cuts[i-1], cuts[i]})
		}
	}
	return runs
}

func (k kind) rowsWith(tap int) (rows int) {
	for _, taps := range k.taps {
		if taps.has(tap) {
			rows++
		}
	}
	return rows
}

// products counts the multiplications in the kernel's code.
func (t *tiling) products() int {
	rows, vectors := 0, 0
	for _, k := range t.rowKinds {
		for _, run := range k.runs() {
			rows += k.rowsWith(run.first) * max(t.Slide*run.len(), 1)
		}
	}
	for _, k := range t.laneKinds {
		vectors += affine.CeilDiv(k.steps, t.perVector)
	}
	return rows * vectors * t.sizes[t.shuffled]
}

// orderReduction follows the image's memory, as far as the unrolled loops and the borders allow.
func (t *tiling) orderReduction() {
	loops := schedule.SortedGroup(t.Task, t.K.Loops, schedule.MainLoad(t.image).Offset).Loops
	without := func(loop int) []int { return slices.DeleteFunc(loops, func(other int) bool { return other == loop }) }
	toEnd := func(loop int) { loops = append(without(loop), loop) }
	// Taps that may be skipped go outside, so that what remains of a packed filter is one run of memory.
	// A tap loop of one step is among them, since that step may be padding.
	for _, d := range slices.Backward(t.dims) {
		if d.padded() && (t.filterOnLanes && d.out != t.row || !slices.Contains(loops, d.tap)) {
			loops = slices.Insert(without(d.tap), 0, d.tap)
		}
	}
	if t.sizes[t.shuffled] > 1 {
		toEnd(t.shuffled)
		t.unrolled++
	}
	if t.Slide == 1 {
		toEnd(t.rowDim.tap)
		t.unrolled++
	} else if rolled := loops[:len(loops)-t.unrolled]; t.rowDim.padded() && t.unrolled == 0 && len(rolled) > 1 && rolled[len(rolled)-1] == t.rowDim.tap {
		// Runs of one tap would stand side by side, and LLVM would spill sums to keep the loads that they share.
		toEnd(slices.MaxFunc(rolled[:len(rolled)-1], func(a, b int) int { return cmp.Compare(t.sizes[a], t.sizes[b]) }))
	}
	t.reduction = loops
}
