package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/native"
)

type module struct {
	*device
	handle   Handle
	image    []byte // HIP reads it until the module is unloaded
	kernels  map[string]Handle
	unloaded atomic.Bool
}

// Load takes no lock while the driver compiles, so that many programs load side by side.
func (d *device) Load(program *runtime.Program) (runtime.Module, error) {
	m := &module{device: d, kernels: map[string]Handle{}}
	err := d.do(func() (err error) {
		if m.image, err = d.vendor.Image(program); err != nil {
			return err
		}
		if m.handle, err = d.vendor.Load(m.image); err != nil {
			return err
		}
		d.ownedMu.Lock()
		d.modules[m] = true
		d.ownedMu.Unlock()
		return m.findKernels(program)
	})
	if err != nil {
		return nil, cmp.Or(err, m.Close())
	}
	return m, nil
}

func (m *module) findKernels(program *runtime.Program) error {
	shared := map[string]int{}
	for _, f := range program.Functions {
		for _, launch := range f.Launches {
			shared[launch.Kernel] = max(shared[launch.Kernel], launch.Shared)
		}
	}
	for name, bytes := range shared {
		var kernel Handle
		err := m.Call(m.GetKernel, uintptr(unsafe.Pointer(&kernel)), m.handle, uintptr(unsafe.Pointer(native.CString(name))))
		if err == nil {
			err = m.vendor.AllowShared(kernel, bytes)
		}
		if err != nil {
			return fmt.Errorf("kernel %q: %w", name, err)
		}
		m.kernels[name] = kernel
	}
	return nil
}

func (m *module) Launch(ctx context.Context, call runtime.Call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return m.do(func() error { return m.queue(call, m.resolve(call.Stream)) })
}

func (m *module) queue(call runtime.Call, stream Handle) error {
	if m.unloaded.Load() {
		return runtime.ErrClosed
	}
	if err := call.Check(); err != nil {
		return err
	}
	for i := range call.Function.Launches {
		launch := &call.Function.Launches[i]
		if call.Skips(launch) {
			continue
		}
		kernel, ok := m.kernels[launch.Kernel]
		if !ok {
			return fmt.Errorf("the loaded program has no kernel %q", launch.Kernel)
		}
		if err := m.vendor.Launch(kernel, launch, call, stream); err != nil {
			return fmt.Errorf("kernel %q, grid %v, block %v, %d bytes shared: %w", launch.Kernel, launch.Grid, launch.Block, launch.Shared, err)
		}
	}
	return nil
}

// Time runs on the stream of the first call.
func (m *module) Time(ctx context.Context, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	if len(calls) == 0 {
		return nil, errors.New("there are no calls to time")
	}
	m.quiet.Lock()
	defer m.quiet.Unlock()
	var times []time.Duration
	err := m.do(func() error {
		replay, err := m.vendor.Record(func(stream Handle) error {
			for _, call := range calls {
				if err := m.queue(call, stream); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		times, err = m.timeReplays(ctx, replay, m.resolve(calls[0].Stream), repeats)
		return cmp.Or(err, replay.Close())
	})
	return times, err
}

func (m *module) timeReplays(ctx context.Context, replay Replay, stream Handle, repeats int) (times []time.Duration, err error) {
	var start, stop Handle
	for _, event := range []*Handle{&start, &stop} {
		if err := m.Call(m.CreateEvent, uintptr(unsafe.Pointer(event)), 0); err != nil {
			return nil, err
		}
		defer func() { err = cmp.Or(err, m.Call(m.DestroyEvent, *event)) }()
	}
	for range repeats {
		var milliseconds float32
		if err := cmp.Or(
			m.Call(m.RecordEvent, start, stream),
			replay.Queue(stream),
			m.Call(m.RecordEvent, stop, stream),
			m.Call(m.WaitEvent, stop),
			m.Call(m.Elapsed, uintptr(unsafe.Pointer(&milliseconds)), start, stop),
			ctx.Err(),
		); err != nil {
			return nil, err
		}
		times = append(times, time.Duration(float64(milliseconds)*float64(time.Millisecond)))
	}
	return times, nil
}

// Close waits for the device's own stream. Calls on any other must have run.
func (m *module) Close() error {
	m.quiet.Lock()
	defer m.quiet.Unlock()
	m.unloaded.Store(true)
	err := m.do(func() error {
		if !disown(m.device, m.modules, m) {
			return nil
		}
		return cmp.Or(m.Call(m.WaitStream, m.stream), m.Call(m.Unload, m.handle))
	})
	if errors.Is(err, runtime.ErrClosed) {
		return nil // closing the device unloaded it
	}
	return err
}
