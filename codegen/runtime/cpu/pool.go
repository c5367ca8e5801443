package cpu

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/host"
)

const (
	// spinTime is how long an idle thread stays awake. Waking one takes as long as a small layer.
	spinTime = 300 * time.Microsecond
	// A chunk is this part of what is left of a share, so chunks shrink towards the end, where balance is decided.
	chunkDivisor = 4
	scratchAlign = 64
	stackBytes   = 8 << 20 // as much as a thread has; pages that are never touched cost nothing
)

// pool runs one job at a time, on the caller and its helpers.
//
// Each worker has a share of neighbouring blocks, the same from call to call,
// so its cache stays warm. One that finishes takes from the others' shares, so
// a job never waits for a helper that is asleep or has lost its core.
type pool struct {
	workers []worker // the first is the caller
	guard   host.Guard
	helpers sync.WaitGroup
	closed  atomic.Bool

	_ cpu.CacheLinePad
	// epoch is odd while helpers may join the job.
	epoch atomic.Uint64
	job   job
	_     cpu.CacheLinePad
	// joined counts the helpers that may be reading the job.
	joined atomic.Int32
	_      cpu.CacheLinePad
}

type job struct {
	ctx    context.Context
	kernel *kernel
	args   []runtime.Pointer
}

type worker struct {
	next atomic.Int64 // the share is the blocks from next up to end
	end  int64
	_    cpu.CacheLinePad
	sleeper
	scratch, stack host.Block
	_              cpu.CacheLinePad
	// call holds the kernel's arguments, which would otherwise be allocated for each chunk.
	call [4]uintptr
	_    cpu.CacheLinePad
}

func newPool(threads int, guard host.Guard) (*pool, error) {
	p := &pool{workers: make([]worker, threads), guard: guard}
	for i := range p.workers {
		stack, err := host.NewBlock(stackBytes, host.GuardBefore)
		if err != nil {
			return nil, errors.Join(err, p.close())
		}
		p.workers[i].stack, p.workers[i].alarm = stack, make(chan struct{}, 1)
	}
	for i := 1; i < threads; i++ {
		p.helpers.Go(func() { p.help(i) })
	}
	return p, nil
}

func (p *pool) run(j job, blocks, scratchBytes int) error {
	if err := p.reserve(scratchBytes); err != nil {
		return err
	}
	p.job = j
	n := len(p.workers)
	for i := range p.workers {
		// Rounding up gives the caller a block even when there are fewer than workers.
		p.workers[i].next.Store(int64((blocks*i + n - 1) / n))
		p.workers[i].end = int64((blocks*(i+1) + n - 1) / n)
	}
	start := time.Now()
	if blocks == 1 {
		p.work(0)
	} else {
		p.workTogether()
	}
	if err := j.ctx.Err(); err != nil {
		return err
	}
	j.kernel.observe((blocks+n-1)/n, time.Since(start))
	return nil
}

func (p *pool) workTogether() {
	p.epoch.Add(1)
	for i := 1; i < len(p.workers); i++ {
		if w := &p.workers[i]; w.asleep.Load() && w.next.Load() < w.end {
			w.wake()
		}
	}
	p.work(0)
	p.epoch.Add(1)
	p.workers[0].await(func() bool { return p.joined.Load() == 0 })
}

func (p *pool) reserve(scratchBytes int) error {
	for i := range p.workers {
		if w := &p.workers[i]; len(w.scratch.Data) < scratchBytes {
			larger, err := host.NewBlock((scratchBytes+scratchAlign-1)&-scratchAlign, p.guard)
			if err != nil {
				return err
			}
			smaller := w.scratch
			w.scratch = larger
			if err := smaller.Free(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pool) help(self int) {
	for done := uint64(0); ; {
		var epoch uint64
		p.workers[self].await(func() bool {
			epoch = p.epoch.Load()
			return epoch%2 == 1 && epoch != done || p.closed.Load()
		})
		if p.closed.Load() {
			return
		}
		// The caller ends the epoch before it counts who joined, so it waits for this helper or the helper stays out.
		p.joined.Add(1)
		if p.epoch.Load() == epoch {
			p.work(self)
		}
		if p.joined.Add(-1) == 0 {
			p.workers[0].wake()
		}
		done = epoch
	}
}

// work runs chunks until no share has any left, starting with the worker's own.
func (p *pool) work(self int) {
	limit := cmp.Or(p.job.kernel.briefBlocks, math.MaxInt64)
	for i := range p.workers {
		share := &p.workers[(self+i)%len(p.workers)]
		for first := share.next.Load(); first < share.end && p.job.ctx.Err() == nil; first = share.next.Load() {
			end := first + min((share.end-first+chunkDivisor-1)/chunkDivisor, limit)
			if share.next.CompareAndSwap(first, end) {
				p.workers[self].runBlocks(&p.job, first, end)
			}
		}
	}
}

func (w *worker) runBlocks(j *job, first, end int64) {
	w.call = [...]uintptr{uintptr(unsafe.Pointer(unsafe.SliceData(j.args))), uintptr(first), uintptr(end), uintptr(w.scratch.Pointer())}
	if j.kernel.briefBlocks > 0 {
		j.kernel.CallBriefly(uintptr(w.stack.Pointer())+stackBytes, &w.call)
	} else {
		j.kernel.Call(w.call[:]...)
	}
}

func (p *pool) close() error {
	p.closed.Store(true)
	var err error
	for i := range p.workers {
		p.workers[i].wake()
		err = errors.Join(err, p.workers[i].scratch.Free(), p.workers[i].stack.Free())
	}
	p.helpers.Wait()
	return err
}

// sleeper is where one goroutine waits for a condition that others bring about.
type sleeper struct {
	asleep atomic.Bool
	alarm  chan struct{}
}

// await spins and then sleeps until ready. Whoever makes it so must call wake afterwards.
func (s *sleeper) await(ready func() bool) {
	for !ready() {
		for start := time.Now(); time.Since(start) < spinTime; {
			if ready() {
				return
			}
		}
		s.asleep.Store(true)
		if !ready() {
			<-s.alarm
		}
		s.asleep.Store(false)
	}
}

func (s *sleeper) wake() {
	if s.asleep.Load() {
		select {
		case s.alarm <- struct{}{}:
		default:
		}
	}
}
