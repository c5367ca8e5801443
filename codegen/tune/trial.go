package tune

import (
	"context"
	"errors"
	goruntime "runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/verify"
)

// trial is a problem with its random arguments on the device, ready to time and verify kernels for it.
// It belongs to one goroutine.
type trial struct {
	Problem
	options build.Options // the runner's, completed for this problem

	runner  *Runner
	device  runtime.Device
	bytes   int // of the arguments and results
	sets    []*array.Resident
	checker *verify.Checker // nil for a program without source
	quiet   bool
}

// try opens a trial of the problem, once there is room for it, and runs it.
func (r *Runner) try(ctx context.Context, p Problem) (Outcome, error) {
	t := &trial{Problem: p, options: r.Options, runner: r, device: watchedDevice{r.device, r, p.Name}}
	fn, err := p.signature()
	if err == nil {
		err = build.CheckMemory(r.device.Info(), fn)
	}
	if err != nil {
		return Outcome{}, err
	}
	t.options.Function, t.options.Constants = fn.Name, p.Constants
	if p.Constants == nil && r.OnHost() {
		t.options.Constants = p.filters()
	}
	t.options.InterpretLinalg = true
	for _, tensor := range slices.Concat(fn.Args, fn.Results) {
		t.bytes += tensor.Bytes()
	}
	weight := int64(min(max(t.bytes*r.rotation(t.bytes), 1), r.roomBytes))
	if err := r.room.Acquire(ctx, weight); err != nil {
		return Outcome{}, err
	}
	defer r.room.Release(weight)
	r.turns.enter()
	defer r.turns.leave()
	defer t.close()
	if err := t.prepare(ctx, fn); err != nil {
		return Outcome{}, err
	}
	return t.run(ctx)
}

func (p Problem) signature() (*runtime.Function, error) {
	if p.Program != nil {
		return build.FunctionOf(p.Program, p.Function)
	}
	return build.Signature(p.Module, p.Function)
}

func (t *trial) prepare(ctx context.Context, fn *runtime.Function) error {
	args, err := verify.RandomArgs(t.Module, fn, t.runner.Seed)
	if err != nil {
		return err
	}
	var (
		uploading sync.WaitGroup
		uploadErr error
	)
	uploading.Go(func() {
		for len(t.sets) < t.runner.rotation(t.bytes) && uploadErr == nil {
			var set *array.Resident
			if set, uploadErr = array.Upload(t.device, fn, args); uploadErr == nil {
				t.sets = append(t.sets, set)
			}
		}
	})
	if t.Verifiable() {
		if t.checker, err = verify.NewChecker(ctx, t.device, t.Module, t.options, fn, args); err == nil {
			t.checker.Thresholds = t.runner.Thresholds
		}
	}
	uploading.Wait()
	return errors.Join(uploadErr, err)
}

// close releases all that the trial holds. A device that fails to let go has already failed a call, so that is not reported again.
func (t *trial) close() {
	for _, set := range t.sets {
		_ = set.Free()
	}
	if t.checker != nil {
		t.checker.Close()
	}
}

// compilation is a kernel, which its receiver closes, or the reason that there is none.
type compilation struct {
	kernel *build.Kernel
	err    error
}

// load compiles the problem under each of the options, side by side. It starts no more, and so returns
// fewer, once they have had the budget's worth of all the cores. The first is always among them.
func (t *trial) load(ctx context.Context, budget time.Duration, options ...build.Options) []compilation {
	var (
		loaded    = make([]compilation, len(options))
		spent     atomic.Int64
		compiling sync.WaitGroup
	)
	defer compiling.Wait()
	for i, o := range options {
		if err := t.runner.compilers.Acquire(ctx, 1); err != nil {
			loaded[i].err = err
			return loaded[:i+1]
		}
		if time.Duration(spent.Load()) > budget {
			t.runner.compilers.Release(1)
			return loaded[:i]
		}
		compiling.Go(func() {
			defer t.runner.compilers.Release(1)
			start := time.Now()
			if t.Program != nil {
				loaded[i].kernel, loaded[i].err = build.LoadProgram(t.device, t.Program, o.Function)
			} else {
				loaded[i].kernel, loaded[i].err = build.Load(ctx, t.device, t.Module, o)
			}
			spent.Add(int64(time.Since(start)) / int64(goruntime.GOMAXPROCS(0)))
		})
	}
	return loaded
}

// verify returns nil if the kernel's results are right. The problem must be Verifiable.
func (t *trial) verify(ctx context.Context, kernel *build.Kernel) error {
	_, report, err := t.checker.Check(ctx, kernel, t.sets[0])
	if err != nil {
		return err
	}
	return report.Err()
}

// quietly runs do while no other trial works. Each timing does so by itself; this saves a series of them from waiting again and again.
func (t *trial) quietly(do func()) {
	if t.quiet {
		do()
		return
	}
	t.quiet = true
	t.runner.turns.alone(do)
	t.quiet = false
}
