package cpu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	goruntime "runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"sync"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/ir"
)

func kernels(t testing.TB) []byte {
	return Must(os.ReadFile(Library(t, "-O1", "-nostdlib", "testdata/kernels.c")))
}

func launch(kernel string, grid [3]int, buffers ...int) runtime.Launch {
	l := runtime.Launch{Kernel: kernel, Grid: grid, Block: [3]int{1, 1, 1}, Shared: 800}
	for _, buffer := range buffers {
		l.Args = append(l.Args, runtime.KernelArg{Buffer: buffer})
	}
	return l
}

// load returns a call of the launches on a result and a workspace of n zeros each.
func load(t testing.TB, device runtime.Device, code []byte, n int, launches ...runtime.Launch) (runtime.Module, runtime.Call, []int32) {
	f := runtime.Function{Name: "main", Results: []runtime.Tensor{{Elem: ir.I32, Len: n}}, Workspace: 4 * n, Launches: launches}
	module := Must(device.Load(&runtime.Program{Arch: device.Info().Arch, Code: code, Functions: []runtime.Function{f}}))
	call := runtime.Call{Function: &f, Buffers: []runtime.Pointer{Must(device.Alloc(4 * n))}, Workspace: Must(device.Alloc(4 * n))}
	OK(t, errors.Join(device.Fill(call.Buffers[0], 0, 4*n), device.Fill(call.Workspace, 0, 4*n)))
	return module, call, unsafe.Slice((*int32)(unsafe.Pointer(&native.Bytes(uintptr(call.Buffers[0]), 1)[0])), n)
}

func allAre(counters []int32, want int32) error {
	if at := slices.IndexFunc(counters, func(n int32) bool { return n != want }); at >= 0 {
		return fmt.Errorf("block %d of %d ran %d times, not %d", at, len(counters), counters[at], want)
	}
	return nil
}

func TestMemory(t *testing.T) { Memory(t, Must(Open(Options{}))) }

func TestEveryBlockRunsOnce(t *testing.T) {
	code := kernels(t)
	for threads, guard := range map[int]Guard{1: NoGuard, 2: GuardAfter, 5: GuardBefore} {
		device := Keep(t, Must(Open(Options{Threads: threads, Guard: guard})))
		if got := device.Info().Units; got != threads {
			t.Errorf("%d threads are reported as %d", threads, got)
		}
		var callers errgroup.Group
		for _, grid := range [][3]int{{1, 1, 1}, {2, 1, 1}, {1, 3, 1}, {7, 5, 3}, {1009, 1, 1}} {
			callers.Go(func() error {
				module, call, counters := load(t, device, code, grid[0]*grid[1]*grid[2], launch("count", grid, 0))
				_, err := module.Time(t.Context(), []runtime.Call{call, call}, 50)
				return errors.Join(err, allAre(counters, 100), module.Close())
			})
		}
		OK(t, callers.Wait())
	}
}

func TestSleepingHelperJoins(t *testing.T) {
	code, device := kernels(t), Keep(t, Must(Open(Options{Threads: 2})))
	for range 3 {
		// A kernel may wait for another thread only in its first launch, of which Go's scheduler is told.
		module, call, arrived := load(t, device, code, 1, launch("meet", [3]int{2, 1, 1}, 0))
		time.Sleep(10 * spinTime)
		OK(t, module.Launch(t.Context(), call))
		OK(t, allAre(arrived, 2))
	}
}

// The collector and the profiler send signals, which find a kernel on a stack that Go does not know.
func TestCallsSurviveSignals(t *testing.T) {
	const blocks, calls = 20000, 100
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	module, call, counters := load(t, Keep(t, Must(Open(Options{}))), kernels(t), blocks, launch("count", [3]int{blocks, 1, 1}, 0))
	var collector sync.WaitGroup
	for range calls {
		collector.Go(goruntime.GC)
		OK(t, module.Launch(t.Context(), call))
	}
	collector.Wait()
	OK(t, allAre(counters, calls))
}

func TestBriefBlocksFollowTheFastestLaunch(t *testing.T) {
	var k kernel
	for _, step := range []struct {
		took time.Duration
		want int64
	}{{11 * maxPause, 0}, {2 * maxPause, 5}, {100 * maxPause, 5}} {
		if k.observe(10, step.took); k.briefBlocks != step.want {
			t.Errorf("after 10 blocks in %v, %d count as brief, not %d", step.took, k.briefBlocks, step.want)
		}
	}
}

func TestPreparedCallOnCallersMemory(t *testing.T) {
	grid := [3]int{64, 1, 1}
	setup := launch("count", grid, runtime.InWorkspace)
	setup.Setup = true
	module, call, _ := load(t, Keep(t, Must(Open(Options{}))), kernels(t), 64, setup, launch("copy", grid, runtime.InWorkspace, 0))
	own := make([]int32, 64)
	var pinner goruntime.Pinner
	pinner.Pin(&own[0])
	defer pinner.Unpin()
	call.Buffers[0] = runtime.Pointer(uintptr(unsafe.Pointer(&own[0])))
	for _, prepared := range []bool{false, true, false, true} {
		call.Prepared = prepared
		OK(t, module.Launch(t.Context(), call))
	}
	OK(t, allAre(own, 2))
}

func TestWarmCallAllocatesNothing(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items on purpose")
	}
	module, call, _ := load(t, Keep(t, Must(Open(Options{Threads: 2}))), kernels(t), 99, launch("count", [3]int{99, 1, 1}, 0))
	ctx := t.Context()
	if n := testing.AllocsPerRun(200, func() { OK(t, module.Launch(ctx, call)) }); n != 0 {
		t.Errorf("a call allocates %v times", n)
	}
}

func TestGuardsFault(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	faults := func(p runtime.Pointer) (faulted bool) {
		defer func() { faulted = recover() != nil }()
		native.Bytes(uintptr(p), 1)[0] = 1
		return false
	}
	for guard, outside := range map[Guard]int{GuardAfter: 48, GuardBefore: -1} {
		p := Must(Keep(t, Must(Open(Options{Guard: guard}))).Alloc(48))
		if faults(p) || faults(p+47) || !faults(p+runtime.Pointer(outside)) {
			t.Errorf("guard %d is not at byte %d", guard, outside)
		}
	}
}

func TestRefusals(t *testing.T) {
	code, device := kernels(t), Keep(t, Must(Open(Options{})))
	for want, program := range map[string]runtime.Program{
		"compiled for gfx942": {Arch: "gfx942", Code: code},
		"not a whole ELF":     {Arch: "host", Code: code[:len(code)/2]},
		`no function "gone"`:  {Arch: "host", Code: code, Functions: []runtime.Function{{Launches: []runtime.Launch{{Kernel: "gone"}}}}},
	} {
		_, err := device.Load(&program)
		Fails(t, err, want)
	}
	_, err := Open(Options{Threads: -1})
	Fails(t, err, "threads")
	_, err = Open(Options{Arch: "sm_90"})
	Fails(t, err, "cannot run code for sm_90")

	module, call, counters := load(t, device, code, 8, launch("count", [3]int{8, 1, 1}, 0))
	for want, buffers := range map[string][]runtime.Pointer{
		"needs 1 buffers": nil, "is null": {0}, "multiple of 16": {call.Buffers[0] + 4}, "has 16 bytes, but must hold 32": {call.Buffers[0] + 16},
	} {
		Fails(t, module.Launch(t.Context(), runtime.Call{Function: call.Function, Buffers: buffers, Workspace: call.Workspace}), want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	Fails(t, module.Launch(cancelled, call), "canceled")
	OK(t, allAre(counters, 0))
	OK(t, module.Close())
	Fails(t, module.Launch(t.Context(), call), "closed")
}

// BenchmarkHandOff times a launch that gives each thread a block with nothing to do.
func BenchmarkHandOff(b *testing.B) {
	device := Keep(b, Must(Open(Options{})))
	module, call, _ := load(b, device, kernels(b), 1, launch("nothing", [3]int{device.Info().Units, 1, 1}))
	b.ReportAllocs()
	for ctx := b.Context(); b.Loop(); {
		if err := module.Launch(ctx, call); err != nil {
			b.Fatal(err)
		}
	}
}
