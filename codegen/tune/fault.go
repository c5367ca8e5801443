package tune

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/convir/convir/codegen/runtime"
)

// faultsOfSchedule is how often a schedule may cost the device before none of its plans is run.
const faultsOfSchedule = 3

// Fault is a kernel that left the device unusable, by a fault or by never
// ending. A GPU's driver then serves no more calls from this process.
type Fault struct {
	Problem string
	Plans   []string
	Reason  string
}

func (f *Fault) Error() string {
	return fmt.Sprintf("%s, under plan %s, cost the device: %s", f.Problem, strings.Join(f.Plans, " + "), f.Reason)
}

// plansOf returns the distinct plans of the functions' launches.
func plansOf(functions ...runtime.Function) (plans []string) {
	for _, fn := range functions {
		for _, launch := range fn.Launches {
			if launch.Plan != "" && !slices.Contains(plans, launch.Plan) {
				plans = append(plans, launch.Plan)
			}
		}
	}
	return plans
}

// watchedDevice is one problem's view of the device. It runs one kernel at a time, so that a fault has a culprit.
type watchedDevice struct {
	runtime.Device
	runner  *Runner
	problem string
}

// Load refuses what has faulted before.
func (d watchedDevice) Load(program *runtime.Program) (runtime.Module, error) {
	plans, strikes := plansOf(program.Functions...), 0
	schedule := func(plans []string) string {
		name, _, _ := strings.Cut(strings.Join(plans, " "), ":")
		return name
	}
	for _, f := range d.runner.Faults {
		if f.Problem == d.problem && slices.Equal(f.Plans, plans) {
			return nil, fmt.Errorf("plan %s cost the device: %s", strings.Join(plans, " + "), f.Reason)
		}
		if schedule(f.Plans) == schedule(plans) {
			strikes++
		}
	}
	if strikes >= faultsOfSchedule {
		return nil, fmt.Errorf("not run, since schedule %s has cost the device %d times", schedule(plans), strikes)
	}
	module, err := d.Device.Load(program)
	if err != nil {
		return nil, err
	}
	return watchedModule{module, d, plans}, nil
}

type watchedModule struct {
	runtime.Module
	device watchedDevice
	plans  []string
}

func (m watchedModule) Launch(ctx context.Context, call runtime.Call) error {
	return m.watch(ctx, func() error {
		if err := m.Module.Launch(ctx, call); err != nil {
			return err
		}
		return m.device.Wait(call.Stream)
	})
}

func (m watchedModule) Time(ctx context.Context, calls []runtime.Call, repeats int) (times []time.Duration, err error) {
	err = m.watch(ctx, func() error {
		times, err = m.Module.Time(ctx, calls, repeats)
		return err
	})
	return times, err
}

func (m watchedModule) watch(ctx context.Context, run func() error) error {
	r := m.device.runner
	r.running.Lock()
	defer r.running.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	blame := func(reason string) { r.abort(&Fault{m.device.problem, m.plans, reason}) }
	if r.Patience > 0 {
		defer time.AfterFunc(r.Patience, func() { blame(fmt.Sprintf("it had not ended after %v", r.Patience)) }).Stop()
	}
	err := run()
	if err != nil && m.device.Wait(0) != nil {
		blame(err.Error())
	}
	return err
}
