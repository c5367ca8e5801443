package host

import (
	"context"
	"time"

	"github.com/convir/convir/codegen/runtime"
)

// Time implements [runtime.Module.Time] by the wall clock, for a module whose calls have run when Launch returns.
func Time(ctx context.Context, m runtime.Module, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	var times []time.Duration
	for range repeats {
		start := time.Now()
		for _, call := range calls {
			if err := m.Launch(ctx, call); err != nil {
				return nil, err
			}
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}
