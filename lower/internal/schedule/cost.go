package schedule

import (
	"fmt"
	"math"

	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/target"
)

// Figures that the cost models of all GPU schedules share.
const (
	// LaunchSeconds is what a kernel costs however little it does.
	LaunchSeconds = 1.5e-6
	// LatencySeconds is one trip to memory.
	LatencySeconds = 0.7e-6
	// MemoryShare is the part of a target's memory rate that real kernels reach.
	MemoryShare = 0.88
	// CacheSpeedup is how much faster the last-level cache feeds the units than memory does.
	CacheSpeedup = 2.4
)

// MemorySeconds returns the time that the problem's least traffic takes.
func (p *Problem) MemorySeconds() float64 {
	return float64(p.Bytes()) / (MemoryShare * p.Target.MemoryBytes)
}

// Overlap returns the time of activities that run side by side. It is a little
// more than the longest, and more so the closer the others come to it.
func Overlap(seconds ...float64) float64 {
	sum := 0.0
	for _, s := range seconds {
		sum += s * s * s * s
	}
	return math.Sqrt(math.Sqrt(sum))
}

// CheckGrid refuses a launch that the target cannot count.
func CheckGrid(t target.Target, blocks, threads int) error {
	limit := math.MaxInt32
	if t.Vendor == target.AMD {
		limit = min(limit, math.MaxUint32/threads)
	}
	if blocks > limit {
		return fmt.Errorf("it needs %d blocks, and %s can launch %d", blocks, t.Name, limit)
	}
	return nil
}

// CheckShared refuses more shared memory than a block may have.
func CheckShared(t target.Target, bytes int) error {
	if bytes > t.SharedBytes {
		return fmt.Errorf("it needs %d bytes of shared memory, and %s has %d", bytes, t.Name, t.SharedBytes)
	}
	return nil
}

// Resident returns how many blocks fit on one compute unit at a time, at least 1.
func Resident(t target.Target, threads, registers, sharedBytes int) int {
	const reservedShared, maxThreads, maxBlocks = 1 << 10, 2048, 16
	file := 1 << 16 // 32-bit registers of a unit
	if t.Vendor == target.AMD {
		file = max(file, 4*t.Wave*t.Registers)
	} else {
		sharedBytes += reservedShared
		t.SharedBytes += reservedShared
	}
	return max(min(file/(threads*affine.RoundUp(registers, 8)), t.SharedBytes/max(sharedBytes, 1), maxThreads/threads, maxBlocks), 1)
}
