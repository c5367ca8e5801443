package schedule

import (
	"cmp"
	"math"
	"slices"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
)

// Group is a list of loops, slowest first, that a kernel counts through as one.
type Group struct {
	Loops []int
	// Sizes may exceed the loops' own, where a loop is padded to whole tiles.
	Sizes []int
}

// GroupOf returns the group of these loops of a task.
func GroupOf(task *fuse.Task, loops ...int) Group {
	g := Group{Loops: loops, Sizes: make([]int, len(loops))}
	for i, loop := range loops {
		g.Sizes[i] = task.Loops[loop].Size
	}
	return g
}

// SortedGroup returns the group of these loops in the memory order of an offset.
func SortedGroup(task *fuse.Task, loops []int, offset affine.Expr) Group {
	distance := make([]int, len(task.Loops))
	for _, loop := range loops {
		step := Step(offset, loop)
		distance[loop] = cmp.Or(max(step, -step), math.MaxInt)
	}
	return GroupOf(task, slices.SortedStableFunc(slices.Values(loops), func(a, b int) int {
		return cmp.Compare(distance[b], distance[a])
	})...)
}

// Step returns how far an offset moves on the first step of a loop.
func Step(offset affine.Expr, loop int) int {
	at := func(n int) int {
		return offset.Replace(func(a affine.Atom) affine.Expr {
			if a.Pos == loop {
				return affine.Const(n)
			}
			return affine.Const(0)
		}).Constant()
	}
	return at(1) - at(0)
}

// Len returns the number of points.
func (g Group) Len() int { return affine.Product(g.Sizes) }

// Fastest returns the last loop and its size; -1 and 1 if the group is empty.
func (g Group) Fastest() (loop, size int) {
	if len(g.Loops) == 0 {
		return -1, 1
	}
	return g.Loops[len(g.Loops)-1], g.Sizes[len(g.Sizes)-1]
}

// Padded returns g with its fastest loop rounded up to a multiple, so that no tile of that length straddles two of its runs.
func (g Group) Padded(multiple int) Group {
	if n := len(g.Sizes); n > 0 {
		g.Sizes = slices.Clone(g.Sizes)
		g.Sizes[n-1] = affine.RoundUp(g.Sizes[n-1], multiple)
	}
	return g
}

// Spread returns the point at, with g's loops set from their flat position.
// A position past the end puts the slowest loop out of range.
func (g Group) Spread(at []affine.Expr, flat affine.Expr) []affine.Expr {
	at = slices.Clone(at)
	for i, index := range affine.Delinearize(flat, g.Sizes) {
		at[g.Loops[i]] = index
	}
	return at
}
