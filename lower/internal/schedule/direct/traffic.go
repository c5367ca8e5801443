package direct

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// The units in which memory moves.
const (
	bankBytes   = 4
	sectorBytes = 32
	lineBytes   = 128
)

// traffic is what a wave's accesses cost.
type traffic struct {
	passes  int // through the unit's shared memory and first-level cache, a line each
	sectors int // of global memory
}

func (a traffic) plus(b traffic) traffic { return traffic{a.passes + b.passes, a.sectors + b.sectors} }
func (a traffic) times(n int) traffic    { return traffic{a.passes * n, a.sectors * n} }

// streamed returns the traffic of moving bytes between global and shared memory in whole vectors.
func streamed(bytes int) traffic { return traffic{2 * bytes / lineBytes, bytes / sectorBytes} }

// anyLane is the variable in which offsets are given to a memoryKind.
func (s *stencil) anyLane() affine.Expr { return affine.Loop(1, s.Target.Wave) }

// memoryKind prices one access in which each lane moves n elements.
type memoryKind func(t target.Target, b *fuse.Buffer, offset affine.Expr, n int) traffic

func inGlobal(t target.Target, b *fuse.Buffer, offset affine.Expr, n int) traffic {
	return traffic{len(touched(t, b, offset, n, lineBytes)), len(touched(t, b, offset, n, sectorBytes))}
}

func inShared(t target.Target, b *fuse.Buffer, offset affine.Expr, n int) traffic {
	var banks [lineBytes / bankBytes]int
	for _, word := range touched(t, b, offset, n, bankBytes) {
		banks[affine.Mod(word, len(banks))]++
	}
	return traffic{passes: slices.Max(banks[:])}
}

// touched returns the distinct units of so many bytes that a wave's access reaches.
func touched(t target.Target, b *fuse.Buffer, offset affine.Expr, n, unitBytes int) []int {
	var units []int
	at, size := offset.Compile(), ir.Bytes(b.Elem)
	for lane := range t.Wave {
		start := at([]int{0, lane}, nil) * size
		for unit := affine.FloorDiv(start, unitBytes); unit*unitBytes < start+n*size; unit++ {
			units = append(units, unit)
		}
	}
	slices.Sort(units)
	return slices.Compact(units)
}

// cellTraffic returns the cost of n loads like those of runs.
func (c cursor) cellTraffic(runs []run, kind memoryKind, n int) traffic {
	if len(runs) == 0 {
		return traffic{}
	}
	typical, last := runs[len(runs)/2], len(c.axes)-1
	all := c.loadTraffic(c.cells(c.access, typical), typical, kind).times(n)
	if own := c.tile[last] * c.axes[last].stride; last != c.slide && own < c.span(last) {
		all.sectors = all.sectors * own / c.span(last) // the rest are the next thread's, and in the unit's cache
	}
	return all
}

func (c cursor) loadTraffic(f fuse.Formula, r run, kind memoryKind) traffic {
	load := schedule.MainLoad(f)
	if load.Buffer == nil {
		return traffic{}
	}
	return kind(c.Target, load.Buffer, load.Offset, c.vector*r.length)
}
