package schedule

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// Drain is the epilogue of the schedules that use matrix instructions.
//
// An instruction scatters each row of its result over many lanes. So a wave
// passes its sums through a slab of shared memory of its own, a few fragments at
// a time, and reads them back as vectors that lie along the output.
type Drain struct {
	task   *fuse.Task // whose Carried is of type staged
	target target.Target
	in     target.Instruction
	staged ir.Type
	width  int // of the vectors that are stored
	run    int // elements of a fragment that lie side by side in a row
	chunk  int // fragments in the slab
	direct bool
}

// slabRowBytes is the length of a slab's rows.
const slabRowBytes = 128

// NewDrain plans the epilogue for fragments of in whose columns count through a group.
func NewDrain(p *Problem, in target.Instruction, columns Group) Drain {
	d := Drain{target: p.Target, in: in, run: in.D.Run()}
	d.task, d.staged = p.Narrowed()
	d.width = StoreWidth(d.task, columns, min(p.Target.VectorBytes/ir.Bytes(d.task.Stores[0].Buffer.Elem), in.N))
	d.chunk = max(slabRowBytes/(in.N*ir.Bytes(d.staged)), 1)
	sideBySide := in.Family == target.FMA || in.Family == target.MMASync // neighbouring lanes share a row
	if d.direct = sideBySide && d.run*ir.Bytes(d.staged) >= 8 && d.width >= d.run; d.direct {
		d.width = d.run // the lanes already fill whole sectors
	}
	return d
}

// Narrowed returns the task with the rounding moved out of its epilogue, if that is all it does with the sum,
// and the type in which it then takes the sum. Half as many bytes need be staged.
func (p *Problem) Narrowed() (*fuse.Task, ir.Type) {
	task := p.Task
	sum := fuse.Formula(fuse.Carried{Elem: task.Product.Sum})
	users := slices.DeleteFunc(fuse.Parts(task.Epilogue()...), func(f fuse.Formula) bool {
		return !slices.Contains(fuse.Children(f), sum)
	})
	if len(users) != 1 || slices.Contains(task.Epilogue(), sum) || ir.Bits(users[0].Type()) != 16 ||
		users[0] != fuse.Op(arith.TruncFOp, users[0].Type(), sum) {
		return task, sum.Type()
	}
	rest := *task
	rest.Stores = slices.Clone(task.Stores)
	for i := range rest.Stores {
		rest.Stores[i].Value = fuse.Rewrite(rest.Stores[i].Value, func(f fuse.Formula) fuse.Formula {
			if f == users[0] {
				return fuse.Carried{Elem: f.Type()}
			}
			return f
		})
	}
	return &rest, users[0].Type()
}

// Width returns the number of elements in each store.
func (d Drain) Width() int { return d.width }

// SlabBytes returns the shared memory that each wave needs.
func (d Drain) SlabBytes() int {
	if d.direct {
		return 0
	}
	return d.in.M * d.lines(d.chunk).Pitch() * ir.Bytes(d.staged)
}

// lines lays out a slab of so many fragments. AMD serves wide reads to lanes of distant rows together, which padding does not keep apart.
func (d Drain) lines(fragments int) Lines {
	if d.target.Vendor == target.AMD {
		return SwizzledLines(d.target, d.staged, fragments*d.in.N)
	}
	return PaddedLines(d.target, d.staged, d.chunk*d.in.N)
}

// Slabs says where in shared memory the waves of a block stage their sums.
type Slabs struct {
	ByteOffset int
	Wave       affine.Expr // from 0
}

// Row finishes a row of fragments that lie side by side. at gives the point of
// the task for each row and column of them; it may be out of range.
func (d Drain) Row(k *kernel.Builder, slabs Slabs, fragments []*ir.Value, at func(row, col affine.Expr) []affine.Expr) {
	finish := func(row, col affine.Expr, sums *ir.Value) {
		k.Finish(kernel.Points{Task: d.task, At: at(row, col.Add(kernel.Element(d.width))), Width: d.width}, sums)
	}
	if d.direct {
		d.eachRun(k, fragments, finish)
		return
	}
	_, lastWave, _ := slabs.Wave.Range()
	size := d.SlabBytes() / ir.Bytes(d.staged)
	slab := k.Shared(d.staged, (lastWave+1)*size, slabs.ByteOffset)
	for first, count := range d.chunks(len(fragments)) {
		lines := d.lines(count)
		top := slabs.Wave.Mul(size / lines.Pitch())
		d.eachRun(k, fragments[first:first+count], func(row, col affine.Expr, sums *ir.Value) { lines.Store(k, slab, top.Add(row), col, sums) })
		k.WaveBarrier()
		perRow := count * d.in.N / d.width
		for start := 0; start < d.in.M*perRow; start += k.Target.Wave {
			vector := k.Lane().Plus(start)
			row, col := vector.FloorDiv(perRow), vector.Mod(perRow).Mul(d.width)
			k.If(kernel.Below(row, d.in.M), func() {
				finish(row, col.Plus(first*d.in.N), lines.Load(k, slab, top.Add(row), col, d.width))
			})
		}
		k.WaveBarrier()
	}
}

// chunks yields where each slab's worth of a row starts, and its number of fragments, a power of two.
func (d Drain) chunks(fragments int) iter.Seq2[int, int] {
	return func(yield func(first, count int) bool) {
		for first, count := 0, 0; first < fragments; first += count {
			if count = min(d.chunk, 1<<(bits.Len(uint(fragments-first))-1)); !yield(first, count) {
				return
			}
		}
	}
}

// Prefetch starts the loads that are the same for all rows, such as a bias, if they fit in so many registers.
// Called before the main loop, it keeps their latency out of the epilogue.
func (d Drain) Prefetch(k *kernel.Builder, rows Group, fragments, registers int, at func(col affine.Expr) []affine.Expr) {
	for _, part := range fuse.Parts(d.task.Epilogue()...) {
		load, isLoad := part.(fuse.Load)
		if d.direct || !isLoad || slices.ContainsFunc(rows.Loops, load.Offset.Uses) {
			continue
		}
		for first, count := range d.chunks(fragments) {
			if registers -= affine.CeilDiv(d.width*ir.Bytes(load.Type()), 4); registers < 0 {
				return
			}
			col := k.Lane().Mod(count * d.in.N / d.width).Mul(d.width).Plus(first * d.in.N)
			k.Prefetch(kernel.Points{Task: d.task, At: at(col.Add(kernel.Element(d.width))), Width: d.width}.Place(load), d.width)
		}
	}
}

// eachRun visits the runs of neighbouring sums that this lane holds.
func (d Drain) eachRun(k *kernel.Builder, fragments []*ir.Value, visit func(row, col affine.Expr, sums *ir.Value)) {
	for i, fragment := range fragments {
		for element := 0; element < d.in.D.Len; element += d.run {
			row, col := d.in.D.At(k.Lane(), element)
			visit(row, col.Plus(i*d.in.N), k.Convert(k.Slice(fragment, element, d.run), d.staged))
		}
	}
}
