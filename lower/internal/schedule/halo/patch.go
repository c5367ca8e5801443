package halo

import (
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// patch is the shape of the image's part in shared memory. Distances count units.
//
// Each unit's worth of channels has a plane. A strided axis is dealt out to
// phases, so that neighbouring outputs read neighbouring positions. An output is
// numbered like the position that its first tap reads, which leaves a few idle
// numbers at the end of each row.
type patch struct {
	sides []side
	// Waves that divide the pixels cut the side of that index, each taking so many of its outputs.
	cut, waveShare int

	// A panel interleaves the planes that lie side by side in the image, so that a copy keeps its lines whole.
	// Their order at a position is swizzled as wgmma expects. Single planes are an odd distance apart instead.
	// Either way, neither neighbouring positions nor neighbouring planes share banks.
	panelPlanes, panelStride int
	// unitStride separates the units of one instruction; it is 0 if that varies.
	unitStride int

	// A thread fetches vectors of width elements, which lie along the channels or else along the last axis.
	alongChannels bool
	width         int
	pieces        kernel.Deal
}

// bankUnits is how many units span the banks of shared memory.
const bankUnits = 8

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
	p := &l.patch
	positions, err := l.shapeSides()
	if err != nil {
		return err
	}
	p.cut = max(slices.IndexFunc(p.sides, func(s side) bool { return s.tile > 1 }), 0)
	if p.waveShare = p.sides[p.cut].tile / l.WavesN; p.waveShare*l.WavesN != p.sides[p.cut].tile {
		return fmt.Errorf("wn must divide the tile's slowest side, %d", p.sides[p.cut].tile)
	}
	granule := l.in.N
	if l.isWide() {
		granule = l.unit()
	}
	l.cols = affine.RoundUp(l.waveNumbers(), granule)
	positions += l.cols - l.waveNumbers() // idle numbers read on, past the end

	l.chooseVectors()
	p.pieces = kernel.NewDeal(l.pieceShape(), l.threads(), l.Target.Wave)
	if p.panelPlanes, p.panelStride = 1, positions|1; p.alongChannels && l.fold == 0 && l.allPlanes()%2 == 0 {
		p.panelPlanes = affine.GCD(l.allPlanes(), bankUnits)
		p.panelStride = p.panelPlanes * affine.RoundUp(positions, bankUnits)
	} else if l.in.Family == target.MFMA && l.in.B.Run() == l.unit() {
		// CDNA serves some positions of one plane together with the following ones of the next, so planes must start in the same bank.
		p.panelStride = affine.RoundUp(positions, l.Target.Banks*4/unitBytes)
	}
	if p.unitStride = p.panelStride; l.fold > 0 {
		last := l.lastSide()
		p.unitStride = last.place(affine.Const(last.dilation)).Constant()
		if last.stride > 1 && (last.dilation > 1 || last.stride%l.unitsPerStep() != 0) {
			p.unitStride = 0
		}
	}
	return nil
}

// shapeSides lays the axes out in a plane, and returns how many positions that has.
func (l *layout) shapeSides() (positions int, err error) {
	tiles := []int{l.W, l.H, l.D}
	if slices.ContainsFunc(tiles[min(len(l.axes), len(tiles)):], func(n int) bool { return n > 1 }) {
		return 0, fmt.Errorf("its tile has more sides than the %d loops over pixels", len(l.axes))
	}
	tiles = append(tiles, slices.Repeat([]int{1}, len(l.axes))...)
	sides, positions, phases := make([]side, len(l.axes)), 1, 1
	for i, a := range slices.Backward(l.axes) {
		sides[i] = a.side(tiles[len(l.axes)-1-i])
		if sides[i].tile > a.outputs || sides[i].extent > l.Target.SharedBytes/a.stride/(positions*phases) {
			return 0, fmt.Errorf("a tile of %d is too long for an axis of %d outputs and %d taps", sides[i].tile, a.outputs, a.taps)
		}
		sides[i].pitch, positions, phases = positions, positions*sides[i].extent, phases*a.stride
	}
	for i := range slices.Backward(sides) {
		sides[i].phasePitch, positions = positions, positions*sides[i].stride
	}
	l.patch.sides = sides
	return positions, nil
}

// waveNumbers returns the number of a wave's last output, plus one.
func (l *layout) waveNumbers() int {
	numbers := 1
	for i, n := range l.waveTile() {
		numbers += (n - 1) * l.patch.sides[i].pitch
	}
	return numbers
}

func (l *layout) tileShape() []int {
	shape := make([]int, len(l.axes))
	for i, s := range l.patch.sides {
		shape[i] = s.tile
	}
	return shape
}

func (l *layout) waveTile() []int {
	shape := l.tileShape()
	shape[l.patch.cut] = l.patch.waveShare
	return shape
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
	return l.K / l.unit()
}

func (l *layout) allPlanes() int { return l.WavesG * l.planes() }
func (l *layout) stageBytes() int {
	return l.allPlanes() / l.patch.panelPlanes * l.patch.panelStride * unitBytes
}

// stages returns how many patches shared memory holds. A whole tile's patch can wait in registers for the one before to be done with.
func (l *layout) stages() int {
	if l.chunks > 1 || l.Rounds > 1 && l.copiesAsync() {
		return 2
	}
	return 1
}

// unswizzled returns where, in units, a plane's position would lie in a stage but for the swizzle.
func (p patch) unswizzled(plane, position affine.Expr) affine.Expr {
	return plane.FloorDiv(p.panelPlanes).Mul(p.panelStride).Add(position.Mul(p.panelPlanes), plane.Mod(p.panelPlanes))
}

// place returns where, in units, a plane's position lies in a stage.
func (p patch) place(k *kernel.Builder, plane, position affine.Expr) affine.Expr {
	if p.panelPlanes == 1 {
		return p.unswizzled(plane, position)
	}
	within, line := plane.Mod(p.panelPlanes), position.Mod(bankUnits).FloorDiv(bankUnits/p.panelPlanes)
	return p.unswizzled(plane, position).Sub(within).Add(k.Xor(within, line, p.panelPlanes))
}

// reach returns the plane of its bundle in which an instruction finds a unit of its depth, and how far that is from an output's number.
func (l *layout) reach(step, unit affine.Expr) (plane, distance affine.Expr) {
	at := affine.Delinearize(step, l.stepShape())
	taps := at[:len(l.axes)]
	if last := len(taps) - 1; l.fold > 0 {
		taps[last] = taps[last].Mul(l.unitsPerStep()).Add(unit)
	} else {
		plane = at[len(l.axes)].Mul(l.unitsPerStep()).Add(unit)
	}
	for i, s := range l.patch.sides {
		distance = distance.Add(s.place(taps[i].Mul(s.dilation)))
	}
	return plane, distance
}

// locate returns the place within the tile of a wave's output with that number, and the bounds that fail for an idle number.
func (l *layout) locate(wave, number affine.Expr) (at []affine.Expr, isOutput bounds) {
	var extents []int
	for _, s := range l.patch.sides[l.patch.cut:] {
		extents = append(extents, s.extent)
	}
	at = append(make([]affine.Expr, l.patch.cut), affine.Delinearize(number, extents)...)
	for i, n := range l.waveTile() {
		isOutput = isOutput.and(at[i], n)
	}
	at[l.patch.cut] = at[l.patch.cut].Add(wave.Mul(l.patch.waveShare))
	return at, isOutput
}
