package bench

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

	// longCall is where a call stops needing repetition to be measured. Longer ones get a shorter graph.
	longCall = 10 * time.Millisecond
)

// rotation returns the number of tensor sets that calls take turns on.
func (r *Runner) rotation(bytes int) int {
	if r.OnHost() || !r.Meaningful() {
		return 1
	}
	return min(graphCalls, int(math.Ceil(rotatedBytes/float64(max(bytes, 1)))))
}

// Time returns the microseconds that one call of the kernel takes, by the full method.
func (t *Trial) Time(ctx context.Context, kernel *build.Kernel) (float64, error) {
	return t.time(ctx, kernel, math.Inf(1), func(once time.Duration) (warm, timed int) {
		if t.runner.OnHost() {
			return warmUps, max(leastHostCalls, int(leastHostTime/once)+1)
		}
		if once > 10*longCall {
			return 1, 3
		}
		return warmUps, replays
	})
}

// Glance is a quick and rough Time, for sorting candidates. It stops at one call if that takes over hopeless microseconds.
func (t *Trial) Glance(ctx context.Context, kernel *build.Kernel, hopeless float64) (float64, error) {
	return t.time(ctx, kernel, hopeless, func(once time.Duration) (warm, timed int) {
		if t.runner.OnHost() {
			return 1, max(3, int(leastHostTime/5/once))
		}
		return 1, 3
	})
}

func (t *Trial) time(ctx context.Context, kernel *build.Kernel, hopeless float64, passes func(once time.Duration) (warm, timed int)) (float64, error) {
	t.runner.exclusive.Lock()
	defer t.runner.exclusive.Unlock()
	calls, once, err := t.probe(ctx, kernel)
	if err != nil || !t.runner.Meaningful() || microseconds(once) > hopeless {
		return microseconds(once), err
	}
	if t.runner.OnHost() {
		calls = calls[:1]
	} else if once > longCall {
		calls = calls[:max(graphCalls*longCall/once/4, 1)]
	}
	warm, timed := passes(once)
	times, err := kernel.Time(ctx, calls, warm+timed)
	if err != nil {
		return 0, err
	}
	times = times[warm:]
	slices.Sort(times)
	return microseconds(times[len(times)/2]) / float64(len(calls)), nil
}

// probe returns a graph's worth of calls, and about how long one takes.
func (t *Trial) probe(ctx context.Context, kernel *build.Kernel) ([]runtime.Call, time.Duration, error) {
	first, err := t.sets[0].Call(kernel.Function)
	if err != nil {
		return nil, 0, err
	}
	if kernel.HasSetup() {
		if err := kernel.Launch(ctx, first); err != nil {
			return nil, 0, err
		}
		first.Prepared = true
	}
	calls := make([]runtime.Call, graphCalls)
	for i := range calls {
		calls[i] = first // all share a workspace, as they would behind a caching allocator
		calls[i].Buffers = t.sets[i%len(t.sets)].Buffers()
	}
	repeats := 2
	if !t.runner.Meaningful() {
		repeats = 1
	}
	times, err := kernel.Time(ctx, calls[:1], repeats)
	if err != nil {
		return nil, 0, err
	}
	return calls, max(slices.Min(times), time.Microsecond), nil
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
