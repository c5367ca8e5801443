package cpu

import (
	"errors"
	"fmt"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
)

// layout is a plan worked out for a problem.
type layout struct {
	*tiling
	// levels has each parallel loop, in the order in which a block nests them.
	levels []level
	stage  *stage // nil when the image is read where it lies
}

// level is a parallel loop, cut into tiles, which are dealt out to blocks.
type level struct {
	loop     int
	step     int // of the loop, from one tile to the next
	kinds    []kind
	perBlock int // tiles
}

func (v level) tiles() int  { return v.kinds[len(v.kinds)-1].end }
func (v level) blocks() int { return affine.CeilDiv(v.tiles(), v.perBlock) }

// line returns the loop, beyond the tile's own, along which a block extends.
func (t *tiling) line() int {
	for _, loop := range slices.Backward(t.outputs) {
		if loop != t.row && loop != t.lane && loop != t.group && !slices.Contains(t.channels, loop) {
			return loop
		}
	}
	return -1
}

func (t *tiling) blocked(lines, tiles, panels int) (*layout, error) {
	if min(lines, tiles, panels) < 1 {
		return nil, errors.New("lines, tiles and panels must be at least 1")
	}
	l := &layout{tiling: t}
	add := func(loop, step int, kinds []kind, perBlock int) {
		v := level{loop, step, kinds, perBlock}
		v.perBlock = min(perBlock, v.tiles())
		l.levels = append(l.levels, v)
	}
	line := t.line()
	for _, loop := range t.outputs {
		if !slices.Contains([]int{line, t.row, t.group, t.lane, t.folded}, loop) {
			add(loop, 1, evenKinds(t.sizes[loop], 1), 1)
		}
	}
	if line >= 0 {
		add(line, 1, evenKinds(t.sizes[line], 1), lines)
	}
	add(t.row, t.Rows, t.rowKinds, tiles)
	add(t.group, 1, evenKinds(t.sizes[t.group], 1), max(panels/t.panels(), 1))
	add(t.lane, t.Vectors*t.perVector, t.laneKinds, panels)

	scratch := t.Pack * t.packedBytes()
	if t.Stage == 1 {
		l.stage = l.newStage()
		if l.stage.bytes() > t.Target.SharedBytes {
			return nil, fmt.Errorf("a block's part of the image has %d bytes, and the cache %d", l.stage.bytes(), t.Target.SharedBytes)
		}
		scratch += l.stage.bytes() * min(t.Target.Units, l.blocks())
	}
	if scratch > max(t.bytes, smallScratch) {
		return nil, fmt.Errorf("it needs %d bytes of scratch memory for tensors of %d", scratch, t.bytes)
	}
	return l, schedule.CheckGrid(t.Target, l.blocks(), 1)
}

// smallScratch is the scratch memory that even the smallest problem may have, since rows are padded to whole vectors.
const smallScratch = 16 << 10

// panels returns the number of tiles along the lane loop.
func (t *tiling) panels() int { return t.laneKinds[len(t.laneKinds)-1].end }

func (l *layout) blocks() int {
	blocks := 1
	for _, v := range l.levels {
		blocks *= v.blocks()
	}
	return blocks
}

// extent returns how many steps of a loop one block covers.
func (l *layout) extent(loop int) int {
	if i := slices.IndexFunc(l.levels, func(v level) bool { return v.loop == loop }); i >= 0 {
		return min(l.levels[i].perBlock*l.levels[i].step, l.sizes[loop])
	}
	return l.sizes[loop]
}

// positions returns how many positions of a dimension one block reads.
func (l *layout) positions(d dim) int {
	return (l.extent(d.out)-1)*d.stride + (l.sizes[d.tap]-1)*d.dilation + 1
}

// inFilter reports whether the filter depends on a parallel loop.
func (c *conv) inFilter(loop int) bool {
	return slices.Contains(c.channels, loop) || slices.Contains(c.groups, loop)
}

// gridOrder returns the levels in the order in which blocks are numbered.
// Those of the filter come first, so that neighbouring blocks find their part of it in the cache.
func (l *layout) gridOrder() []level {
	var groups, channels, pixels []level
	for _, v := range l.levels {
		switch {
		case slices.Contains(l.groups, v.loop):
			groups = append(groups, v)
		case l.inFilter(v.loop):
			channels = append(channels, v)
		default:
			pixels = append(pixels, v)
		}
	}
	return slices.Concat(groups, channels, pixels)
}

func (c *conv) sumBytes() int { return ir.Bytes(c.Sum()) }

func isConstant(f fuse.Formula) bool {
	return !slices.ContainsFunc((&fuse.Task{Step: []fuse.Formula{f}}).Reads(), func(b *fuse.Buffer) bool { return !b.Constant })
}
