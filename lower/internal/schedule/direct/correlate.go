package direct

import (
	"iter"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
)

// Correlate is the weight gradient in which each thread sums a whole window in registers.
// It slides over its tiles as in Slide, and the threads of a block then add their sums up in order.
var Correlate = schedule.Schedule{Blank: correlatePlan{}, Propose: proposeCorrelations}

type correlatePlan struct {
	Vector int `plan:"v"` // as in slidePlan
	Height int `plan:"h"`
	Width  int `plan:"w"`
	Steps  int `plan:"steps"`
	Lanes  int `plan:"c"`
	Slots  int `plan:"tiles"`
	Split  int `plan:"split"`
}

func (correlatePlan) Schedule() string { return "correlate" }

// correlator is a plan worked out for a problem.
type correlator struct {
	block
	leadIn, step, gradient []run
	split                  int
}

func (c correlatePlan) layOut(p *schedule.Problem) (*correlator, error) {
	s, err := asWeightGradient(p)
	if err != nil {
		return nil, err
	}
	t, err := newTiling(s, c.Vector, c.Height, c.Width, c.Steps)
	if err != nil {
		return nil, err
	}
	b, err := newBlock(t, c.Lanes, c.Slots)
	if err != nil {
		return nil, err
	}
	_, err = schedule.StepsPerPart(b.rows(), c.Split)
	return newCorrelator(t).in(b, c.Split), err
}

func newCorrelator(t *tiling) correlator {
	return correlator{
		leadIn: t.cellRuns(0, t.lead()), step: t.cellRuns(t.lead(), t.span(t.slide)),
		gradient: t.pixelRuns(func(along schedule.Group) int { return t.Width(t.other, along) }),
	}
}

func (l correlator) in(b block, split int) *correlator {
	l.block, l.split = b, split
	return &l
}

func (c correlatePlan) Build(p *schedule.Problem) []*kernel.Kernel {
	return schedule.Split(p, c.Split, func(p *schedule.Problem) []*kernel.Kernel {
		l, _ := c.layOut(p)
		return []*kernel.Kernel{kernel.Build(p.Target, p.Task.Loc, l.footprint().launch(), l.body)}
	})
}

func (l *correlator) body(k *kernel.Builder) {
	seat, part := l.seat(k, k.BlockID().Mod(l.columns())), k.Opaque(k.BlockID().FloorDiv(l.columns()))
	vector := k.Min(seat.firstVector.Add(seat.lane), l.vectors()-1)
	sums := slices.Repeat([]*ir.Value{k.Zeros(l.Sum(), l.vector)}, l.window().Len())
	sums = k.ForRange(part.Mul(l.slots).Add(seat.slot), affine.Const(l.tiles()), l.split*l.slots, sums, func(tile affine.Expr, sums []*ir.Value) []*ir.Value {
		return l.correlate(k, l.cursorAt(vector, opaque(k, affine.Delinearize(tile, l.counts()))), sums)
	})
	l.gather(k, seat, part, sums)
}

// correlate adds a tile's products to the sums. The loop carries them, the loads for the next step, and the cells that it shares with this one.
func (l *correlator) correlate(k *kernel.Builder, start cursor, sums []*ir.Value) []*ir.Value {
	load := func(c cursor) []*ir.Value {
		values := c.load(k, l.step)
		for _, r := range l.gradient {
			points := c.pixels(r)
			values = append(values, l.inFlight(k, k.Eval(points.Factor(l.other), points.Width)))
		}
		return values
	}
	cells := l.cellsOf(k, l.leadIn, start.load(k, l.leadIn))
	first := load(start)
	return k.For(l.steps, slices.Concat(sums, first, valuesOf(cells)), func(step affine.Expr, carried []*ir.Value) []*ir.Value {
		sums, loaded, shared := slices.Clone(carried[:len(sums)]), carried[len(sums):][:len(first)], carried[len(sums)+len(first):]
		next := loaded
		if l.steps > 1 {
			next = load(start.after(k.Min(step.Plus(1), l.steps-1)))
			k.KeepOrder()
		}
		for i := range cells {
			cells[i].value = shared[i]
		}
		all := slices.Concat(cells, l.cellsOf(k, l.step, loaded))
		l.multiply(k, start.after(step), all, l.cellsOf(k, l.gradient, loaded[len(l.step):]), sums)
		return slices.Concat(sums, next, l.handOn(cells, all))
	})[:len(sums)]
}

// handOn returns what the next step finds in the cells that it shares with this one.
func (l *correlator) handOn(shared, all []held) []*ir.Value {
	values := valuesOf(shared)
	for i, next := range shared {
		at := slices.Clone(next.at)
		at[l.slide] += l.tile[l.slide] * l.axes[l.slide].stride
		if now := slices.IndexFunc(all, func(h held) bool { return h.depth == next.depth && slices.Equal(h.at, at) }); now >= 0 {
			values[i] = all[now].value
		}
	}
	return values
}

func (l *correlator) multiply(k *kernel.Builder, c cursor, cells, gradient []held, sums []*ir.Value) {
	for _, x := range cells {
		for pixel, tap := range l.meetings(x.at, x.depth, l.tile) {
			sum := k.MulAdd(x.value, gradient[flat(pixel, l.tile)].value, sums[tap])
			// The gradient is zero past its end, but zero times a cell that is not finite would still spoil the sum.
			if exists := k.Holds(c.exists(constants(pixel))...); exists != nil {
				sum = k.Op(arith.SelectOp, sum.Type(), k.Splat(exists, l.vector), sum, sums[tap])
			}
			sums[tap] = sum
		}
	}
}

// exists returns the bounds under which a pixel of the tile is one of the problem's.
func (c cursor) exists(pixel []affine.Expr) []fuse.Bound {
	var bounds []fuse.Bound
	for i, a := range c.axes {
		if at := c.corner[i].Add(pixel[i].Mul(a.dilation)); !at.Within(a.pixels) {
			bounds = append(bounds, fuse.Bound{Index: at, Size: a.pixels})
		}
	}
	return bounds
}

// tapPitch returns the elements that the threads' sums for one tap take in shared memory: an odd number of vectors.
func (l *correlator) tapPitch() int { return (l.lanes*l.slots | 1) * l.vector }

// gather adds up the sums of the threads that share a channel, and stores them.
func (l *correlator) gather(k *kernel.Builder, s seat, part affine.Expr, sums []*ir.Value) {
	const unroll = 16
	window, channels := l.window(), l.lanes*l.vector
	table := k.Shared(l.Sum(), len(sums)*l.tapPitch(), 0)
	k.If(kernel.Below(s.slot, l.slots), func() {
		for tap, sum := range sums {
			k.Store(table, k.ThreadID().Mul(l.vector).Plus(tap*l.tapPitch()), sum)
		}
	})
	k.Barrier()
	k.ForRange(k.ThreadID(), affine.Const(channels*len(sums)), k.Threads(), nil, func(output affine.Expr, _ []*ir.Value) []*ir.Value {
		channel, tap := k.Opaque(output.FloorDiv(len(sums))), k.Opaque(output.Mod(len(sums)))
		add := func(first affine.Expr, n int, total *ir.Value) *ir.Value {
			for slot := range n {
				total = arith.Add(k.Builder, total, k.Load(table, tap.Mul(l.tapPitch()).Add(first.Plus(slot).Mul(channels), channel), 1))
			}
			return total
		}
		total := k.For(l.slots/unroll, []*ir.Value{k.Zeros(l.Sum(), 1)}, func(i affine.Expr, total []*ir.Value) []*ir.Value {
			return []*ir.Value{add(i.Mul(unroll), unroll, total[0])}
		})[0]
		at := l.channels.Spread(l.Splits.Spread(l.Origin(), part), s.firstVector.Mul(l.vector).Add(channel))
		k.Finish(l.Points(window.Spread(at, tap), 1), add(affine.Const(l.slots/unroll*unroll), l.slots%unroll, total))
		return nil
	})
}

func (l *correlator) footprint() footprint {
	widened := l.vector * (l.window().Len() + len(l.leadIn) + len(l.step) + affine.Product(l.tile))
	if !l.isChannelsLast() {
		widened = l.window().Len() + elementsIn(l.leadIn) + elementsIn(l.step) + affine.Product(l.tile)
	}
	registers := widened + l.words(l.step) + l.words(l.gradient) + spareRegisters
	return footprint{l.Target, l.columns() * l.split, l.threads(), registers, l.window().Len() * l.tapPitch() * ir.Bytes(l.Sum())}
}

func (c correlatePlan) Estimate(p *schedule.Problem) (float64, error) { return estimate(c.layOut(p)) }

func (l *correlator) seconds() float64 {
	const perTile, perStep, perSum = 50, 12, 4
	step := l.products() + l.loadInstructions(l.step) + l.loadInstructions(l.gradient) + l.vector*elementsIn(l.leadIn) + perStep
	anywhere := l.anyCursor().after(l.anyStep())
	for pixel := range box(l.tile) {
		if anywhere.exists(constants(pixel)) != nil {
			step += l.vector * l.window().Len()
		}
	}
	wave, rounds := l.firstWave(), affine.CeilDiv(l.rows(), l.split)
	gradient := wave.loadTraffic(wave.pixels(l.gradient[0]).Place(l.other), l.gradient[0], inGlobal)
	tile := wave.cellTraffic(l.step, inGlobal, len(l.leadIn)+l.steps*len(l.step)).plus(gradient.times(l.steps * len(l.gradient)))
	return l.SplitSeconds(l.split) + l.footprint().seconds(l.Problem, effort{
		instructions: rounds*(perTile+l.loadInstructions(l.leadIn)+l.steps*step) + perSum*(l.vector*l.window().Len()+l.slots),
		trips:        rounds * l.steps,
		traffic:      tile.times(rounds),
		piece:        l.piece(),
	})
}

func proposeCorrelations(p *schedule.Problem) iter.Seq[schedule.Plan] {
	var list shortlist
	if s, err := asWeightGradient(p); err == nil {
		for t := range s.tilings() {
			runs := newCorrelator(t)
			height, width := t.sides()
			for _, b := range t.blocks() {
				split := evenSplit(b.rows(), runs.in(b, 1).footprint())
				list.consider(t.family(), correlatePlan{t.vector, height, width, t.steps, b.lanes, b.slots, split}, runs.in(b, split))
			}
		}
	}
	return list.best()
}

// evenSplit returns into how many parts to cut so many steps, so that the blocks of all parts just fill the chip.
func evenSplit(steps int, onePart footprint) int {
	const maxParts = 1024
	parts := min(max(onePart.target.Units*onePart.room()/onePart.blocks, 1), maxParts)
	return affine.CeilDiv(steps, affine.CeilDiv(steps, parts))
}
