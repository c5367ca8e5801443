package amdsim

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Dispatch is one launch of a kernel.
type Dispatch struct {
	Kernel string
	Grid   [3]int // in workgroups
	Block  [3]int
	Shared int    // bytes of LDS beyond the kernel's own
	Args   []byte // the explicit arguments, at their offsets
}

// Counts says what a launch did. None of it is a time.
type Counts struct {
	Instructions int // one for each wave that runs it
	// GlobalRead and GlobalWritten are the bytes that vector loads and stores moved, before any cache.
	GlobalRead, GlobalWritten int
	// LDSReads and LDSWrites are the cycles that LDS accesses need when they have no bank conflict.
	LDSReads, LDSWrites int
	// LDSReadConflicts and LDSWriteConflicts are the cycles that bank conflicts add.
	LDSReadConflicts, LDSWriteConflicts int
}

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Instructions += other.Instructions
	c.GlobalRead += other.GlobalRead
	c.GlobalWritten += other.GlobalWritten
	c.LDSReads += other.LDSReads
	c.LDSWrites += other.LDSWrites
	c.LDSReadConflicts += other.LDSReadConflicts
	c.LDSWriteConflicts += other.LDSWriteConflicts
}

// The largest grid, in workgroups, that HIP reports.
var maxGrid = [3]int{math.MaxInt32, math.MaxUint16, math.MaxUint16}

// Launch runs a kernel until it ends, faults, or ctx is done.
func (p *Program) Launch(ctx context.Context, memory *Memory, d Dispatch) (Counts, error) {
	k := p.kernels[d.Kernel]
	if k == nil {
		return Counts{}, fmt.Errorf("the code object has no kernel %q", d.Kernel)
	}
	if err := k.accepts(d); err != nil {
		return Counts{}, fmt.Errorf("cannot launch %s: %w", k.Name, err)
	}
	mapped := memory.with(
		region{base: packetAddress, data: k.packet(d)},
		region{base: kernargAddress, data: k.kernarg(d)},
		region{base: imageAddress, data: k.image})

	total := volume(d.Grid)
	groups := make([]*workgroup, min(runtime.GOMAXPROCS(0), total))
	workers, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for i := range groups {
		groups[i] = newWorkgroup(k, d, mapped)
		workers.Go(func() error {
			for n := int(taken.Add(1)); n <= total; n = int(taken.Add(1)) {
				if err := groups[i].run(ctx, coordinates(n-1, d.Grid)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := workers.Wait()
	var counts Counts
	for _, g := range groups {
		counts.Add(g.counts)
	}
	return counts, err
}

func volume(size [3]int) int { return size[0] * size[1] * size[2] }

func coordinates(n int, size [3]int) [3]int {
	return [3]int{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

func (k *kernel) accepts(d Dispatch) error {
	for i := range 3 {
		if d.Block[i] < 1 || d.Block[i] > k.MaxBlock || volume(d.Block) > k.MaxBlock {
			return fmt.Errorf("a block of %v is outside 1 to %d work-items", d.Block, k.MaxBlock)
		}
		if d.Grid[i] < 1 || d.Grid[i] > maxGrid[i] || d.Grid[i]*d.Block[i] > math.MaxUint32 {
			return fmt.Errorf("a grid of %v blocks of %v is empty, or exceeds %v blocks or 2^32 work-items a side", d.Grid, d.Block, maxGrid)
		}
	}
	if d.Shared < 0 || d.Shared > k.chip.ldsBytes-k.LDSBytes {
		return fmt.Errorf("%d bytes of LDS and %d more at launch do not fit in %d", k.LDSBytes, d.Shared, k.chip.ldsBytes)
	}
	explicit := 0
	for _, a := range k.Args {
		if !a.Hidden() {
			explicit = a.Offset + a.Size
		}
	}
	if len(d.Args) < explicit || len(d.Args) > k.KernargBytes {
		return fmt.Errorf("it takes %d bytes of arguments, but got %d", explicit, len(d.Args))
	}
	return nil
}

// kernarg returns the argument segment, with the hidden arguments that the runtime would add.
func (k *kernel) kernarg(d Dispatch) []byte {
	hidden := map[string]int{"hidden_grid_dims": 3, "hidden_dynamic_lds_size": d.Shared}
	for i, axis := range []string{"x", "y", "z"} {
		hidden["hidden_block_count_"+axis], hidden["hidden_group_size_"+axis] = d.Grid[i], d.Block[i]
	}
	segment := make([]byte, k.KernargBytes)
	copy(segment, d.Args)
	for _, a := range k.Args {
		if a.Hidden() {
			copy(segment[a.Offset:][:a.Size], binary.LittleEndian.AppendUint64(nil, uint64(hidden[a.Kind])))
		}
	}
	return segment
}

// packet returns the HSA dispatch packet, with the sizes that kernels read from it.
func (k *kernel) packet(d Dispatch) []byte {
	packet := make([]byte, 64)
	for i := range 3 {
		binary.LittleEndian.PutUint16(packet[4+2*i:], uint16(d.Block[i]))
		binary.LittleEndian.PutUint32(packet[12+4*i:], uint32(d.Grid[i]*d.Block[i]))
	}
	binary.LittleEndian.PutUint32(packet[24:], uint32(k.ScratchBytes))
	binary.LittleEndian.PutUint32(packet[28:], uint32(k.LDSBytes+d.Shared))
	return packet
}
