package bench

import (
	"context"
	"slices"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/verify"
)

// Trial is a problem with its random arguments on the device, ready to time and verify kernels for it.
// Load is safe for concurrent use; the other methods are not.
type Trial struct {
	Problem
	// Options built Kernel, which is what the problem compiles to without tuning.
	Options build.Options
	Kernel  *build.Kernel

	runner  *Runner
	bytes   int // of the arguments and results
	sets    []*array.Resident
	checker *verify.Checker // nil for a program without source
}

// Open compiles the problem and draws its arguments. Close the trial when done.
func (r *Runner) Open(ctx context.Context, p Problem) (*Trial, error) {
	t := &Trial{Problem: p, Options: r.Options, runner: r}
	t.Options.Function, t.Options.Constants = p.Function, p.Constants
	var err error
	if p.Program != nil {
		t.Kernel, err = build.LoadProgram(r.device, p.Program, p.Function)
	} else {
		t.Kernel, err = t.Load(ctx, t.Options)
	}
	if err != nil {
		return nil, err
	}
	for _, tensor := range slices.Concat(t.Kernel.Function.Args, t.Kernel.Function.Results) {
		t.bytes += tensor.Bytes()
	}
	if err := r.room.Acquire(ctx, t.weight()); err != nil {
		t.Kernel.Close()
		return nil, err
	}
	if err := t.prepare(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Trial) weight() int64 {
	return int64(min(max(t.bytes+t.Kernel.Function.Workspace, 1), openBytes))
}

func (t *Trial) prepare(ctx context.Context) error {
	r, fn := t.runner, t.Kernel.Function
	args, err := verify.RandomArgs(t.Module, fn, r.Seed)
	if err != nil {
		return err
	}
	r.exclusive.Lock()
	for len(t.sets) < r.rotation(t.bytes) && err == nil {
		var set *array.Resident
		if set, err = array.Upload(r.device, fn, args); err == nil {
			t.sets = append(t.sets, set)
		}
	}
	r.exclusive.Unlock()
	if err != nil || !t.Verifiable() {
		return err
	}
	if t.checker, err = verify.NewChecker(ctx, r.device, t.Module, t.Options, fn, args); err == nil {
		t.checker.Thresholds, t.checker.Device = r.Thresholds, &r.exclusive
	}
	return err
}

// Load compiles the problem under other options. Give the kernel to Unload when done.
func (t *Trial) Load(ctx context.Context, options build.Options) (*build.Kernel, error) {
	if err := t.runner.compilers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer t.runner.compilers.Release(1)
	return build.Load(ctx, t.runner.device, t.Module, options)
}

// Unload closes a kernel at a moment when nothing is being timed. It leaves the trial's own alone.
func (t *Trial) Unload(kernel *build.Kernel) {
	if kernel != nil && kernel != t.Kernel {
		t.runner.exclusive.Lock()
		defer t.runner.exclusive.Unlock()
		kernel.Close()
	}
}

// Verify returns nil if the kernel's results are right. The problem must be Verifiable.
func (t *Trial) Verify(ctx context.Context, kernel *build.Kernel) error {
	_, report, err := t.checker.Check(ctx, kernel, t.sets[0])
	if err != nil {
		return err
	}
	return report.Err()
}

// Close releases all that the trial holds. A device that fails to let go has already failed a call, so that is not reported again.
func (t *Trial) Close() {
	t.runner.exclusive.Lock()
	defer t.runner.exclusive.Unlock()
	for _, set := range t.sets {
		_ = set.Free()
	}
	if t.checker != nil {
		t.checker.Close()
	}
	t.Kernel.Close()
	t.runner.room.Release(t.weight())
}
