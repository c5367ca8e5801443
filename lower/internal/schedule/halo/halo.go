// Package halo is the schedule that reads each input pixel once, however many taps use it.
//
// A block copies a patch of the image, its tile of the output with a halo around
// it, to shared memory. There the positions are numbered in one flat run, so that
// every tap is the same matrix of pixels at another offset. The filter never
// enters shared memory: waves load it straight into fragments.
//
// The patch is laid out on the way in, which suits what an implicit GEMM does
// badly: channels-first images, narrow groups, few channels and long filters.
package halo

import (
	"errors"
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// Schedule is the filter sliding over a patch in shared memory.
var Schedule = schedule.Schedule{Blank: plan{}, Propose: propose}

type plan struct {
	D      int `plan:"d"` // the block's tile, along the three fastest loops over pixels
	H      int `plan:"h"`
	W      int `plan:"w"`
	M      int `plan:"m"`  // output channels of a wave
	K      int `plan:"k"`  // input channels in the patch at a time
	WavesG int `plan:"wg"` // waves side by side along groups, output channels and pixels
	WavesM int `plan:"wm"`
	WavesN int `plan:"wn"`
	Burst  int `plan:"burst"`  // steps whose filter fragments are loaded together
	Pack   int `plan:"pack"`   // 1 to have a kernel before put the filter in the order of fragments
	Wide   int `plan:"wide"`   // 1 to multiply by warpgroups
	Rounds int `plan:"rounds"` // tiles that a block takes, one after the other
	Split  int `plan:"split"`
}

func (plan) Schedule() string { return "halo" }

const (
	// unitBytes is what the patch holds in one piece: a few channels at one position.
	unitBytes = 16

	groupWaves   = 4 // in a warpgroup
	maxGroupCols = 256
	maxThreads   = 512
	maxBurst     = 36
	maxPieces    = 48 // for each thread; more would be more code than it is worth
)

// layout is a plan worked out for a problem.
type layout struct {
	plan
	*convolution
	patch  patch
	output output

	tilesG, tilesM    int
	cols              int // numbers of a wave, idle ones included
	allChunks, chunks int // of K channels: in the whole reduction, and in one part
}

func (c plan) layOut(p *schedule.Problem) (*layout, error) {
	conv, err := recognize(p)
	if err != nil {
		return nil, err
	}
	return c.fit(conv)
}

func (c plan) fit(conv *convolution) (*layout, error) {
	if err := c.check(conv); err != nil {
		return nil, err
	}
	l := &layout{plan: c, convolution: conv}
	l.tilesG, l.tilesM = affine.CeilDiv(conv.bundles(), c.WavesG), affine.CeilDiv(conv.rows(), c.M*c.WavesM)
	l.allChunks = affine.CeilDiv(conv.depth(), c.K)
	var err error
	if l.chunks, err = schedule.StepsPerPart(l.allChunks, c.Split); err != nil {
		return nil, err
	}
	if err := l.shapePatch(); err != nil {
		return nil, err
	}
	l.shapeOutput()
	switch {
	case l.steps()%c.Burst != 0:
		return nil, fmt.Errorf("burst must divide the %d steps over a patch", l.steps())
	case c.Rounds > l.tilesN():
		return nil, fmt.Errorf("rounds must be at most %d", l.tilesN())
	case l.isWide() && l.cols > maxGroupCols:
		return nil, fmt.Errorf("a warpgroup takes %d positions, not %d", maxGroupCols, l.cols)
	case l.isWide() && l.patch.unitStride <= 0:
		return nil, errors.New("warpgroups need the folded taps evenly spaced")
	case l.patch.pieces.Turns() > maxPieces:
		return nil, fmt.Errorf("the patch takes %d loads a thread", l.patch.pieces.Turns())
	}
	return l, l.checkResources()
}

func (l *layout) checkResources() error {
	limit := l.Target.Registers
	if l.Target.Vendor == target.AMD {
		limit = 208 // an instruction can name 256, and LLVM needs some room beyond the estimate
	}
	if l.registers() > min(limit, 1<<16/l.threads()) {
		return errRegisters
	}
	return errors.Join(schedule.CheckShared(l.Target, l.sharedBytes()), schedule.CheckGrid(l.Target, l.blocks(), l.threads()))
}

var errRegisters = errors.New("its sums and fragments do not fit in registers")

func (c plan) check(conv *convolution) error {
	in := conv.in
	switch {
	case min(c.D, c.H, c.W, c.M, c.K, c.WavesG, c.WavesM, c.WavesN, c.Burst, c.Rounds) < 1 || max(c.Pack, c.Wide) > 1:
		return errors.New("pack and wide must be 0 or 1, and the other fields positive")
	case c.waves()*conv.Target.Wave > maxThreads || c.Burst > maxBurst:
		return fmt.Errorf("a block has at most %d threads, and a burst %d steps", maxThreads, maxBurst)
	case c.M%in.M != 0 || c.K%in.K != 0 || c.K > affine.RoundUp(conv.depth(), in.K):
		return fmt.Errorf("m must be a multiple of %d, and k one of %d up to %d", in.M, in.K, affine.RoundUp(conv.depth(), in.K))
	case c.WavesG > conv.bundles():
		return fmt.Errorf("wg must be at most %d", conv.bundles())
	case conv.merged > 1 && c.M*c.WavesM != in.M:
		return fmt.Errorf("groups this narrow need m=%d and wm=1", in.M)
	case c.Pack == 0 && conv.needsPacking():
		return fmt.Errorf("%v needs pack=1 on %s", in.Elem, conv.Target.Name)
	case c.isWide() && (!conv.suitsWarpgroups() || c.WavesM%groupWaves != 0):
		return fmt.Errorf("wide needs warpgroup instructions for %v, and wm a multiple of %d", in.Elem, groupWaves)
	}
	return nil
}

func (c plan) isWide() bool { return c.Wide == 1 }
func (c plan) waves() int   { return c.WavesG * c.WavesM * c.WavesN }

func (l *layout) threads() int { return l.waves() * l.Target.Wave }

// tiling returns the number of tiles along each loop over pixels.
func (l *layout) tiling() []int {
	tiles := make([]int, len(l.axes))
	for i, s := range l.patch.sides {
		tiles[i] = affine.CeilDiv(s.outputs, s.tile)
	}
	return tiles
}

func (l *layout) tilesN() int { return affine.Product(l.tiling()) }

// grid returns the number of blocks along splits, pixels, groups and output channels.
func (l *layout) grid() []int {
	return []int{l.Split, affine.CeilDiv(l.tilesN(), l.Rounds), l.tilesG, l.tilesM}
}

func (l *layout) blocks() int { return affine.Product(l.grid()) }

// stepShape returns how the instructions over one patch are counted: by the taps of each axis, then along the channels.
func (l *layout) stepShape() []int {
	var shape []int
	for _, a := range l.axes {
		shape = append(shape, a.taps)
	}
	if l.fold > 0 {
		shape[len(shape)-1] /= l.unitsPerStep()
	}
	return append(shape, l.K/l.in.K)
}

func (l *layout) steps() int { return affine.Product(l.stepShape()) }

func (l *layout) sharedBytes() int {
	return max(l.stages()*l.stageBytes(), l.stagingOffset()+l.stagingBytes())
}

func (l *layout) sumsPerThread() int { return l.M * l.cols / l.Target.Wave }

// registers estimates what a thread needs: sums, this burst's fragments and the next one's, a patch on its way, and addresses.
func (l *layout) registers() int {
	const overhead = 32
	words := func(elements int) int { return affine.CeilDiv(elements*ir.Bytes(l.in.Elem), 4) }
	filter := l.Burst * l.M / l.in.M * words(l.in.A.Len)
	if l.chunks*l.steps() > l.Burst {
		filter *= 2
	}
	pixels, patch := 0, 0
	if !l.isWide() {
		pixels = 6 * words(l.in.B.Len)
	}
	if l.chunks*l.Rounds > 1 && !l.copiesAsync() {
		patch = l.patch.pieces.Turns() * l.loadsPerPiece() * words(l.patch.width)
	}
	return l.sumsPerThread() + filter + pixels + patch + overhead
}

func (c *convolution) suitsWarpgroups() bool {
	return c.Target.Has(target.TensorCopy) && (c.in.Elem == ir.F16 || c.in.Elem == ir.BF16 || c.in.Elem == ir.I8)
}

// needsPacking reports whether no register of the filter may be a constant, as padding would make it.
// ptxas 13.0 widens an fp8 mma's operands to f16 for sm_90, and gets the upper half of a constant one wrong.
func (c *convolution) needsPacking() bool {
	return c.Target.Vendor == target.NVIDIA && ir.IsFloat(c.in.Elem) && ir.Bytes(c.in.Elem) == 1
}
