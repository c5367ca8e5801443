package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"time"

	"github.com/convir/convir/codegen/bench"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/tools/internal/cmdline"
)

// timingFlags are those that bench and tune share.
type timingFlags struct {
	problemFlags
	planFlags
	checkFlags
	deviceFlags

	candidates         uint
	schedule           *regexp.Regexp
	budget, patience   time.Duration
	verbose, verifyAll bool
}

func (t *timingFlags) parse(c *console, flags *flag.FlagSet, synopsis string, args []string) error {
	t.planFlags.define(flags)
	t.checkFlags.define(flags)
	t.deviceFlags.define(flags)
	flags.UintVar(&t.candidates, "candidates", tune.DefaultCandidates, "tuning tries this `number` of plans for each contraction")
	flags.DurationVar(&t.budget, "budget", 0, "tuning spends about this `time` on each problem, such as 5s")
	flags.DurationVar(&t.patience, "kernel-timeout", time.Minute, "give up on a GPU kernel that has run for this `time`")
	flags.Func("schedule", "tuning tries only the plans that match this `regexp`, such as ^gemm", func(text string) (err error) {
		t.schedule, err = regexp.Compile(text)
		return err
	})
	flags.BoolVar(&t.verbose, "verbose", false, "tuning prints a line for each plan: problem, plan, microseconds and rank")
	flags.BoolVar(&t.verifyAll, "verify-all", false, "tuning verifies every plan, and fails if any is wrong or does not compile")
	return t.problemFlags.parse(c, flags, synopsis, args)
}

// timing is a device with problems to time on it.
type timing struct {
	*console
	device   runtime.Device
	runner   *bench.Runner
	problems []bench.Problem
	tuner    *tune.Tuner // nil when not tuning
	database string
}

// open reads the problems and opens the device, which the caller closes.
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
	s := &timing{console: c, device: device, runner: bench.NewRunner(device)}
	s.runner.Seed, s.runner.Thresholds = t.seed, t.thresholds
	if s.runner.Meaningful() && !s.runner.OnHost() {
		s.runner.Patience = t.patience
	}
	var db *tune.Database
	if db, s.database, err = t.apply(c, &s.runner.Options); err == nil {
		s.problems, err = t.forArch(inputs, device.Info().Arch)
	}
	if err != nil {
		device.Close()
		return nil, err
	}
	for i := range s.problems {
		if s.runner.OnHost() && !t.constantsGiven {
			s.problems[i].Constants = s.problems[i].Filters()
		} else {
			s.problems[i].Constants = t.constants
		}
	}
	if tuning {
		s.tuner = &tune.Tuner{Database: db, Candidates: int(t.candidates), Only: t.schedule, Budget: t.budget, VerifyAll: t.verifyAll, Progress: s.progress(t.verbose)}
		if !s.runner.Meaningful() {
			s.tuner.Database, s.database = nil, "none"
		}
	}
	return s, nil
}

func (s *timing) progress(verbose bool) func(tune.Attempt) {
	const patience = 5 * time.Second // between signs of life
	ticks := time.Tick(patience)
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
			case <-ticks:
				s.notef("tuning %s", a.Name)
			default:
			}
		}
	}
}

// each measures the problems, tuning them first if there is a tuner, and shows the outcomes in order.
// A problem that fails is reported, and fails the command once the others are done.
func (s *timing) each(ctx context.Context, show func(tune.Outcome)) error {
	state := &s.checkpoint
	for _, outcome := range state.Shown {
		show(outcome)
	}
	s.stdout.muted, s.runner.Faults = false, state.Faults
	failed := failures{console: s.console, count: state.Failed, of: len(s.problems)}
	err := bench.Each(ctx, s.runner, s.problems[state.Done:],
		func(ctx context.Context, trial *bench.Trial) (outcome tune.Outcome, err error) {
			if s.tuner != nil {
				return s.tuner.Tune(ctx, trial)
			}
			outcome.Measurement, err = trial.Measure(ctx)
			return outcome, err
		},
		func(p bench.Problem, outcome tune.Outcome, err error) error {
			if state.Done++; err == nil {
				state.Shown = append(state.Shown, outcome)
				if show(outcome); outcome.Failed > 0 && s.tuner.VerifyAll {
					err = fmt.Errorf("%d of %d plans failed", outcome.Failed, outcome.Tried)
				}
			}
			return failed.note(p.Name, err)
		})
	if fault, lost := errors.AsType[*bench.Fault](err); lost {
		s.device, state.Failed, state.Faults = nil, failed.count, append(state.Faults, *fault)
		return s.restart(fault)
	}
	return cmp.Or(err, failed.err())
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
	case !s.runner.OnHost():
		return text
	}
	for _, p := range s.problems {
		if len(p.Constants) > 0 {
			return fmt.Sprintf("%s, %d threads; filters are declared constant and packed beforehand", text, info.Units)
		}
	}
	return fmt.Sprintf("%s, %d threads", text, info.Units)
}

func (s *timing) nameWidth() int {
	width := len("problem")
	for _, p := range s.problems {
		width = max(width, len(p.Name))
	}
	return width
}
