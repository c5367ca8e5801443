package direct

import (
	"fmt"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

const maxThreads = 512

// block is a rectangle of threads: lanes vectors of channels, which count fastest, by slots tiles.
type block struct {
	*tiling
	lanes, slots int
}

func newBlock(t *tiling, lanes, slots int) (block, error) {
	if lanes < 1 || slots < 1 || lanes > t.vectors() || lanes*slots > maxThreads {
		return block{}, fmt.Errorf("c must lie from 1 to %d, and c times tiles from 1 to %d", t.vectors(), maxThreads)
	}
	return block{t, lanes, slots}, nil
}

// vectors returns how many vectors the channels make.
func (t *tiling) vectors() int { return t.channels.Len() / t.vector }

func (t *tiling) tiles() int { return affine.Product(t.counts()) }

func (b block) threads() int { return affine.RoundUp(b.lanes*b.slots, b.Target.Wave) }

// columns returns how many blocks it takes to cover the channels.
func (b block) columns() int { return affine.CeilDiv(b.vectors(), b.lanes) }

// rows returns how many blocks it takes to cover the tiles.
func (b block) rows() int { return affine.CeilDiv(b.tiles(), b.slots) }

// piece returns the bytes of each pixel that a block reads, or 0 if it reads whole pixels or rows.
func (b block) piece() int {
	if b.columns() == 1 || !b.isChannelsLast() {
		return 0
	}
	return b.lanes * b.vector * ir.Bytes(b.Elem())
}

// firstWave returns the tiles of the first threads.
func (b block) firstWave() cursor {
	lane := b.anyLane()
	return b.cursorAt(lane.Mod(b.lanes), affine.Delinearize(lane.FloorDiv(b.lanes), b.counts()))
}

// seat is a thread's place in a block.
type seat struct {
	lane, slot  affine.Expr
	firstVector affine.Expr // of the block
}

func (b block) seat(k *kernel.Builder, column affine.Expr) seat {
	return seat{k.Opaque(k.ThreadID().Mod(b.lanes)), k.Opaque(k.ThreadID().FloorDiv(b.lanes)), k.Opaque(column).Mul(b.lanes)}
}

// cursorOf returns a thread's tile in a row of blocks, and the bounds under which it has one.
// A thread that has none repeats another's loads, which thus need no guard of their own.
func (b block) cursorOf(k *kernel.Builder, s seat, row affine.Expr) (cursor, []fuse.Bound) {
	vector, tile := s.firstVector.Add(s.lane), row.Mul(b.slots).Add(s.slot)
	index := opaque(k, affine.Delinearize(k.Opaque(k.Min(tile, b.tiles()-1)), b.counts()))
	return b.cursorAt(k.Min(vector, b.vectors()-1), index),
		[]fuse.Bound{{Index: s.slot, Size: b.slots}, {Index: vector, Size: b.vectors()}, {Index: tile, Size: b.tiles()}}
}

func opaque(k *kernel.Builder, index []affine.Expr) []affine.Expr {
	for i := range index {
		index[i] = k.Opaque(index[i])
	}
	return index
}
