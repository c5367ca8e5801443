package tune

import (
	"context"
	"errors"
	"math"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
)

func always(b behaviour) func(string) behaviour { return func(string) behaviour { return b } }

func plainRunner(gpu *fakeGPU) *Runner {
	r := NewRunner(gpu)
	r.Options.PerfConfig = build.Plain
	return r
}

func TestTheMethod(t *testing.T) {
	gpu := newFakeGPU(t, always(behaviour{microseconds: 40}))
	r := plainRunner(gpu)
	all, failures, err := outcomes(t.Context(), r, layer(16))
	if err = errors.Join(err, failures[0]); err != nil {
		t.Fatal(err)
	}
	const flops, bytes = 2 * 16 * 16 * 32, 2 * (16*32 + 16*32 + 16*16)
	o := all[0]
	if o.Microseconds != 40 || o.FLOPs != flops || o.Bytes != bytes || !o.Verified || o.Plan != build.Plain || math.Abs(o.Floor*r.target.MemoryBytes/1e6-bytes) > 1e-6 {
		t.Errorf("%+v", o)
	}
	last, buffers := gpu.timings[len(gpu.timings)-1], map[runtime.Pointer]bool{}
	for _, call := range last.calls {
		for _, buffer := range call.Buffers {
			buffers[buffer] = true
		}
	}
	if len(last.calls) != 24 || last.repeats != 3+15 || len(buffers) != 24*3 {
		t.Errorf("%d passes of %d calls over %d buffers", last.repeats, len(last.calls), len(buffers))
	}
	for bytes, want := range map[int]int{1: 24, 10e6: 15, 149e6: 2, 150e6: 1, 11e9: 1} {
		if got := r.rotation(bytes); got != want {
			t.Errorf("%d bytes rotate through %d sets, want %d", bytes, got, want)
		}
	}
}

func TestNothingElseHappensDuringATiming(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(4))
	gpu := newFakeGPU(t, always(behaviour{microseconds: 1}))
	var problems []Problem
	for i := range 12 {
		problems = append(problems, layer(1+i%3))
	}
	all, failures, err := outcomes(t.Context(), plainRunner(gpu), problems...)
	if err = errors.Join(append(failures, err)...); err != nil || gpu.disturbed.Load() {
		t.Fatalf("disturbed: %v; %v", gpu.disturbed.Load(), err)
	}
	for i, o := range all {
		if want := float64(2 * 16 * 32 * (1 + i%3)); o.FLOPs != want {
			t.Errorf("outcome %d is out of order: it has %v FLOPs, not %v", i, o.FLOPs, want)
		}
	}
	if gpu.allocations.Load() != 0 || gpu.modules.Load() != 0 {
		t.Errorf("%d allocations and %d modules are left", gpu.allocations.Load(), gpu.modules.Load())
	}
}

func TestAWrongKernelIsNotTimed(t *testing.T) {
	gpu := newFakeGPU(t, always(behaviour{idle: true}))
	_, failures, _ := outcomes(t.Context(), plainRunner(gpu), layer(16))
	if failures[0] == nil || !strings.Contains(failures[0].Error(), "256 never written") || len(gpu.timings) > 0 {
		t.Errorf("%d timings; %v", len(gpu.timings), failures[0])
	}
}

func TestRunningOutOfMemoryCostsOneProblem(t *testing.T) {
	gpu := newFakeGPU(t, always(behaviour{microseconds: 1}))
	gpu.memory = 2048
	_, failures, err := outcomes(t.Context(), plainRunner(gpu), layer(64), layer(16))
	if err != nil || !errors.Is(failures[0], runtime.ErrOutOfMemory) || failures[1] != nil || gpu.allocations.Load() != 0 {
		t.Errorf("%v, %v; %d allocations are left", err, failures, gpu.allocations.Load())
	}
}

func TestAFaultNamesItsCulpritAndTheNextRunAvoidsIt(t *testing.T) {
	p := layer(16)
	plans := candidatesOf(t, p)
	for name, bad := range map[string]behaviour{"illegal address": {faults: true}, "not ended": {hangs: true}} {
		newRunner := func() *Runner {
			r := NewRunner(newFakeGPU(t, func(plan string) behaviour {
				return map[string]behaviour{plans[0]: {microseconds: 9}, plans[1]: bad, plans[2]: {microseconds: 5}}[plan]
			}))
			r.Search = &Search{Candidates: 3}
			return r
		}
		r := newRunner()
		if bad.hangs {
			r.Patience = 2 * time.Second
		}
		all, _, err := outcomes(t.Context(), r, p)
		fault, ok := errors.AsType[*Fault](err)
		if !ok || len(all) > 0 || fault.Problem != p.Name || !slices.Equal(fault.Plans, plans[1:2]) || !strings.Contains(fault.Reason, name) {
			t.Fatalf("%s: %v", name, err)
		}
		r = newRunner()
		r.Faults = []Fault{*fault}
		if all, _, err = outcomes(t.Context(), r, p); err != nil || all[0].Plan != plans[2] || all[0].Failed != 1 {
			t.Errorf("%s, again: %+v, %v", name, all, err)
		}
	}
}

func TestAScheduleThatKeepsFaultingIsLeftOut(t *testing.T) {
	r := plainRunner(newFakeGPU(t, always(behaviour{faults: true})))
	r.Faults = slices.Repeat([]Fault{{Problem: "another", Plans: []string{build.Plain}}}, faultsOfSchedule)
	if _, failures, err := outcomes(t.Context(), r, layer(16)); err != nil || !strings.Contains(failures[0].Error(), "not run") {
		t.Errorf("%v, %v", err, failures)
	}
}

func TestCancellingReleasesEverything(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	gpu := newFakeGPU(t, func(string) behaviour {
		cancel()
		return behaviour{microseconds: 1}
	})
	all, _, err := outcomes(ctx, plainRunner(gpu), layer(1), layer(2), layer(3))
	if !errors.Is(err, context.Canceled) || len(all) > 0 || gpu.allocations.Load() != 0 || gpu.modules.Load() != 0 {
		t.Errorf("%v, %v; %d allocations and %d modules are left", all, err, gpu.allocations.Load(), gpu.modules.Load())
	}
}
