// Package sim runs AMDGPU code objects on a simulator, which faults on much that
// hardware would let pass in silence. It models no timing; see docs/simulator.md.
package sim

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/convir/convir/codegen/internal/amdobj"
	"github.com/convir/convir/codegen/internal/amdsim"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/host"
	"github.com/convir/convir/lower/target"
)

// Counts says what one launch did: its instructions, global bytes and LDS cycles. None of it is a time.
type Counts = amdsim.Counts

type device struct {
	arch   string
	memory amdsim.Memory

	turn   sync.Mutex // held for a whole call or copy; guards all below
	closed bool
	counts map[string]Counts
}

// Open returns a simulated chip, such as "gfx942".
func Open(arch string) (runtime.Device, error) {
	t, err := target.Lookup(arch)
	if err != nil {
		return nil, err
	}
	if t.Vendor != target.AMD {
		return nil, fmt.Errorf("the simulator runs AMD code only, such as gfx942's, and not %s's", t.Name)
	}
	return &device{arch: t.Name, counts: map[string]Counts{}}, nil
}

// Counted returns what each kernel did in its last launch on a device, or nil if that is not a simulator.
func Counted(on runtime.Device) map[string]Counts {
	d, ok := on.(*device)
	if !ok {
		return nil
	}
	d.turn.Lock()
	defer d.turn.Unlock()
	return maps.Clone(d.counts)
}

func (d *device) Info() runtime.Info {
	return runtime.Info{Name: "sim:" + d.arch, Product: "simulated " + d.arch, Arch: d.arch, Memory: amdsim.Capacity, Simulated: true}
}

// inTurn runs f when nothing else is running on the device.
func (d *device) inTurn(f func() error) error {
	d.turn.Lock()
	defer d.turn.Unlock()
	if d.closed {
		return fmt.Errorf("the device is %w", runtime.ErrClosed)
	}
	return f()
}

func (d *device) Alloc(bytes int) (runtime.Pointer, error) {
	var address uint64
	err := d.inTurn(func() (err error) {
		address, err = d.memory.Alloc(bytes)
		return err
	})
	return runtime.Pointer(address), err
}

func (d *device) Free(p runtime.Pointer) error {
	return d.inTurn(func() error { return d.memory.Free(uint64(p)) })
}

func (d *device) access(p runtime.Pointer, bytes int, f func([]byte)) error {
	return d.inTurn(func() error {
		if bytes == 0 {
			return nil
		}
		data, err := d.memory.Bytes(uint64(p), bytes)
		f(data)
		return err
	})
}

func (d *device) Write(to runtime.Pointer, from []byte) error {
	return d.access(to, len(from), func(data []byte) { copy(data, from) })
}

func (d *device) Read(to []byte, from runtime.Pointer) error {
	return d.access(from, len(to), func(data []byte) { copy(to, data) })
}

func (d *device) Fill(to runtime.Pointer, value byte, bytes int) error {
	return d.access(to, bytes, func(data []byte) {
		for i := range data {
			data[i] = value
		}
	})
}

// Wait has nothing to wait for: a call has run, or reported its fault, by the time it returns.
func (d *device) Wait(runtime.Stream) error { return d.inTurn(func() error { return nil }) }

func (d *device) Close() error {
	d.turn.Lock()
	defer d.turn.Unlock()
	d.closed = true
	d.memory.Reset()
	return nil
}

func (d *device) Load(p *runtime.Program) (runtime.Module, error) {
	if p.Arch != d.arch {
		return nil, p.WrongArch(d.arch)
	}
	object, err := amdobj.Read(p.Code)
	if err != nil {
		return nil, err
	}
	if object.Arch != p.Arch {
		return nil, fmt.Errorf("the program is for %s, but its code object is for %s", p.Arch, object.Arch)
	}
	program, err := amdsim.Load(context.Background(), object)
	if err != nil {
		return nil, err
	}
	return &module{device: d, program: program}, nil
}

type module struct {
	device  *device
	program *amdsim.Program
	closed  atomic.Bool
}

func (m *module) Launch(ctx context.Context, call runtime.Call) error {
	if m.closed.Load() {
		return fmt.Errorf("the module is %w", runtime.ErrClosed)
	}
	if err := call.Check(); err != nil {
		return err
	}
	return m.device.inTurn(func() error {
		for i := range call.Function.Launches {
			if l := &call.Function.Launches[i]; !call.Skips(l) {
				if err := m.launch(ctx, call, l); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (m *module) launch(ctx context.Context, call runtime.Call, l *runtime.Launch) (err error) {
	dispatch := amdsim.Dispatch{Kernel: l.Kernel, Grid: l.Grid, Block: l.Block, Shared: l.Shared}
	for _, arg := range l.Args {
		if arg.Map != nil {
			return errors.New("AMD chips have no tensor maps")
		}
		dispatch.Args = binary.LittleEndian.AppendUint64(dispatch.Args, uint64(call.Address(arg)))
	}
	m.device.counts[l.Kernel], err = m.program.Launch(ctx, &m.device.memory, dispatch)
	return err
}

// Time gives the time that simulating took.
func (m *module) Time(ctx context.Context, calls []runtime.Call, repeats int) ([]time.Duration, error) {
	return host.Time(ctx, m, calls, repeats)
}

func (m *module) Close() error {
	m.closed.Store(true)
	return nil
}
