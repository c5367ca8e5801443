package halo

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// patch is the shape of the image's part in shared memory. Distances count units.
//
// Each unit's worth of channels has a plane. A strided axis is dealt out to
// phases, so that neighbouring outputs read neighbouring positions. An output is
// numbered like the position that its first tap reads, which leaves a few idle
// numbers at the end of each row.
type patch struct {
	sides     []side
	positions int // of a plane that are fetched
	read      int // of a plane that are read, idle numbers included
	// planeStride is odd, so that the planes at one position fall in different banks.
	planeStride int
	// unitStride separates the units of one instruction; it is 0 if that varies.
	unitStride int

	// A thread fetches vectors of width elements, which lie along the channels or else along the last axis.
	alongChannels bool
	width         int
}

// side is an axis within a patch.
type side struct {
	axis
	tile              int // outputs
	extent            int // positions in each phase
	pitch, phasePitch int
}

func (a axis) side(tile int) side {
	return side{axis: a, tile: tile, extent: tile + (a.taps-1)*a.dilation/a.stride}
}

// needed returns how many positions, through all phases, some output of the tile reads.
func (s side) needed() int { return (s.tile-1)*s.stride + (s.taps-1)*s.dilation + 1 }

// place returns where a position lies in a plane.
func (s side) place(position affine.Expr) affine.Expr {
	return position.Mod(s.stride).Mul(s.phasePitch).Add(position.FloorDiv(s.stride).Mul(s.pitch))
}

func (l *layout) shapePatch() error {
	p, tiles := &l.patch, []int{l.W, l.H, l.D}
	if slices.ContainsFunc(tiles[min(len(l.axes), len(tiles)):], func(n int) bool { return n > 1 }) {
		return fmt.Errorf("its tile has more sides than the %d loops over pixels", len(l.axes))
	}
	p.sides, p.positions = make([]side, len(l.axes)), 1
	tiles = append(tiles, slices.Repeat([]int{1}, len(l.axes))...)
	numbers := 1
	for i, a := range slices.Backward(l.axes) {
		s := a.side(tiles[len(l.axes)-1-i])
		if s.tile > a.outputs || s.extent > l.Target.SharedBytes/a.stride/p.positions {
			return fmt.Errorf("a tile of %d is too long for an axis of %d outputs and %d taps", s.tile, a.outputs, a.taps)
		}
		s.pitch, p.positions = p.positions, p.positions*s.extent
		p.sides[i], numbers = s, numbers+(s.tile-1)*s.pitch
	}
	lastOutput := numbers - 1
	for i := range slices.Backward(p.sides) {
		s := &p.sides[i]
		if s.phasePitch, p.positions = p.positions, p.positions*s.stride; p.positions > l.Target.SharedBytes {
			return fmt.Errorf("a patch of %d positions is too large", p.positions)
		}
	}
	granule := l.in.N
	if l.isWide() {
		granule = unitBytes / ir.Bytes(l.in.Elem)
	}
	l.cols = affine.RoundUp(affine.CeilDiv(numbers, l.WavesN), granule)
	p.read = p.positions + l.cols*l.WavesN - 1 - lastOutput
	p.planeStride = p.read | 1
	if p.unitStride = p.planeStride; l.fold > 0 {
		last := l.lastSide()
		if p.unitStride = last.place(affine.Const(last.dilation)).Constant(); last.stride > 1 && (last.dilation > 1 || last.stride%l.unitsPerStep() != 0) {
			p.unitStride = 0
		}
	}
	l.chooseVectors()
	return nil
}

func (l *layout) lastSide() side { return l.patch.sides[len(l.patch.sides)-1] }

// chooseVectors finds the direction and the width in which the image can be read.
func (l *layout) chooseVectors() {
	const mostPixels = 4 // a thread transposes a unit for each
	p, last := &l.patch, l.lastSide()
	// aligned narrows a width until the loops that jump over it keep it aligned.
	aligned := func(width, run int) int {
		for _, step := range l.image.Steps {
			if step >= run || step < 0 {
				width = affine.GCD(width, step)
			}
		}
		return affine.GCD(affine.GCD(width, run), l.image.Base)
	}
	run := l.runOfChannels(l.channels, func(loop int) int { return l.image.Steps[loop] })
	switch p.width = 1; {
	case l.fold > 1:
	case run > 1 && aligned(l.unit(), run) > 1:
		p.alongChannels, p.width = true, aligned(l.unit(), run)
	case last.source.Pitch == 1 && last.grain == 1:
		if p.width = aligned(mostPixels*2/min(ir.Bytes(l.in.Elem), 2), last.source.Size); last.tile < last.outputs {
			p.width = affine.GCD(p.width, last.tile*last.stride)
		}
	}
}

// planes returns how many of them each bundle has.
func (l *layout) planes() int {
	if l.fold > 0 {
		return 1
	}
	return affine.CeilDiv(l.plan.K, l.unit())
}

func (l *layout) stages() int     { return min(l.chunks, 2) }
func (l *layout) stageUnits() int { return l.WavesG * l.planes() * l.patch.planeStride }

// stepPlace returns where, in elements, an instruction finds an element of its depth for the first output of a bundle.
func (l *layout) stepPlace(step, depth affine.Expr) affine.Expr {
	at := affine.Delinearize(step, l.stepShape())
	taps, channel := at[:len(l.axes)], at[len(l.axes)].Mul(l.in.K).Add(depth)
	place := channel.FloorDiv(l.unit()).Mul(l.patch.planeStride)
	if last := len(taps) - 1; l.fold > 0 {
		taps[last], place = taps[last].Mul(l.unitsPerStep()).Add(depth.FloorDiv(l.unit())), affine.Const(0)
	}
	for i, s := range l.patch.sides {
		place = place.Add(s.place(taps[i].Mul(s.dilation)))
	}
	return place.Mul(l.unit()).Add(channel.Mod(l.unit()))
}

// locate returns the place within the tile of the output with that number, and the bounds that fail for an idle number.
func (l *layout) locate(number affine.Expr) (at []affine.Expr, bounds bounds) {
	extents := make([]int, len(l.axes))
	for i, s := range l.patch.sides {
		extents[i] = s.extent
	}
	first := max(slices.IndexFunc(l.patch.sides, func(s side) bool { return s.tile > 1 }), 0)
	at = append(make([]affine.Expr, first), affine.Delinearize(number, extents[first:])...)
	for i, s := range l.patch.sides {
		bounds = bounds.and(at[i], s.tile)
	}
	return at, bounds
}
