package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/tools/internal/cmdline"
)

const defaultPatience = time.Minute

// timingFlags are those that bench and tune share.
type timingFlags struct {
	problemFlags
	planFlags
	checkFlags
	deviceFlags

	search   tune.Search
	patience time.Duration
	verbose  bool
}

// tuningSection holds the flags that only a search heeds.
const tuningSection = "Tuning"

func (t *timingFlags) parse(c *console, all *flagSet, args []string) error {
	t.patience = defaultPatience
	t.deviceFlags.define(all)
	duration(all.section("Device"), &t.patience, "kernel-timeout", "give up on a GPU kernel after this `time`; 0 for never (default 1m)")
	flags := all.section(tuningSection)
	count(flags, &t.search.Candidates, "candidates", fmt.Sprintf("try this `number` of plans for each contraction (default %d)", tune.DefaultCandidates))
	duration(flags, &t.search.Budget, "budget", "spend about this `time` on each problem, such as 5s")
	pattern(flags, &t.search.Only, "schedule", "try only the plans that match this `regexp`, such as ^gemm")
	flags.BoolVar(&t.search.VerifyAll, "verify-all", false, "verify every plan, and fail if any is wrong or does not compile")
	flags.BoolVar(&t.verbose, "verbose", false, "print a line for each plan on standard error: problem, plan, microseconds and rank")
	t.planFlags.define(all)
	t.checkFlags.define(all)
	return t.problemFlags.parse(c, all, args)
}

// timing is a device with problems to time on it.
type timing struct {
	failures
	device   runtime.Device
	runner   *tune.Runner
	problems []tune.Problem
	database string
}

func newTiming(c *console, device runtime.Device, problems []tune.Problem, patience time.Duration) *timing {
	s := &timing{failures: failures{console: c, count: c.checkpoint.Failed, of: len(problems)}, device: device, runner: tune.NewRunner(device), problems: problems}
	if s.runner.Faults = c.checkpoint.Faults; s.onGPU() {
		s.runner.Patience = patience
	}
	return s
}

func (s *timing) onGPU() bool { return s.runner.Meaningful() && !s.runner.OnHost() }

// open reads the problems and opens the device. The caller closes the result.
func (t *timingFlags) open(ctx context.Context, c *console, tuning bool) (*timing, error) {
	if tuning && t.perfConfig != "" {
		return nil, cmdline.Usagef("--perf_config leaves nothing to tune")
	}
	inputs, err := t.read(c)
	if err != nil {
		return nil, err
	}
	device, err := t.deviceFlags.open(ctx, c, inputs)
	if err != nil {
		return nil, err
	}
	problems, err := t.forArch(inputs, device.Info().Arch)
	for i := range problems {
		problems[i].Constants = t.constants
	}
	s := newTiming(c, device, problems, t.patience)
	s.runner.Seed, s.runner.Thresholds = t.seed, t.thresholds
	var db *tune.Database
	if err == nil {
		db, s.database, err = t.apply(c, &s.runner.Options)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	if s.database == "none" || !s.runner.Meaningful() {
		db = nil
	}
	if tuning {
		t.search.Database, t.search.Progress, s.runner.Search = db, s.progress(t.verbose), &t.search
	}
	return s, nil
}

func (s *timing) progress(verbose bool) func(tune.Attempt) {
	signsOfLife := time.Tick(5 * time.Second)
	return func(a tune.Attempt) {
		switch {
		case a.Err != nil:
			s.notef("%s\t%s\tFAILED\t#%d: %v", a.Name, a.PerfConfig, a.Rank, a.Err)
		case verbose && a.Final:
			s.notef("%s\t%s\t%.2f\t#%d\tfinal", a.Name, a.PerfConfig, a.Microseconds, a.Rank)
		case verbose:
			s.notef("%s\t%s\t%.2f\t#%d", a.Name, a.PerfConfig, a.Microseconds, a.Rank)
		default:
			select {
			case <-signsOfLife:
				s.notef("tuning %s", a.Name)
			default:
			}
		}
	}
}

// measure goes on through the problems until it has done that many, and shows the outcomes in order.
// A problem that fails is reported and counted.
func (s *timing) measure(ctx context.Context, until int, show func(name string, o tune.Outcome)) error {
	state := &s.checkpoint
	if s.stdout.muted {
		for _, row := range state.Shown {
			show(row.Name, row.Outcome)
		}
		s.stdout.muted = false
	}
	err := s.runner.Run(ctx, s.problems[min(state.Done, until):until], func(p tune.Problem, o tune.Outcome, err error) error {
		if state.Done++; err == nil {
			state.Shown = append(state.Shown, shown{p.Name, o})
			if show(p.Name, o); o.Failed > 0 && s.runner.Search.VerifyAll {
				err = fmt.Errorf("%d of %d plans failed", o.Failed, o.Tried)
			}
		}
		return s.note(p.Name, err)
	})
	if fault, lost := errors.AsType[*tune.Fault](err); lost {
		s.device, state.Failed, state.Faults = nil, s.count, append(state.Faults, *fault)
		return s.restart(fault)
	}
	return err
}

// close releases the device, unless a fault has made that hopeless.
func (s *timing) close() {
	if s.device != nil {
		s.device.Close()
	}
}

// method says in a line what the times were taken on, and what they mean.
func (s *timing) method() string {
	info := s.device.Info()
	text := fmt.Sprintf("%s (%s, %s)", info.Product, info.Name, info.Arch)
	switch {
	case !s.runner.Meaningful():
		return text + ": these times are NOT MEANINGFUL, for no hardware ran the kernels"
	case s.onGPU():
		return text
	case s.problems[0].Constants == nil:
		return fmt.Sprintf("%s, %d threads; filters may be packed beforehand", text, info.Units)
	}
	return fmt.Sprintf("%s, %d threads; constant arguments: %v", text, info.Units, s.problems[0].Constants)
}

func (s *timing) names() (names []string) {
	for _, p := range s.problems {
		names = append(names, p.Name)
	}
	return names
}
