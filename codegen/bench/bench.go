// Package bench times compiled functions, verifies what it timed, and sets the times beside a peer's.
// tools/bench/README.md gives the method.
package bench

import (
	"context"
	goruntime "runtime"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// openBytes bounds the tensors of the trials that are open at once. A larger trial runs alone.
const openBytes = 1 << 32

// Problem is a function to time.
type Problem struct {
	Name string
	// Module holds the function. If Program is set that is what runs, and Module, if there is one, is its source.
	Module   ir.Module
	Program  *runtime.Program
	Function string // "" if there is no doubt
	// Constants are the arguments that never change, and so may be packed before the timing starts.
	Constants []int
	// FLOPs and Bytes are the work and the least traffic. If zero, they are worked out from the function.
	FLOPs, Bytes float64
}

// Verifiable reports whether the problem has a source above the gpu stage.
func (p Problem) Verifiable() bool { return p.Module.Op != nil && !build.HasKernels(p.Module) }

// Filters returns the arguments that only serve as the filters of convolutions.
func (p Problem) Filters() (positions []int) {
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

// Runner shares one device among trials. Their compiling and checking overlap; their use of the device does not.
type Runner struct {
	// Options rule every compilation. Function and Constants come from each problem.
	Options    build.Options
	Seed       uint64
	Thresholds verify.Thresholds

	device    runtime.Device
	target    target.Target
	exclusive sync.Mutex
	compilers *semaphore.Weighted
	room      *semaphore.Weighted
}

// NewRunner returns a runner for the device.
func NewRunner(device runtime.Device) *Runner {
	t, _ := target.Lookup(device.Info().Arch) // the interpreter has none, and so no floor
	return &Runner{
		Options: build.For(device.Info()), device: device, target: t,
		compilers: semaphore.NewWeighted(int64(goruntime.GOMAXPROCS(0))), room: semaphore.NewWeighted(openBytes),
	}
}

// OnHost reports whether the device is this machine's processors, so that the CPU method applies.
func (r *Runner) OnHost() bool { return r.target.Vendor == target.Host }

// Meaningful reports whether times taken on the device say anything about compiled code on hardware.
func (r *Runner) Meaningful() bool {
	return !r.device.Info().Simulated && r.device.Info().Arch != build.Interpreter
}

// Each opens a trial of each problem and calls work on it, on several at once where that cannot disturb
// the timing. It hands each outcome to done, in the problems' order, until done or ctx gives an error.
func Each[T any](ctx context.Context, r *Runner, problems []Problem, work func(context.Context, *Trial) (T, error), done func(Problem, T, error) error) error {
	type outcome struct {
		value T
		err   error
	}
	ahead := goruntime.GOMAXPROCS(0)
	if r.OnHost() || !r.Meaningful() {
		ahead = 1
	}
	outcomes, next := make([]chan outcome, len(problems)), make(chan int, len(problems))
	for i := range problems {
		outcomes[i] = make(chan outcome, 1)
		next <- i
	}
	close(next)
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for range ahead {
		workers.Go(func() {
			for i := range next {
				var o outcome
				var trial *Trial
				if trial, o.err = r.Open(ctx, problems[i]); o.err == nil {
					o.value, o.err = work(ctx, trial)
					trial.Close()
				}
				outcomes[i] <- o
			}
		})
	}
	for i, p := range problems {
		o := <-outcomes[i]
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := done(p, o.value, o.err); err != nil {
			return err
		}
	}
	return nil
}
