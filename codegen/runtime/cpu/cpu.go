// Package cpu runs compiled shared libraries on the processor at hand.
//
// A kernel is the C function
//
//	void kernel(void **args, int64_t first, int64_t end, void *scratch)
//
// which runs the blocks from first up to end. Calls take turns, and each has all of the device's threads.
package cpu

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"sync"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/internal/host"
	"github.com/convir/convir/codegen/runtime/internal/native"
	"github.com/convir/convir/lower/target"
)

// Guard says on which side of every allocation a stray access ends the process. It is for testing kernels.
type Guard = host.Guard

// The guards. With GuardAfter, allocations are aligned only to [runtime.BufferAlignment].
const (
	NoGuard     = host.NoGuard
	GuardAfter  = host.GuardAfter
	GuardBefore = host.GuardBefore
)

// Options configure the device. The zero Options use every core and the widest vectors.
type Options struct {
	// Threads counts the caller's own. 0 means GOMAXPROCS.
	Threads int
	// Arch is a host target that the processor can run, such as x86-64-v3 on one with AVX-512.
	Arch  string
	Guard Guard
}

type device struct {
	host.Memory
	info runtime.Info
	best target.Target

	turn    sync.Mutex // held for a whole call; guards all below
	pool    *pool      // nil once closed
	args    []runtime.Pointer
	modules map[*module]bool
}

// Open returns the device.
func Open(options Options) (runtime.Device, error) {
	info := runtime.Info{Name: "cpu", Memory: host.Total()}
	if options.Arch != "" {
		info.Name += ":" + options.Arch
	}
	unavailable := func(reason string) (runtime.Device, error) {
		return nil, &runtime.UnavailableError{Device: info.Name, Reason: reason, Remedy: "use the device interp"}
	}
	if !native.Supported {
		return unavailable("host code is compiled for Linux only")
	}
	best, err := target.Lookup("host")
	if err != nil {
		return unavailable("the processor is neither x86-64 with AVX2 nor AArch64")
	}
	t, err := target.Lookup(cmp.Or(options.Arch, best.Name))
	if err != nil {
		return nil, err
	}
	if !runsOn(t, best) {
		return nil, &runtime.UnavailableError{Device: info.Name, Reason: fmt.Sprintf("an %s processor cannot run code for %s", best.Name, t.Name)}
	}
	if info.Units, err = host.Threads(options.Threads); err != nil {
		return nil, err
	}
	info.Arch, info.Product = t.Name, product()
	pool, err := newPool(info.Units, options.Guard)
	if err != nil {
		return nil, err
	}
	return &device{Memory: host.Memory{Guard: options.Guard}, info: info, best: best, pool: pool, modules: map[*module]bool{}}, nil
}

func runsOn(t, best target.Target) bool {
	return t.Triple == best.Triple && t.VectorBytes <= best.VectorBytes
}

func product() string {
	text, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(value)
		}
	}
	return goruntime.GOARCH + " processor"
}

func (d *device) Info() runtime.Info { return d.info }

func (d *device) Close() error {
	d.turn.Lock()
	defer d.turn.Unlock()
	if d.pool == nil {
		return nil
	}
	err := d.pool.close()
	d.pool = nil
	for m := range d.modules {
		err = errors.Join(err, m.unload())
	}
	return errors.Join(err, d.Memory.Close())
}
