package kernels

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/devices"
)

var (
	deviceNames = flag.String("devices", "sim:gfx942,sim:gfx1201,cpu", "where to run")
	patience    = flag.Duration("patience", 5*time.Minute, "how long a call may run before it counts as hung")
)

// What memory is poisoned with.
const (
	nanBytes  = 0xFF
	hugeBytes = 0x7B
)

// device runs one call at a time, so that a fault is laid at the right kernel's door.
type device struct {
	runtime.Device
	turn sync.Mutex
	// margin is the poisoned bytes on both sides of each buffer. The simulator needs none: it faults on a stray access.
	margin int
}

func open(t testing.TB, name string) *device {
	opened, err := devices.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { opened.Close() })
	d := &device{Device: opened}
	if !d.Info().Simulated {
		d.margin = 4096
	}
	return d
}

// run builds p under a plan, and returns its results on args. The workspace starts full of stale bytes.
func (d *device) run(ctx context.Context, p problem, plan string, args [][]byte, stale byte) ([][]byte, error) {
	p.options.PerfConfig = plan
	kernel, err := build.Load(ctx, d.Device, p.Module, p.options)
	if err != nil {
		return nil, err
	}
	defer kernel.Close()
	d.turn.Lock()
	defer d.turn.Unlock()
	// A kernel that hangs on a GPU cannot be cancelled.
	watchdog := time.AfterFunc(*patience, func() { panic(fmt.Sprintf("seed %d hangs under %s:\n%s", p.seed, plan, p.Text)) })
	defer watchdog.Stop()
	return d.call(ctx, kernel, args, stale)
}

// call starts with results and workspace poisoned, and checks that nothing else is written.
func (d *device) call(ctx context.Context, kernel *build.Kernel, args [][]byte, stale byte) (results [][]byte, err error) {
	f, contents := kernel.Function, slices.Clone(args)
	for _, t := range f.Results {
		contents = append(contents, poisoned(t.Bytes()))
	}
	contents = append(contents, bytes.Repeat([]byte{stale}, max(f.Workspace, 1)))

	var buffers []runtime.Pointer
	for _, data := range contents {
		block, failure := d.Alloc(len(data) + 2*d.margin)
		if failure != nil {
			return nil, failure
		}
		defer func() { err = errors.Join(err, d.Free(block)) }()
		if err := d.Write(block, slices.Concat(poisoned(d.margin), data, poisoned(d.margin))); err != nil {
			return nil, err
		}
		buffers = append(buffers, block+runtime.Pointer(d.margin))
	}
	if err := d.launch(ctx, kernel, runtime.Call{Function: f, Buffers: buffers[:f.NumBuffers()], Workspace: buffers[f.NumBuffers()]}); err != nil {
		return nil, err
	}
	for i, buffer := range buffers {
		data, err := d.readBetweenMargins(buffer, len(contents[i]))
		switch {
		case err != nil:
			return nil, fmt.Errorf("buffer %d: %w", i, err)
		case i < len(args) && !bytes.Equal(data, args[i]):
			return nil, fmt.Errorf("argument %d was written", i)
		case i >= len(args) && i < f.NumBuffers():
			results = append(results, data)
		}
	}
	return results, nil
}

// launch makes the call. Where there are setup launches, it is the call after the first that counts.
func (d *device) launch(ctx context.Context, kernel *build.Kernel, call runtime.Call) error {
	if kernel.HasSetup() {
		if err := kernel.Launch(ctx, call); err != nil {
			return err
		}
		for i, t := range call.Function.Results {
			if err := d.Fill(call.Buffers[len(call.Function.Args)+i], nanBytes, t.Bytes()); err != nil {
				return err
			}
		}
		call.Prepared = true
	}
	if err := kernel.Launch(ctx, call); err != nil {
		return err
	}
	return d.Wait(0)
}

func (d *device) readBetweenMargins(buffer runtime.Pointer, size int) ([]byte, error) {
	whole := make([]byte, size+2*d.margin)
	if err := d.Read(whole, buffer-runtime.Pointer(d.margin)); err != nil {
		return nil, err
	}
	if margin := poisoned(d.margin); !bytes.HasPrefix(whole, margin) || !bytes.HasSuffix(whole, margin) {
		return nil, errors.New("memory beside it was written")
	}
	return whole[d.margin:][:size], nil
}

func poisoned(n int) []byte { return bytes.Repeat([]byte{nanBytes}, n) }
