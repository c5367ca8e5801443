package amdsim

import (
	"context"
	"fmt"
	"iter"
	"math/bits"
)

// Scalar registers beyond s0 to s105.
const (
	vcc         = 106
	ttmp        = 108
	m0          = 124
	exec        = 126
	flatScratch = 128
	discard     = 130 // takes what is written to null
	scc         = 132
	scalarCount = 134
)

// Vector registers beyond v0 to v255.
const (
	firstAGPR = 256
	zeros     = 512 // always 0
	firstTemp = 513 // these carry values between the steps of one instruction
	// vectorCount leaves room for a dual or packed instruction whose every source needs two temporaries.
	vectorCount = firstTemp + 24
)

const maxLanes = 64

// row is one vector register.
type row [maxLanes]uint32

type state uint8

const (
	running state = iota
	atBarrier
	ended
)

type wave struct {
	*workgroup
	state    state
	fault    error
	pc, next int    // positions in the kernel's code
	all      uint64 // a bit for each lane
	s        [scalarCount]uint32
	v        [vectorCount]row
	scratch  []byte // the lanes' private memory, one after another
	waits    waits
}

// resume runs the wave until it reaches a barrier, ends or faults. The error is the context's.
func (w *wave) resume(ctx context.Context) error {
	const checkEvery = 1 << 12
	for w.state = running; w.state == running; w.counts.Instructions++ {
		if w.counts.Instructions%checkEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if w.next == len(w.code) {
			w.fail("the wave runs off the end of the kernel")
			break
		}
		w.pc = w.next
		w.next++
		in := &w.code[w.pc]
		w.checkArrived(in.needs)
		for _, step := range in.steps {
			step(w)
		}
	}
	return nil
}

// fail stops the wave once the present instruction is over, keeping the first reason.
func (w *wave) fail(format string, args ...any) {
	if w.state = ended; w.fault == nil {
		w.fault = fmt.Errorf(format, args...)
	}
}

func (w *wave) pair(r int) uint64 { return join(w.s[r], w.s[r+1]) }

func (w *wave) setPair(r int, x uint64) { w.s[r], w.s[r+1] = uint32(x), uint32(x>>32) }

// mask reads a bit for each lane from the scalar registers at r.
func (w *wave) mask(r int) uint64 { return w.pair(r) & w.all }

func (w *wave) setMask(r int, m uint64) { w.setPair(r, w.pair(r)&^w.all|m) }

func (w *wave) setSCC(set bool) { w.s[scc] = uint32(bit(set)) }

// active yields the lanes that EXEC enables.
func (w *wave) active() iter.Seq[int] { return lanes(w.mask(exec)) }

func lanes(mask uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; mask != 0 && yield(bits.TrailingZeros64(mask)&(maxLanes-1)); mask &= mask - 1 {
		}
	}
}

func join(lo, hi uint32) uint64 { return uint64(lo) | uint64(hi)<<32 }

// ones returns a word whose lowest n bits are set.
func ones(n int) uint64 { return 1<<uint(n) - 1 }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// signExtend reads the lowest n bits of x as a signed number.
func signExtend(x uint64, n int) int64 { return int64(x<<uint(64-n)) >> uint(64-n) }
