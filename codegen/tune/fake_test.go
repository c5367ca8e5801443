package tune

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/ir"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// behaviour is what a plan does on the fake GPU.
type behaviour struct {
	microseconds         float64
	idle, faults, hangs  bool
	slowerWhenTimedFully bool
}

// fakeGPU runs kernels on the simulator, and makes up their times.
type fakeGPU struct {
	runtime.Device
	behave func(plan string) behaviour
	memory int // the largest allocation, if not 0

	lost, timing, disturbed atomic.Bool
	allocations, modules    atomic.Int64
	released                chan struct{}
	mutex                   sync.Mutex
	timings                 []timing
}

type timing struct {
	plan    string
	calls   []runtime.Call
	repeats int
}

func newFakeGPU(t *testing.T, behave func(plan string) behaviour) *fakeGPU {
	g := &fakeGPU{Device: must(devices.Open("sim:gfx942")), behave: behave, released: make(chan struct{})}
	t.Cleanup(func() { close(g.released) })
	return g
}

func (g *fakeGPU) Info() runtime.Info {
	info := g.Device.Info()
	info.Simulated = false
	return info
}

// use notes a call that would disturb a timing, and fails once the device is lost.
func (g *fakeGPU) use() error {
	if g.timing.Load() {
		g.disturbed.Store(true)
	}
	if g.lost.Load() {
		return errors.New("illegal address")
	}
	return nil
}

func (g *fakeGPU) Alloc(bytes int) (runtime.Pointer, error) {
	if g.memory > 0 && bytes > g.memory {
		return 0, runtime.ErrOutOfMemory
	}
	if err := g.use(); err != nil {
		return 0, err
	}
	g.allocations.Add(1)
	return g.Device.Alloc(bytes)
}

func (g *fakeGPU) Free(p runtime.Pointer) error {
	g.allocations.Add(-1)
	return errors.Join(g.use(), g.Device.Free(p))
}

func (g *fakeGPU) Wait(stream runtime.Stream) error {
	return errors.Join(g.use(), g.Device.Wait(stream))
}

func (g *fakeGPU) Load(program *runtime.Program) (runtime.Module, error) {
	if err := g.use(); err != nil {
		return nil, err
	}
	g.modules.Add(1)
	module, err := g.Device.Load(program)
	return fakeModule{module, g, plansOf(program.Functions...)[0]}, err
}

type fakeModule struct {
	runtime.Module
	gpu  *fakeGPU
	plan string
}

func (m fakeModule) Close() error {
	m.gpu.modules.Add(-1)
	return m.Module.Close()
}

func (m fakeModule) misbehave() error {
	if b := m.gpu.behave(m.plan); b.hangs {
		<-m.gpu.released
	} else if b.faults {
		m.gpu.lost.Store(true)
	}
	return m.gpu.use()
}

func (m fakeModule) Launch(ctx context.Context, call runtime.Call) error {
	if err := m.misbehave(); err != nil || m.gpu.behave(m.plan).idle {
		return err
	}
	return m.Module.Launch(ctx, call)
}

// Time gives passes whose median, once three have warmed up, is the plan's time.
func (m fakeModule) Time(_ context.Context, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	if err := m.misbehave(); err != nil {
		return nil, err
	}
	m.gpu.timing.Store(true)
	defer m.gpu.timing.Store(false)
	time.Sleep(time.Millisecond) // for others to intrude in
	m.gpu.mutex.Lock()
	defer m.gpu.mutex.Unlock()
	m.gpu.timings = append(m.gpu.timings, timing{m.plan, calls, repeats})
	b := m.gpu.behave(m.plan)
	pass := time.Duration(b.microseconds*float64(len(calls))) * time.Microsecond
	if repeats != 18 {
		return slices.Repeat([]time.Duration{pass}, repeats), nil
	}
	if b.slowerWhenTimedFully {
		pass *= 100
	}
	return slices.Concat(slices.Repeat([]time.Duration{9 * pass}, 3+7), []time.Duration{pass}, slices.Repeat([]time.Duration{pass / 2}, 7)), nil
}

// layer returns a small convolution with that many output channels.
func layer(channels int) Problem {
	text := fmt.Sprintf("convfp16 -n 1 -c 32 -k %d -H 4 -W 4 -y 1 -x 1 -F 1", channels)
	line := must(problem.ReadLines(&ir.Source{Name: "layers.txt", Text: text}))[0]
	return Problem{Name: fmt.Sprint("k", channels), Module: must(line.Module(line.Loc))}
}

func candidatesOf(t *testing.T, p Problem) []string {
	return must(build.Problems(t.Context(), p.Module, build.Options{Arch: "gfx942"}))[0].Candidates
}

// outcomes runs the problems, and returns what became of each.
func outcomes(ctx context.Context, r *Runner, problems ...Problem) (all []Outcome, failures []error, err error) {
	err = r.Run(ctx, problems, func(_ Problem, o Outcome, err error) error {
		all, failures = append(all, o), append(failures, err)
		return nil
	})
	return all, failures, err
}
