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

// loads returns how many elements each of so many threads brings.
func (f filterTable) loads(threads int) int {
	return affine.CeilDiv(f.vectors*f.vector*f.window().Len(), threads)
}

func (f filterTable) instructions(threads int) int {
	const perLoad = 12
	return perLoad * f.loads(threads)
}

// fill has the block write the table, at the start of shared memory. Its channels count from first.
func (f filterTable) fill(k *kernel.Builder, first affine.Expr) {
	window, table := f.window(), k.Shared(f.Sum(), f.len(), 0)
	var stores []func()
	for i := range f.loads(k.Threads()) {
		element := k.ThreadID().Plus(i * k.Threads())
		column, tap := element.FloorDiv(window.Len()), element.Mod(window.Len())
		value := k.Eval(f.Points(window.Spread(f.channels.Spread(f.Origin(), first.Add(column)), tap), 1).Place(f.other), 1)
		stores = append(stores, func() {
			k.Store(table, tap.Mul(f.pitch()).Add(column), k.Convert(value, f.Sum()), kernel.Below(column, f.vectors*f.vector)...)
		})
	}
	for _, store := range stores {
		store()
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
