package halo

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// output is how a block's sums leave. They take the place of the patch, in lines
// that run the way the result does, and all threads then finish vectors along those lines.
type output struct {
	task         *fuse.Task // whose Carried is of type staged
	staged       ir.Type
	channelsLast bool
	live         int // a bundle's channels in the block
	lines, pitch int
	width        int   // of the vectors that are stored
	shape        []int // of the block's result, as it is staged; the last dimension is a run in memory
	vectors      kernel.Deal
}

func (l *layout) shapeOutput() {
	o := &l.output
	o.task, o.staged = l.Narrowed()
	step := func(loop int) int { return schedule.Step(o.task.Stores[0].Offset, loop) }
	last := l.lastSide()
	if o.channelsLast, o.live = step(last.source.Out) != 1, l.M*l.WavesM; l.merged > 1 {
		o.live = l.rows()
	}
	channels, run := l.WavesG*o.live, affine.GCD(l.runOfChannels(l.Problem.M, step), o.live)
	length := channels
	o.lines, o.shape = l.cols*l.WavesN, append(l.tileShape(), channels)
	if n := len(l.axes); !o.channelsLast {
		o.lines, length, run = channels, affine.Product(l.tileShape()), affine.GCD(last.tile, last.outputs)
		o.shape = append([]int{channels}, l.tileShape()...)
		if above := l.patch.sides[max(n-2, 0)]; n > 1 && last.tile == last.outputs && above.outputs%above.tile == 0 && step(above.source.Out) == last.outputs {
			run *= above.tile
			o.shape = append(o.shape[:n-1], run)
		}
	}
	o.width = affine.GCD(run, max(l.Target.VectorBytes/ir.Bytes(o.task.Stores[0].Buffer.Elem), 1))
	vectors := slices.Clone(o.shape)
	vectors[len(vectors)-1] /= o.width
	o.vectors = kernel.NewDeal(vectors, l.threads(), l.Target.Wave)
	perUnit := unitBytes / ir.Bytes(o.staged)
	o.pitch = (affine.CeilDiv(length, perUnit) | 1) * perUnit // an odd number of units spreads the lines over the banks
}

func (l *layout) stagingBytes() int {
	return l.output.lines * l.output.pitch * ir.Bytes(l.output.staged)
}

// reusesPatch reports whether the sums take the place of the patch that they came from.
func (l *layout) reusesPatch() bool {
	return l.Rounds == 1 || l.stages() > 1 && l.stagingBytes() <= l.stageBytes()
}

func (l *layout) stagingOffset() int {
	if l.reusesPatch() {
		return 0
	}
	return l.stages() * l.stageBytes()
}

// staging is the sums' memory for one tile.
type staging struct {
	*block
	corner []affine.Expr
	memory kernel.Memory
	start  affine.Expr
}

func (b *block) stagingAfter(last visit) staging {
	size := ir.Bytes(b.output.staged)
	s := staging{block: b, corner: last.corner, memory: b.k.Shared(b.output.staged, (b.sharedBytes()-b.stagingOffset())/size, b.stagingOffset())}
	if b.Rounds > 1 && b.reusesPatch() {
		s.start = last.stage.Mul(ir.Bytes(b.Elem())).FloorDiv(size)
	}
	return s
}

// channelOf returns the output channel that a row of an instruction stands for.
// A lane of mma.sync has two rows 8 apart; as neighbouring channels, they are staged together.
func (l *layout) channelOf(row affine.Expr) affine.Expr {
	if l.in.Family != target.MMASync || !l.output.channelsLast {
		return row
	}
	return row.Mod(8).Mul(2).Add(row.FloorDiv(8))
}

// sumAt returns the channel in its bundle, and the number, of the output that an element of one of the lane's fragments holds.
func (b *block) sumAt(fragment, element affine.Expr) (channel, number affine.Expr) {
	at, across := b.in.D.Map.Apply([]affine.Expr{b.k.Lane(), element}), b.cols/b.in.N
	return b.waveM.Mul(b.M).Add(fragment.FloorDiv(across).Mul(b.in.M), b.channelOf(at[0])), fragment.Mod(across).Mul(b.in.N).Add(at[1])
}

// put stages sums that are neighbours in a line.
func (s staging) put(channel, number affine.Expr, sums *ir.Value) {
	o := s.output
	inside, channel := bounds{}.and(channel, o.live), s.waveG.Mul(o.live).Add(channel)
	place := s.waveN.Mul(s.cols).Add(number).Mul(o.pitch).Add(channel)
	if run := kernel.Len(sums); !o.channelsLast {
		at, isOutput := s.locate(s.waveN, number)
		pixel := affine.Linearize(at, s.tileShape()).FloorDiv(run).Mul(run)
		place, inside = channel.Mul(o.pitch).Add(pixel), append(inside, isOutput...)
	}
	s.k.Store(s.memory, s.start.Add(place), s.k.Convert(sums, o.staged), inside...)
}

// runs returns the elements of a fragment, in groups that are neighbours in a line.
func (l *layout) runs() [][]int {
	coordinates := func(element int) (line, along int) {
		row, col := l.in.D.At(affine.Const(0), element)
		if l.output.channelsLast {
			return col.Constant(), l.channelOf(row).Constant()
		}
		return row.Constant(), col.Constant()
	}
	key := func(element int) int { line, along := coordinates(element); return line*2*max(l.in.M, l.in.N) + along }
	order, _ := affine.Identity(l.in.D.Len).Picked()
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(key(a), key(b)) })
	run := 1
	for run < len(order) && key(order[run]) == key(order[0])+run {
		run++
	}
	if last := l.lastSide(); l.output.channelsLast {
		run = affine.GCD(run, l.output.live)
	} else if run = affine.GCD(run, l.waveTile()[len(l.axes)-1]); l.patch.cut < len(l.axes)-1 {
		run = affine.GCD(run, last.extent)
	}
	return slices.Collect(slices.Chunk(order, run))
}

// finish applies the epilogue to the wave's fragments of a tile, and stores them.
func (b *block) finish(last visit, fragments []*ir.Value) {
	k, o, runs, s := b.k, b.output, b.runs(), b.stagingAfter(last)
	if b.reusesPatch() {
		k.Barrier() // it is still being read
	}
	for i, fragment := range fragments {
		for _, run := range runs {
			channel, number := b.sumAt(affine.Const(i), affine.Const(run[0]))
			s.put(channel, number, k.Pick(fragment, len(run), func(j int) int { return run[j] }))
		}
	}
	if b.mayNeedRepair() {
		s.repair(fragments)
	}
	k.Barrier()
	for at, mine := range o.vectors.Points(k) {
		k.If(mine, func() { s.drain(at) })
	}
}

// drain finishes one of the staged vectors.
func (s staging) drain(at []affine.Expr) {
	o, last := s.output, len(at)-1
	at[last] = at[last].Mul(o.width)
	var channel, place affine.Expr
	var pixel []affine.Expr
	if o.channelsLast {
		pixel, channel = at[:last], at[last].Add(kernel.Element(o.width))
		place = s.line(pixel).Mul(o.pitch).Add(at[last])
	} else {
		flat := affine.Linearize(at[1:], o.shape[1:])
		channel, place = at[0], at[0].Mul(o.pitch).Add(flat)
		if pixel = append(slices.Clone(at[1:last]), at[last].Add(kernel.Element(o.width))); len(pixel) < len(s.axes) {
			pixel = append(pixel[:last-1], affine.Delinearize(pixel[last-1], s.tileShape()[last-1:])...)
		}
	}
	points := kernel.Points{Task: o.task, At: s.point(channel.FloorDiv(o.live), channel.Mod(o.live), pixel), Width: o.width}
	s.k.Finish(points, s.k.Load(s.memory, s.start.Add(place), o.width))
}

// line returns where a pixel of the tile is staged when channels come last: at its number, after those of the waves before.
func (l *layout) line(pixel []affine.Expr) affine.Expr {
	var line affine.Expr
	for i, at := range pixel {
		if i == l.patch.cut && l.WavesN > 1 {
			line, at = line.Add(at.FloorDiv(l.patch.waveShare).Mul(l.cols)), at.Mod(l.patch.waveShare)
		}
		line = line.Add(at.Mul(l.patch.sides[i].pitch))
	}
	return line
}

// point returns the task's point for a bundle, a channel and a pixel of the tile.
func (s staging) point(bundle, channel affine.Expr, pixel []affine.Expr) []affine.Expr {
	group, channel := s.ungroup(s.firstBundle.Add(bundle), s.tileM.Mul(s.output.live).Add(channel), s.Problem.M.Len())
	at := s.Problem.M.Spread(s.Batch.Spread(s.Splits.Spread(s.Origin(), s.part), group), channel)
	for i, a := range s.axes {
		at[a.source.Out] = s.corner[i].Add(pixel[i])
	}
	return at
}
