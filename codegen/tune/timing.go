package tune

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
)

// The method.
const (
	graphCalls       = 24
	rotatedBytes     = 150e6 // more than any GPU's cache holds
	warmUps, replays = 3, 15

	leastHostCalls = 7
	leastHostTime  = 100 * time.Millisecond

	// longCall is where a call stops needing repetition to be measured. Longer ones are timed one to a pass.
	longCall = 10 * time.Millisecond
	// glancePass is how long a pass of a glance need be.
	glancePass = 2 * time.Millisecond
)

// rotation returns the number of tensor sets that calls take turns on.
func (r *Runner) rotation(bytes int) int {
	if r.OnHost() || !r.Meaningful() {
		return 1
	}
	return min(graphCalls, int(math.Ceil(rotatedBytes/float64(max(bytes, 1)))))
}

// series says how a kernel is timed: passes of some calls each, of which the first few only warm up.
type series struct{ calls, warm, timed int }

// timeFully returns the microseconds that one call of the kernel takes, by the full method.
func (t *trial) timeFully(ctx context.Context, kernel *build.Kernel) (float64, error) {
	if t.runner.Rough {
		return t.glance(ctx, kernel, math.Inf(1))
	}
	return t.time(ctx, kernel, math.Inf(1), func(once time.Duration) series {
		switch {
		case t.runner.OnHost():
			return series{1, warmUps, max(leastHostCalls, int(leastHostTime/once)+1)}
		case once > 10*longCall:
			return series{1, 1, 3}
		case once > longCall:
			return series{1, warmUps, replays}
		}
		return series{graphCalls, warmUps, replays}
	})
}

// glance is a quick and rough timing, for sorting candidates. It stops early if a lone call takes over hopeless microseconds.
func (t *trial) glance(ctx context.Context, kernel *build.Kernel, hopeless float64) (float64, error) {
	return t.time(ctx, kernel, hopeless, func(once time.Duration) series {
		if t.runner.OnHost() {
			return series{1, 1, max(3, int(leastHostTime/5/once))}
		}
		return series{min(max(int(glancePass/once), len(t.sets)), graphCalls), 1, 3}
	})
}

func (t *trial) time(ctx context.Context, kernel *build.Kernel, hopeless float64, plan func(once time.Duration) series) (median float64, err error) {
	t.quietly(func() {
		var (
			calls []runtime.Call
			once  time.Duration
			times []time.Duration
		)
		if calls, err = t.graph(ctx, kernel); err == nil {
			once, err = t.probe(ctx, kernel, calls[:1])
		}
		if median = microseconds(once); err != nil || !t.runner.Meaningful() || median > hopeless {
			return
		}
		s := plan(once)
		if times, err = kernel.Time(ctx, calls[:s.calls], s.warm+s.timed); err == nil {
			times = times[s.warm:]
			slices.Sort(times)
			median = microseconds(times[len(times)/2]) / float64(s.calls)
		}
	})
	return median, err
}

// graph returns the calls of one pass, having run what the kernel does only once.
func (t *trial) graph(ctx context.Context, kernel *build.Kernel) ([]runtime.Call, error) {
	first, err := t.sets[0].Call(kernel.Function)
	if err == nil && kernel.HasSetup() {
		err = kernel.Launch(ctx, first)
		first.Prepared = true
	}
	calls := make([]runtime.Call, graphCalls)
	for i := range calls {
		calls[i] = first // all share a workspace, as they would behind a caching allocator
		calls[i].Buffers = t.sets[i%len(t.sets)].Buffers()
	}
	return calls, err
}

// probe returns about how long a call takes. The first one pays for cold caches, so it is repeated unless it is very long.
func (t *trial) probe(ctx context.Context, kernel *build.Kernel, call []runtime.Call) (time.Duration, error) {
	times, err := kernel.Time(ctx, call, 1)
	if err == nil && t.runner.Meaningful() && times[0] < 20*longCall {
		times, err = kernel.Time(ctx, call, 2)
	}
	if err != nil {
		return 0, err
	}
	return max(slices.Min(times), time.Microsecond), nil
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
