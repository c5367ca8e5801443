package gemm

import (
	"cmp"
	"errors"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// pack returns the problem that the plan's kernel solves, and the task, if any, that copies the filter for it.
//
// A filter whose taps lie side by side makes taps the fastest loops of the reduction, and then every element of
// the image has padding to check. In the copy the taps are the slowest, so one check serves a whole step.
func (c plan) pack(p *schedule.Problem) (*schedule.Problem, *fuse.Task, error) {
	switch {
	case p.Target.Vendor == target.Host:
		return nil, nil, errors.New("it is for GPUs")
	case c.Pack == 0:
		return p, nil, nil
	case c.Pack > 1:
		return nil, nil, errors.New("pack must be 0 or 1")
	}
	packed := *p
	filter, rows := filterOf(&packed)
	if filter == nil {
		return nil, nil, errors.New("it has no filter to pack")
	}
	packed.K = tapsFirst(p)
	order := slices.Concat(p.Batch.Loops, rows.Loops, packed.K.Loops)
	if instructions(p)[0].Family == target.FMA {
		order = slices.Concat(p.Batch.Loops, packed.K.Loops, rows.Loops)
	}
	order = slices.DeleteFunc(order, func(loop int) bool { return !fuse.Uses(*filter, loop) })

	layout := schedule.GroupOf(p.Task, order...)
	copying := &fuse.Task{Loc: p.Task.Loc, Loops: slices.Repeat([]fuse.Loop{{Size: 1}}, len(p.Task.Loops))}
	index := make([]affine.Expr, len(order))
	for i, loop := range order {
		copying.Loops[loop].Size, index[i] = layout.Sizes[i], p.Task.Point()[loop]
	}
	to := fuse.Load{Buffer: &fuse.Buffer{Elem: p.Elem(), Len: layout.Len()}, Offset: affine.Linearize(index, layout.Sizes)}
	copying.Stores = []fuse.Store{{Buffer: to.Buffer, Offset: to.Offset, Value: *filter}}
	to.Buffer.Constant = !slices.ContainsFunc(copying.Reads(), func(b *fuse.Buffer) bool { return !b.Constant })
	*filter = to
	return &packed, copying, nil
}

// filterOf returns the smaller of the factors that no window slides over, with its rows. It is nil if there is none.
func filterOf(p *schedule.Problem) (filter *fuse.Formula, rows schedule.Group) {
	switch slidesA, slidesB := slides(p, p.A), slides(p, p.B); {
	case !slidesA && (slidesB || p.M.Len() < p.N.Len()):
		return &p.A, p.M
	case !slidesB:
		return &p.B, p.N
	}
	return nil, rows
}

func slides(p *schedule.Problem, f fuse.Formula) bool {
	return slices.ContainsFunc(p.Task.Product.Windows, func(w fuse.Window) bool {
		return fuse.Uses(f, w.Parallel) && fuse.Uses(f, w.Reduced)
	})
}

// tapsFirst returns the reduced loops with those of the windows moved to the front.
func tapsFirst(p *schedule.Problem) schedule.Group {
	rank := func(loop int) int {
		if slices.ContainsFunc(p.Task.Product.Windows, func(w fuse.Window) bool { return w.Reduced == loop }) {
			return 0
		}
		return 1
	}
	return schedule.GroupOf(p.Task, slices.SortedStableFunc(slices.Values(p.K.Loops), func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })...)
}

// worthPacking reports whether a copy of the filter is cheap, and is read in another order than the filter itself.
func worthPacking(p *schedule.Problem) bool {
	packed, copying, err := plan{Pack: 1}.pack(p)
	if err != nil {
		return false
	}
	if to := copying.Stores[0].Buffer; !to.Constant && 4*to.Bytes() > p.Bytes() {
		return false
	}
	filter, rows := filterOf(p)
	along := p.K
	if instructions(p)[0].Family == target.FMA {
		along = rows
	}
	return !slices.Equal(packed.K.Loops, p.K.Loops) || p.Width(*filter, along) == 1
}
