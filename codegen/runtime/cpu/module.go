package cpu

import (
	"context"
	"debug/elf"
	"errors"
	"fmt"
	goruntime "runtime"
	"time"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/host"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

type module struct {
	device  *device
	library *native.Library // nil once closed
	kernels map[string]*kernel
}

func (d *device) Load(program *runtime.Program) (runtime.Module, error) {
	if t, err := target.Lookup(program.Arch); err != nil || !runsOn(t, d.best) {
		return nil, program.WrongArch(d.info.Arch)
	}
	machine := elf.EM_X86_64
	if goruntime.GOARCH == "arm64" {
		machine = elf.EM_AARCH64
	}
	if err := native.CheckELF(program.Code, machine); err != nil {
		return nil, err
	}
	library, err := native.OpenImage(program.Code)
	if err != nil {
		return nil, fmt.Errorf("cannot load the compiled code: %w", err)
	}
	m := &module{d, library, map[string]*kernel{}}
	b := native.Binder{Library: library}
	for _, f := range program.Functions {
		for _, launch := range f.Launches {
			m.kernels[launch.Kernel] = &kernel{Func: b.Func(launch.Kernel)}
		}
	}
	d.turn.Lock()
	defer d.turn.Unlock()
	if d.pool == nil {
		b.Err = runtime.ErrClosed
	}
	if b.Err != nil {
		return nil, errors.Join(b.Err, library.Close())
	}
	d.modules[m] = true
	return m, nil
}

// Launch returns when the call has run. Cancelling ctx stops it between chunks of blocks.
func (m *module) Launch(ctx context.Context, call runtime.Call) error {
	d := m.device
	if err := d.Check(call); err != nil {
		return err
	}
	d.turn.Lock()
	defer d.turn.Unlock()
	if m.library == nil {
		return runtime.ErrClosed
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
		d.args = d.args[:0]
		for _, arg := range launch.Args {
			d.args = append(d.args, call.Address(arg))
		}
		blocks := launch.Grid[0] * launch.Grid[1] * launch.Grid[2]
		if err := d.pool.run(job{ctx, kernel, d.args}, blocks, launch.Shared); err != nil {
			return err
		}
	}
	return nil
}

func (m *module) Time(ctx context.Context, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	return host.Time(ctx, m, calls, repeats)
}

func (m *module) Close() error {
	m.device.turn.Lock()
	defer m.device.turn.Unlock()
	if m.library == nil {
		return nil
	}
	return m.unload()
}

func (m *module) unload() error {
	library := m.library
	m.library = nil
	delete(m.device.modules, m)
	return library.Close()
}
