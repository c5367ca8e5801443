package direct

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// filterTable is the filter of a block's channels in shared memory, widened, with a line for each place in the window.
// Were each thread to read its own filter from global memory, every lane would touch another cache line at every tap.
type filterTable struct {
	*tiling
	vectors int
}

// pitch is an odd number of vectors, so that a channel's taps fall in different banks.
func (f filterTable) pitch() int { return (f.vectors | 1) * f.vector }

func (f filterTable) len() int { return f.window().Len() * f.pitch() }

func (f filterTable) bytes() int {
	return affine.RoundUp(f.len()*ir.Bytes(f.Sum()), kernel.BaseAlignment)
}

// bringers returns how many of a block's threads fill the table. If they are whole windows, each keeps to one tap.
func (f filterTable) bringers(threads int) int {
	if window := f.window().Len(); window <= threads {
		return threads / window * window
	}
	return threads
}

// loads returns how many elements each of them brings.
func (f filterTable) loads(threads int) int {
	return affine.CeilDiv(f.vectors*f.vector*f.window().Len(), f.bringers(threads))
}

func (f filterTable) instructions(threads int) int {
	const perLoad = 6
	return perLoad * f.loads(threads)
}

// fill has the block write the table, at the start of shared memory. Its channels count from first.
func (f filterTable) fill(k *kernel.Builder, first affine.Expr) {
	window, table := f.window(), k.Shared(f.Sum(), f.len(), 0)
	bringers := f.bringers(k.Threads())
	thread, values := k.Min(k.ThreadID(), bringers-1), make([]*ir.Value, f.loads(k.Threads()))
	place := func(i int) (column, tap affine.Expr) {
		element := thread.Plus(i * bringers)
		return element.FloorDiv(window.Len()), element.Mod(window.Len())
	}
	for i := range values {
		column, tap := place(i)
		at := window.Spread(f.channels.Spread(f.Origin(), first.Add(column)), k.Opaque(tap))
		values[i] = k.Eval(f.Points(at, 1).Place(f.other), 1)
	}
	for i, value := range values {
		column, tap := place(i)
		mine := append(kernel.Below(column, f.vectors*f.vector), kernel.Below(k.ThreadID(), bringers)...)
		k.Store(table, tap.Mul(f.pitch()).Add(column), k.Convert(value, f.Sum()), mine...)
	}
}

// read returns the filter of one of the table's vectors.
func (f filterTable) read(k *kernel.Builder, vector affine.Expr) []*ir.Value {
	filter := make([]*ir.Value, f.window().Len())
	for tap := range filter {
		filter[tap] = k.Load(k.Shared(f.Sum(), f.len(), 0), vector.Mul(f.vector).Plus(tap*f.pitch()), f.vector)
	}
	return filter
}
