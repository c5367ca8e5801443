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

// Planes is the convolution for channels first, where each channel of an image is a plane of its own.
//
// A block takes a few whole planes, or a band of one. Either is one stretch of memory, which passes through
// shared memory in aligned vectors however short or odd the rows are. Threads slide over it there.
var Planes = schedule.Schedule{Blank: planesPlan{}, Propose: proposePlanes}

type planesPlan struct {
	Height int `plan:"h"` // a thread's tile
	Width  int `plan:"w"`
	Steps  int `plan:"steps"`
	Planes int `plan:"planes"` // of a block
	Bands  int `plan:"bands"`  // into which a plane is cut
	In     int `plan:"in"`     // 1 if the image passes through shared memory
	Out    int `plan:"out"`    // 1 if the result does
}

func (planesPlan) Schedule() string { return "planes" }

// planer is a plan worked out for a problem.
type planer struct {
	*convolver
	filter        filterTable
	outer         int   // the number of axes that are slower than the channels
	grid, seats   []int // blocks, and threads of a block: along each axis, with the channels after the outer ones
	image, result *stretch
}

func (c planesPlan) layOut(p *schedule.Problem) (*planer, error) {
	s, err := asConvolution(p)
	if err != nil {
		return nil, err
	}
	t, err := newTiling(s, 1, c.Height, c.Width, c.Steps)
	if err != nil {
		return nil, err
	}
	return c.arrange(newConvolver(t))
}

// outerAxes returns how many axes are slower in the result than the channels.
func (s *stencil) outerAxes() int {
	if s.channels.Len() == 1 {
		return s.slidingAxis()
	}
	loop, _ := s.channels.Fastest()
	step := func(loop int) int { return schedule.Step(s.Task.Stores[0].Offset, loop) }
	if i := slices.IndexFunc(s.axes, func(a axis) bool { return step(a.pixel) < step(loop) }); i >= 0 {
		return i
	}
	return len(s.axes)
}

func (c planesPlan) arrange(v *convolver) (*planer, error) {
	l := &planer{convolver: v, filter: filterTable{v.tiling, c.Planes}, outer: v.outerAxes()}
	switch {
	case l.outer > v.slide || affine.Product(v.tile[:l.outer]) > 1:
		return nil, errors.New("it needs a tile within one plane of a result that has its channels first")
	case c.In > 1 || c.Out > 1:
		return nil, errors.New("in and out must be 0 or 1")
	case c.Planes < 1 || c.Planes > v.channels.Len() || c.Bands < 1 || min(c.Planes, c.Bands) > 1:
		return nil, fmt.Errorf("a block takes 1 to %d whole planes, or a band of one", v.channels.Len())
	}
	counts, phases := v.counts(), v.axes[l.outer].phases()
	band := affine.CeilDiv(counts[l.outer]/phases, c.Bands) * phases
	l.seats = slices.Concat(ones(l.outer), []int{c.Planes, band}, counts[l.outer+1:])
	l.grid = slices.Insert(counts, l.outer, v.channels.Len())
	for i := range l.grid {
		l.grid[i] = affine.CeilDiv(l.grid[i], l.seats[i])
	}
	if threads := affine.Product(l.seats); threads > maxThreads {
		return nil, fmt.Errorf("a block has %d tiles, but at most %d threads", threads, maxThreads)
	}
	var err error
	if c.In == 1 {
		l.image, err = l.imageStretch()
	}
	if c.Out == 1 && err == nil {
		l.result, err = l.resultStretch()
	}
	return l, err
}

func (l *planer) planes() int { return l.seats[l.outer] }

// bandPixels returns the extent of a block along the slowest axis of a plane.
func (l *planer) bandPixels() int {
	a := l.axes[l.outer]
	return min(l.seats[l.outer+1]/a.phases()*l.reach(l.outer)*a.dilation, a.pixels)
}

// cursorOf returns the tile at an index into the grid and one into the seats.
func (l *planer) cursorOf(block, seat []affine.Expr, settle func(index affine.Expr, count int) affine.Expr) cursor {
	index := make([]affine.Expr, len(block))
	for i, count := range slices.Insert(l.counts(), l.outer, l.channels.Len()) {
		index[i] = settle(block[i].Mul(l.seats[i]).Add(seat[i]), count)
	}
	channel := index[l.outer]
	return l.cursorAt(channel, slices.Delete(index, l.outer, l.outer+1))
}

func asItIs(index affine.Expr, _ int) affine.Expr { return index }

// cornerOf returns the tile of a block's first thread.
func (l *planer) cornerOf(block []affine.Expr) cursor {
	return l.cursorOf(block, make([]affine.Expr, len(block)), asItIs)
}

// anyBlock returns a variable for each index into the grid, from that number on.
func (l *planer) anyBlock(first int) []affine.Expr {
	block := make([]affine.Expr, len(l.grid))
	for i, count := range l.grid {
		block[i] = affine.Loop(first+i, count)
	}
	return block
}

// imageStretch returns the part of the image's main array that a block reads.
func (l *planer) imageStretch() (*stretch, error) {
	// Variables from 1 on range over what one block reads, and those after them over the blocks.
	positions := make([]affine.Expr, len(l.axes))
	plane, depth, block := affine.Loop(1, l.planes()), affine.Loop(2, l.depth.Len()), 3+len(l.axes)
	corner := l.cornerOf(l.anyBlock(block))
	for i, a := range l.axes {
		switch {
		case i < l.outer:
			positions[i] = corner.position(i, 0)
		case l.grid[i+1] > 1:
			positions[i] = corner.position(i, 0).Add(affine.Loop(3+i, (l.bandPixels()-1)*a.stride+(a.taps-1)*a.dilation+1))
		default:
			positions[i] = affine.Loop(3+i, max(a.high-a.low, 1)).Plus(a.low)
		}
	}
	load := schedule.MainLoad(l.imageAt(l.access, l.depth.Spread(l.channels.Spread(l.Origin(), corner.channel.Add(plane)), depth), positions))
	return newStretch(l.Target, load, block)
}

// resultStretch returns the part of the result that a block writes.
func (l *planer) resultStretch() (*stretch, error) {
	store, dense := l.Task.Stores[0], l.channels
	for _, a := range l.axes[l.outer:] {
		dense = schedule.GroupOf(l.Task, append(slices.Clone(dense.Loops), a.pixel)...)
	}
	for i, loop := range dense.Loops {
		if step, _ := store.Offset.Coef(loop); dense.Sizes[i] > 1 && step != affine.Product(dense.Sizes[i+1:]) || len(l.Task.Stores) > 1 || len(store.Bounds) > 0 {
			return nil, errors.New("out=1 needs a single result whose planes have no gaps")
		}
	}
	const block = 2
	first := l.cornerOf(l.anyBlock(block)).pixels(run{first: make([]int, len(l.axes)), length: 1})
	elements := affine.Loop(1, l.planes()*l.bandPixels()*l.layerLen())
	return newStretch(l.Target, fuse.Load{Buffer: store.Buffer, Offset: store.Offset.Substitute(first.At).Add(elements)}, block)
}

// layerLen returns the number of pixels in a plane that share their place on its slowest axis.
func (l *planer) layerLen() int {
	n := 1
	for _, a := range l.axes[l.outer+1:] {
		n *= a.pixels
	}
	return n
}

// resultLen returns how many elements of its stretch a block writes. The last in an image or a plane may have fewer.
func (l *planer) resultLen(k *kernel.Builder, corner cursor) affine.Expr {
	pixels, first, all, each := l.axes[l.outer].pixels, corner.corner[l.outer], l.axes[l.outer].pixels, l.bandPixels()
	if l.planes() > 1 {
		first, all, each = corner.channel.Mul(pixels), l.channels.Len()*pixels, l.planes()*pixels
	}
	if all%each == 0 {
		return affine.Const(each * l.layerLen())
	}
	return k.Min(first.Mul(-1).Plus(all), each).Mul(l.layerLen())
}

func (l *planer) footprint() footprint {
	threads := affine.RoundUp(affine.Product(l.seats), l.Target.Wave)
	return footprint{l.Target, affine.Product(l.grid), threads, l.registers(), l.filter.bytes() + l.image.bytes() + l.result.bytes()}
}

func (c planesPlan) Build(p *schedule.Problem) []*kernel.Kernel {
	l, _ := c.layOut(p)
	return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, l.footprint().launch(), l.body)}
}

func (l *planer) body(k *kernel.Builder) {
	block := opaque(k, affine.Delinearize(k.BlockID(), l.grid))
	seat := opaque(k, affine.Delinearize(k.Min(k.ThreadID(), affine.Product(l.seats)-1), l.seats))
	mine := kernel.Below(k.ThreadID(), affine.Product(l.seats))
	start, corner := l.cursorOf(block, seat, func(index affine.Expr, count int) affine.Expr {
		mine = append(mine, fuse.Bound{Index: index, Size: count})
		return k.Min(index, count-1)
	}), l.cornerOf(block)

	prepare := func(awaitImage func()) {
		l.filter.fill(k, corner.channel)
		awaitImage()
		k.Barrier()
	}
	if l.image != nil {
		image := l.image.at(k, block, l.filter.bytes())
		main := schedule.MainLoad(l.stencil.image)
		l.stencil.image = fuse.Rewrite(l.stencil.image, func(f fuse.Formula) fuse.Formula {
			if f == main {
				return fuse.Load{Buffer: image.alias, Offset: main.Offset}
			}
			return f
		})
		prepare(image.fetch())
	}
	var result staged
	if l.result != nil {
		result = l.result.at(k, block, l.filter.bytes()+l.image.bytes())
		problem, task := *l.Problem, *l.Task
		task.Stores = []fuse.Store{{Buffer: result.alias, Offset: task.Stores[0].Offset, Value: task.Stores[0].Value}}
		l.Problem, problem.Task = &problem, &task
	}
	l.convolve(k, start, mine, func() []*ir.Value {
		if l.image == nil {
			prepare(func() {})
		}
		return l.filter.read(k, seat[l.outer])
	})
	if l.result != nil {
		k.Barrier()
		result.flush(l.resultLen(k, corner))
	}
}

func (c planesPlan) Estimate(p *schedule.Problem) (float64, error) { return estimate(c.layOut(p)) }

func (l *planer) seconds() float64 {
	const perVector, perStretch = 8, 30
	f := l.footprint()
	e := effort{instructions: l.instructions() + l.filter.instructions(f.threads), trips: l.busy + 1}
	kind := func(s *stretch) memoryKind {
		if s == nil {
			return inGlobal
		}
		e.instructions += perStretch + perVector*affine.CeilDiv(s.vectors(), f.threads)
		e.traffic = e.plus(streamed(s.bytes() * l.Target.Wave / f.threads))
		return inShared
	}
	wave := l.cursorOf(make([]affine.Expr, len(l.grid)), affine.Delinearize(l.anyLane(), l.seats), asItIs)
	loads, stores := l.traffic(wave, kind(l.image), kind(l.result))
	if e.traffic = e.plus(loads).plus(stores); l.image != nil {
		e.trips, e.inTurn = 2, true
	}
	return f.seconds(l.Problem, e)
}

func proposePlanes(p *schedule.Problem) iter.Seq[schedule.Plan] {
	var list shortlist
	s, err := asConvolution(p)
	if err != nil || s.isChannelsLast() || s.outerAxes() > s.slidingAxis() {
		return list.best()
	}
	for t := range s.tilings() {
		v, tiles := newConvolver(t), affine.Product(t.counts()[s.outerAxes():])
		height, width := t.sides()
		for choice := range combinations([][]int{{128, 256}, {0, 1}, {0, 1}}) {
			threads := choice[0]
			c := planesPlan{height, width, t.steps, s.wholePlanes(threads / tiles), max(tiles/threads, 1), choice[1], choice[2]}
			if l, err := c.arrange(v); err == nil {
				list.consider(t.family(), c, l)
			}
		}
	}
	return list.best()
}

// wholePlanes returns a number of planes near limit that cuts the channels evenly, and keeps a group's together.
func (s *stencil) wholePlanes(limit int) int {
	if limit < s.N.Len() {
		return affine.GCD(max(limit, 1), s.N.Len())
	}
	return evenCuts(s.channels.Len()/s.N.Len(), limit/s.N.Len())[0] * s.N.Len()
}
