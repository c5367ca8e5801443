// Package devices opens a device by the name that a user gives it.
package devices

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/cpu"
	"github.com/convir/convir/codegen/runtime/internal/cuda"
	"github.com/convir/convir/codegen/runtime/internal/hip"
	"github.com/convir/convir/codegen/runtime/interp"
	"github.com/convir/convir/codegen/runtime/sim"
)

// Names lists the forms of a device's name, for help texts.
const Names = "hip[:N], cuda[:N], cpu[:ARCH], sim:ARCH or interp"

// ErrBadName is wrapped by the error for a name of no known form.
var ErrBadName = errors.New("a device is " + Names)

// Options adjust the devices. The zero Options are the defaults.
type Options struct {
	// Threads is how many the cpu and the interpreter use. 0 means CONVIR_THREADS, or else all.
	Threads int
	// Guard puts guard pages by the cpu's allocations. Without one, CONVIR_GUARD may say "before" or "after".
	Guard cpu.Guard
	// Accept, if set, may turn a device down, say because there is no compiler for it.
	// It rules the choice of the default and the survey, but not a device that is asked for by name.
	Accept func(runtime.Info) error
}

// Open is [Options.Open] with the defaults.
func Open(name string) (runtime.Device, error) { return Options{}.Open(name) }

// Open returns the named device, or an error and never another device.
// The empty name means the first of hip, cuda, cpu and interp that works.
func (o Options) Open(name string) (runtime.Device, error) {
	o, err := o.withSettings()
	if err != nil {
		return nil, err
	}
	if name != "" {
		return o.open(name)
	}
	var failures error
	for finding, device := range o.candidates() {
		if device != nil {
			return device, nil
		}
		failures = errors.Join(failures, finding.Err)
	}
	return nil, failures
}

func (o Options) open(name string) (runtime.Device, error) {
	kind, detail, detailed := strings.Cut(name, ":")
	ordinal, notNumber := strconv.ParseUint(cmp.Or(detail, "0"), 10, 16)
	switch {
	case detailed && detail == "":
	case kind == "hip" && notNumber == nil:
		return hip.Open(int(ordinal))
	case kind == "cuda" && notNumber == nil:
		return cuda.Open(int(ordinal))
	case kind == "cpu":
		return cpu.Open(cpu.Options{Threads: o.Threads, Arch: detail, Guard: o.Guard})
	case kind == "sim" && detailed:
		return sim.Open(detail)
	case name == "interp":
		return interp.Open(o.Threads)
	}
	return nil, fmt.Errorf("unknown device %q: %w", name, ErrBadName)
}

// withSettings fills what was left zero from the environment.
func (o Options) withSettings() (Options, error) {
	if setting := os.Getenv("CONVIR_THREADS"); o.Threads == 0 && setting != "" {
		var err error
		if o.Threads, err = strconv.Atoi(setting); err != nil {
			return o, fmt.Errorf("CONVIR_THREADS must be a number, not %q", setting)
		}
	}
	if setting := os.Getenv("CONVIR_GUARD"); o.Guard == cpu.NoGuard && setting != "" {
		o.Guard = map[string]cpu.Guard{"before": cpu.GuardBefore, "after": cpu.GuardAfter}[setting]
		if o.Guard == cpu.NoGuard {
			return o, fmt.Errorf(`CONVIR_GUARD must be "before" or "after", not %q`, setting)
		}
	}
	return o, nil
}
