package kernel

import (
	"iter"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
)

// Deal shares the points of a box among a block's threads.
//
// The threads form a smaller box, which visits each part of the large one in turn. A thread's
// points thus lie at constant distances from its first, and one computed address serves them all.
type Deal struct {
	shape, threads []int
	turns          int
}

// NewDeal returns the deal with the fewest turns in which a wave takes neighbouring points.
func NewDeal(shape []int, threads, wave int) Deal {
	best, sides := Deal{shape: shape}, make([]int, len(shape))
	var search func(dim, used, turns int)
	search = func(dim, used, turns int) {
		if best.turns > 0 && turns >= best.turns {
			return
		}
		if dim < 0 {
			best.threads, best.turns = slices.Clone(sides), turns
			return
		}
		most := min(shape[dim], threads/used)
		for side := most; side >= 1 && (side == most || used*side >= wave); side = powerOfTwoBelow(side) {
			sides[dim] = side
			search(dim-1, used*side, turns*affine.CeilDiv(shape[dim], side))
		}
	}
	search(len(shape)-1, 1, 1)
	return best
}

func powerOfTwoBelow(n int) int {
	power := 0
	for p := 1; p < n; p *= 2 {
		power = p
	}
	return power
}

// Turns returns how many points a thread gets at most.
func (d Deal) Turns() int { return d.turns }

// Points yields the thread's point in each turn, with the bounds under which it has one.
func (d Deal) Points(k *Builder) iter.Seq2[[]affine.Expr, []fuse.Bound] {
	return func(yield func([]affine.Expr, []fuse.Bound) bool) {
		// A first dimension of 1 catches the threads that are left over.
		own := affine.Delinearize(k.ThreadID(), append([]int{1}, d.threads...))
		turns := make([]int, len(d.shape))
		for i := range turns {
			turns[i], own[1+i] = affine.CeilDiv(d.shape[i], d.threads[i]), k.Opaque(own[1+i])
		}
		for turn := range d.turns {
			at, inside := affine.Delinearize(affine.Const(turn), turns), Below(own[0], 1)
			for i := range at {
				at[i] = at[i].Mul(d.threads[i]).Add(own[1+i])
				inside = append(inside, Below(at[i], d.shape[i])...)
			}
			if !yield(at, inside) {
				return
			}
		}
	}
}
