package togpu

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/internal/schedule/cpu"
	"github.com/convir/convir/lower/internal/schedule/direct"
	"github.com/convir/convir/lower/internal/schedule/gemm"
	"github.com/convir/convir/lower/internal/schedule/halo"
	"github.com/convir/convir/lower/internal/schedule/hopper"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/passes"
)

var schedules = []schedule.Schedule{
	schedule.Plain,
	gemm.Schedule,
	hopper.Schedule,
	halo.Schedule,
	direct.Slide, direct.Planes, direct.Correlate, direct.Diagonal,
	cpu.Channels, cpu.Groups, cpu.Pixels,
}

// rockConfig matches the perf_config strings of rocMLIR.
var rockConfig = regexp.MustCompile(`^(attn:|gemm:)?(v\d+:)?-?\d+(,-?\d+)+$`)

// step is a kernel with the plan that it came from.
type step struct {
	*kernel.Kernel
	plan string
}

// schedule returns the kernels of a function's tasks, in order.
func (p Pass) schedule(ctx context.Context, tasks []*fuse.Task, t target.Target) ([]step, error) {
	var steps []step
	for _, task := range tasks {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if task.Product == nil {
			steps = append(steps, p.unplanned(task, t)...)
			continue
		}
		problem := schedule.NewProblem(task, t)
		plan, err := p.choose(ctx, problem, tasks)
		if err != nil {
			return nil, err
		}
		for _, k := range plan.Build(problem) {
			steps = append(steps, step{k, schedule.Format(plan)})
		}
	}
	return steps, nil
}

// unplanned returns the kernels of a task that is no contraction. Asking for the plain plan holds here too.
func (p Pass) unplanned(task *fuse.Task, t target.Target) (steps []step) {
	plain := schedule.Format(schedule.Plain.Blank)
	if p.PerfConfig != plain {
		for _, k := range schedule.FoldKernels(task, t) {
			steps = append(steps, step{k, "fold"})
		}
	}
	if steps == nil {
		return []step{{schedule.PlainKernel(task, t), plain}}
	}
	return steps
}

// forced returns the perf_config that was asked for, or "".
func (p Pass) forced(task *fuse.Task) string { return cmp.Or(p.PerfConfig, task.PerfConfig) }

// choose returns the plan that was asked for, or else the tuned one, or else the one estimated fastest.
// One perf_config may cover several of a function's tasks, such as the phases of a backward convolution. It must suit at least one.
func (p Pass) choose(ctx context.Context, problem *schedule.Problem, tasks []*fuse.Task) (schedule.Plan, error) {
	at := problem.Task.Loc
	if forced := p.forced(problem.Task); rockConfig.MatchString(forced) {
		passes.Warn(ctx, at.Warnf("perf_config %q is in rocMLIR's format and is ignored", forced))
	} else if forced != "" {
		plan, err := check(forced, problem)
		if err == nil {
			return plan, nil
		}
		if !slices.ContainsFunc(tasks, func(task *fuse.Task) bool {
			return task.Product != nil && p.forced(task) == forced && applies(forced, schedule.NewProblem(task, problem.Target))
		}) {
			return nil, at.Errorf("perf_config %q does not apply: %v", forced, err)
		}
		passes.Warn(ctx, at.Warnf("perf_config %q is ignored for one of the contractions: %v", forced, err))
	}
	if p.Plans != nil {
		if tuned := p.Plans(key(problem)); tuned != "" {
			plan, err := check(tuned, problem)
			if err == nil {
				return plan, nil
			}
			passes.Warn(ctx, at.Warnf("the tuned plan %q is ignored: %v", tuned, err))
		}
	}
	return rank(problem)[0].plan, nil
}

func check(text string, problem *schedule.Problem) (schedule.Plan, error) {
	plan, err := schedule.Parse(text, schedules)
	if err != nil {
		return nil, err
	}
	_, err = plan.Estimate(problem)
	return plan, err
}

func applies(text string, problem *schedule.Problem) bool {
	_, err := check(text, problem)
	return err == nil
}

type estimate struct {
	plan    schedule.Plan
	seconds float64
}

// rank returns the plans that apply, the fastest by estimate first. The plain one is always among them.
func rank(problem *schedule.Problem) []estimate {
	var ranked []estimate
	seen := map[schedule.Plan]bool{}
	for _, s := range schedules {
		for plan := range s.Propose(problem) {
			if seconds, err := plan.Estimate(problem); err == nil && !seen[plan] {
				ranked, seen[plan] = append(ranked, estimate{plan, seconds + margin(s, problem)}), true
			}
		}
	}
	slices.SortStableFunc(ranked, func(a, b estimate) int { return cmp.Compare(a.seconds, b.seconds) })
	return ranked
}

// margin is how much a schedule must beat the matrix tiles by. Estimates of a few microseconds are
// mostly launch and latency, and too rough to turn down the matrix units for a problem that suits them.
func margin(s schedule.Schedule, problem *schedule.Problem) float64 {
	if !problem.SuitsMatrixUnits() || slices.Contains([]schedule.Plan{gemm.Schedule.Blank, hopper.Schedule.Blank, halo.Schedule.Blank}, s.Blank) {
		return 0
	}
	return 3 * schedule.LatencySeconds
}
