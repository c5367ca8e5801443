// Package tune times functions on a device, verifies what it timed, searches
// for the fastest plans, and keeps the winners in a database. docs/tuning.md gives the method.
package tune

import (
	"cmp"
	"context"
	"errors"
	goruntime "runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// openBytes bounds the memory of the trials that are open at once. A larger trial runs alone.
const openBytes = 1 << 33

// Problem is a function to time.
type Problem struct {
	Name string
	// Module holds the function. If Program is set that is what runs, and Module, if there is one, is its source.
	Module   ir.Module
	Program  *runtime.Program
	Function string // "" if there is no doubt
	// Constants are the arguments that never change, and so may be packed before the timing starts.
	// On the host, nil means the filters of the convolutions.
	Constants []int
	// FLOPs and Bytes are the work and the least traffic. If zero, they are worked out from the function.
	FLOPs, Bytes float64
}

// Verifiable reports whether the problem has a source above the gpu stage.
func (p Problem) Verifiable() bool { return p.Module.Op != nil && !build.HasKernels(p.Module) }

// filters returns the arguments that only serve as the filters of convolutions.
func (p Problem) filters() (positions []int) {
	if p.Module.Op == nil {
		return nil
	}
	entry, err := build.Entry(p.Module, p.Function)
	if err != nil {
		return nil
	}
	type filtering interface {
		ir.View
		Filter() *ir.Value
	}
	for i, arg := range entry.Body().Args() {
		isFilter := arg.IsUsed()
		for use := range arg.Uses() {
			conv, ok := ir.As[filtering](use.Owner())
			isFilter = isFilter && ok && conv.Filter() == arg
		}
		if isFilter {
			positions = append(positions, i)
		}
	}
	return positions
}

// Runner shares one device among problems. Their compiling and checking overlap each other, but never a timing.
type Runner struct {
	// Options rule every compilation. Function and Constants come from each problem.
	Options    build.Options
	Seed       uint64
	Thresholds verify.Thresholds
	// Search, if set, looks for each problem's fastest plans before it is measured.
	Search *Search
	// Rough takes a few short timings in place of the full method.
	Rough bool
	// Patience is how long a kernel, or one timing of it, may take before it counts as a [Fault]; 0 for ever.
	Patience time.Duration
	// Faults are those of earlier processes. Their kernels fail to load.
	Faults []Fault

	device    runtime.Device
	target    target.Target
	turns     *turns
	running   sync.Mutex // held while a kernel runs
	abort     context.CancelCauseFunc
	compilers *semaphore.Weighted
	room      *semaphore.Weighted
	roomBytes int
}

// NewRunner returns a runner for the device.
func NewRunner(device runtime.Device) *Runner {
	t, _ := target.Lookup(device.Info().Arch) // the interpreter has none, and so no floor
	room := min(cmp.Or(device.Info().Memory/4, openBytes), openBytes)
	return &Runner{
		Options: build.For(device.Info()), device: device, target: t, turns: newTurns(),
		compilers: semaphore.NewWeighted(int64(goruntime.GOMAXPROCS(0))), room: semaphore.NewWeighted(int64(room)), roomBytes: room,
	}
}

// OnHost reports whether the device is this machine's processors, so that the CPU method applies.
func (r *Runner) OnHost() bool { return r.target.Vendor == target.Host }

// Meaningful reports whether times taken on the device say anything about compiled code on hardware.
func (r *Runner) Meaningful() bool {
	return !r.device.Info().Simulated && r.device.Info().Arch != build.Interpreter
}

// Run verifies and times the problems, several at once. It hands each outcome or failure to
// done, in the problems' order, until done or ctx gives an error. A runner serves one Run at a time.
//
// If the error is a *[Fault], calls to the device may never return, and it must not even be closed.
func (r *Runner) Run(ctx context.Context, problems []Problem, done func(Problem, Outcome, error) error) error {
	type outcome struct {
		value Outcome
		err   error
	}
	outcomes, next := make([]chan outcome, len(problems)), make(chan int, len(problems))
	for i := range problems {
		outcomes[i] = make(chan outcome, 1)
		next <- i
	}
	close(next)
	ctx, r.abort = context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	for range goruntime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := range next {
				var o outcome
				o.value, o.err = r.try(ctx, problems[i])
				// Another trial's fault fails this one's calls too. Its culprit is named before the lock is free.
				r.running.Lock()
				stopped := ctx.Err() != nil
				r.running.Unlock()
				if stopped {
					return
				}
				outcomes[i] <- o
			}
		})
	}
	for i := 0; i < len(problems) && ctx.Err() == nil; i++ {
		select {
		case o := <-outcomes[i]:
			if err := done(problems[i], o.value, o.err); err != nil {
				r.abort(err)
			}
		case <-ctx.Done():
		}
	}
	err := context.Cause(ctx)
	if _, lost := errors.AsType[*Fault](err); !lost {
		workers.Wait()
	}
	r.abort(nil)
	return err
}
