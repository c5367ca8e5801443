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
	width        int // of the vectors that are stored
}

func (l *layout) shapeOutput() {
	o := &l.output
	o.task, o.staged = l.Narrowed()
	step := func(loop int) int { return schedule.Step(o.task.Stores[0].Offset, loop) }
	last := l.lastSide()
	if o.channelsLast, o.live = step(last.source.Out) != 1, l.plan.M*l.WavesM; l.merged > 1 {
		o.live = l.rows()
	}
	length, run := l.WavesG*o.live, affine.GCD(l.runOfChannels(l.Problem.M, step), o.live)
	if o.lines = l.cols * l.WavesN; !o.channelsLast {
		o.lines, length, run = length, affine.Product(l.tileShape()), affine.GCD(last.tile, last.outputs)
		if n := len(l.axes); n > 1 && last.tile == last.outputs {
			if above := l.patch.sides[n-2]; above.outputs%above.tile == 0 && step(above.source.Out) == last.outputs {
				run *= above.tile
			}
		}
	}
	o.width = affine.GCD(run, max(l.Target.VectorBytes/ir.Bytes(o.task.Stores[0].Buffer.Elem), 1))
	perUnit := unitBytes / ir.Bytes(o.staged)
	o.pitch = (affine.CeilDiv(length, perUnit) | 1) * perUnit // an odd number of units spreads the lines over the banks
}

func (l *layout) tileShape() []int {
	shape := make([]int, len(l.axes))
	for i, s := range l.patch.sides {
		shape[i] = s.tile
	}
	return shape
}

func (l *layout) stagingBytes() int { return l.output.lines * l.output.pitch * ir.Bytes(l.output.staged) }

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
	return b.waveM.Mul(b.plan.M).Add(fragment.FloorDiv(across).Mul(b.in.M), b.channelOf(at[0])),
		b.waveN.Mul(b.cols).Add(fragment.Mod(across).Mul(b.in.N), at[1])
}

// stage puts sums that are neighbours in a line at their place.
func (b *block) stage(channel, number affine.Expr, sums *ir.Value) {
	o := b.output
	inside, channel := bounds{}.and(channel, o.live), b.waveG.Mul(o.live).Add(channel)
	place := number.Mul(o.pitch).Add(channel)
	if run := kernel.Len(sums); !o.channelsLast {
		at, isOutput := b.locate(number)
		pixel := affine.Linearize(at, b.tileShape()).FloorDiv(run).Mul(run)
		place, inside = channel.Mul(o.pitch).Add(pixel), append(inside, isOutput...)
	}
	b.k.Store(b.staging(), place, b.k.Convert(sums, o.staged), inside...)
}

func (b *block) staging() kernel.Memory {
	return b.k.Shared(b.output.staged, b.output.lines*b.output.pitch, 0)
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
	} else if run = affine.GCD(run, last.tile); affine.Product(l.tileShape()) > last.tile {
		run = affine.GCD(run, last.extent)
	}
	return slices.Collect(slices.Chunk(order, run))
}

// finish applies the epilogue to the wave's fragments and stores them.
func (b *block) finish(fragments []*ir.Value) {
	k, o, runs := b.k, b.output, b.runs()
	k.Barrier() // the patch is still being read
	for i, fragment := range fragments {
		for _, run := range runs {
			channel, number := b.sumAt(affine.Const(i), affine.Const(run[0]))
			b.stage(channel, number, k.Pick(fragment, len(run), func(j int) int { return run[j] }))
		}
	}
	if b.mayNeedRepair() {
		b.repair(fragments)
	}
	k.Barrier()

	channels, pixels := b.WavesG*o.live, affine.Product(b.tileShape())
	vectors := channels * pixels / o.width
	for first := 0; first < vectors; first += k.Threads() {
		k.If(kernel.Below(k.ThreadID().Plus(first), vectors), func() {
			flat := k.ThreadID().Plus(first).Mul(o.width)
			channel, pixel := flat.FloorDiv(pixels), flat.Mod(pixels)
			place := channel.Mul(o.pitch).Add(pixel)
			if o.channelsLast {
				pixel, channel = flat.FloorDiv(channels), flat.Mod(channels)
				place, channel = b.number(pixel).Mul(o.pitch).Add(channel), channel.Add(kernel.Element(o.width))
			} else {
				pixel = pixel.Add(kernel.Element(o.width))
			}
			at := b.point(channel.FloorDiv(o.live), channel.Mod(o.live), affine.Delinearize(pixel, b.tileShape()))
			k.Finish(kernel.Points{Task: o.task, At: at, Width: o.width}, k.Load(b.staging(), place, o.width))
		})
	}
}

// number returns the number of the tile's n-th output.
func (l *layout) number(n affine.Expr) affine.Expr {
	var number affine.Expr
	for i, at := range affine.Delinearize(n, l.tileShape()) {
		number = number.Add(at.Mul(l.patch.sides[i].pitch))
	}
	return number
}

// point returns the task's point for a bundle, a channel and a pixel of the block.
func (b *block) point(bundle, channel affine.Expr, pixel []affine.Expr) []affine.Expr {
	group, channel := b.ungroup(b.firstBundle.Add(bundle), b.tileM.Mul(b.output.live).Add(channel), b.Problem.M.Len())
	at := b.Problem.M.Spread(b.Batch.Spread(b.Splits.Spread(b.Origin(), b.part), group), channel)
	for i, a := range b.axes {
		at[a.source.Out] = b.corner[i].Add(pixel[i])
	}
	return at
}
