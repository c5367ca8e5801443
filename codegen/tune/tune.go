// Package tune finds the fastest plan for each contraction of a function by
// timing the candidates on a device, and keeps the winners in a database.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/convir/convir/codegen/bench"
	"github.com/convir/convir/codegen/build"
)

// DefaultCandidates is how many plans are tried for one contraction, unless a Tuner says otherwise.
const DefaultCandidates = 24

// finalists is how many of the fastest candidates are timed again by the full method, beside the default.
const finalists = 3

// Tuner searches for plans. Its methods are safe for concurrent use, on different trials.
type Tuner struct {
	// Database receives each winner as soon as it is crowned. It may be nil.
	Database *Database
	// Candidates is the number of leading candidates to try; 0 for DefaultCandidates.
	Candidates int
	// Only, if set, narrows the candidates to the plans that match. If that leaves the default out, the winner is not saved.
	Only *regexp.Regexp
	// Budget is about how much of the machine's time one function may have; 0 for no limit.
	Budget time.Duration
	// VerifyAll verifies every candidate, and not only the winner.
	VerifyAll bool
	// Progress, if set, hears of each candidate that has been timed or has failed.
	Progress func(Attempt)
}

// Attempt is the outcome of trying one candidate.
type Attempt struct {
	Name, Key, PerfConfig string
	Rank                  int     // its place among the candidates, which begin with the default at 0
	Microseconds          float64 // of the whole function
	Final                 bool    // timed by the full method, and not at a glance
	Err                   error
}

// Outcome is the result of tuning a function.
type Outcome struct {
	bench.Measurement         // of the tuned function, verified
	Untuned           float64 // microseconds with every default; 0 if that was not timed
	Tried, Failed     int     // candidates
}

type candidate struct {
	Attempt
	kernel *build.Kernel
}

// search is the state of tuning one function.
type search struct {
	*Tuner
	trial   *bench.Trial
	budget  time.Duration     // for each contraction
	plans   map[string]string // for every contraction: the winner, or else the default
	outcome Outcome
}

// Tune tunes the trial's contractions, one at a time, each with the winners before it in place.
func (t *Tuner) Tune(ctx context.Context, trial *bench.Trial) (Outcome, error) {
	if trial.Program != nil || !trial.Verifiable() {
		return Outcome{}, errors.New("these kernels are built already, and cannot be tuned; tune the module that they came from")
	}
	if trial.Options.Arch == build.Interpreter {
		return Outcome{}, errors.New("the interpreter follows no plans, so there is nothing to tune on it")
	}
	problems, err := build.Problems(ctx, trial.Module, trial.Options)
	if err != nil {
		return Outcome{}, err
	}
	s := &search{Tuner: t, trial: trial, plans: map[string]string{}}
	problems = slices.DeleteFunc(problems, func(p build.Problem) bool {
		if _, repeat := s.plans[p.Key]; repeat || len(p.Candidates) == 0 {
			return true
		}
		s.plans[p.Key] = p.Candidates[0]
		return false
	})
	if len(problems) == 0 {
		m, err := trial.Measure(ctx)
		return Outcome{Measurement: m, Untuned: m.Microseconds}, err
	}
	s.budget = cmp.Or(t.Budget, math.MaxInt64) / time.Duration(len(problems))
	for _, p := range problems {
		if err := s.tune(ctx, p); err != nil {
			return s.outcome, err
		}
	}
	return s.outcome, nil
}

func (s *search) tune(ctx context.Context, p build.Problem) error {
	candidates := s.load(ctx, p)
	if len(candidates) == 0 {
		return fmt.Errorf("none of the %d plans that apply matches '%v'", len(p.Candidates), s.Only)
	}
	defer func() {
		for _, c := range candidates {
			if c.kernel != nil {
				c.kernel.Close()
			}
		}
	}()
	winner, first := s.crown(ctx, candidates), candidates[0]
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case winner == nil:
		return fmt.Errorf("no plan works; %s: %w", first.PerfConfig, first.Err)
	}
	untuned := 0.0
	if first.Rank == 0 && first.Err == nil {
		untuned = first.Microseconds
	}
	s.plans[p.Key], s.outcome.Untuned = winner.PerfConfig, cmp.Or(s.outcome.Untuned, untuned)
	var err error
	if s.outcome.Measurement, err = s.trial.Describe(ctx, winner.kernel, winner.Microseconds); err != nil || s.Database == nil || first.Rank > 0 {
		return err
	}
	key := Key{s.trial.Options.Arch, s.trial.Options.Units, p.Key}
	return s.Database.Save(Entry{key, winner.PerfConfig, winner.Microseconds, untuned})
}

// load compiles the leading candidates, within three quarters of the budget.
func (s *search) load(ctx context.Context, p build.Problem) (candidates []*candidate) {
	var (
		ranks   []int
		options []build.Options
	)
	for rank, config := range p.Candidates {
		if len(ranks) < cmp.Or(s.Candidates, DefaultCandidates) && (s.Only == nil || s.Only.MatchString(config)) {
			plans, o := maps.Clone(s.plans), s.trial.Options
			plans[p.Key], o.Plans = config, func(key string) string { return plans[key] }
			ranks, options = append(ranks, rank), append(options, o)
		}
	}
	for i, loaded := range s.trial.Load(ctx, s.budget/4*3, options...) {
		c := &candidate{Attempt{Name: s.trial.Name, Key: p.Key, PerfConfig: p.Candidates[ranks[i]], Rank: ranks[i], Err: loaded.Err}, loaded.Kernel}
		if candidates = append(candidates, c); c.Err == nil && s.VerifyAll {
			c.Err = s.trial.Verify(ctx, c.kernel)
		}
	}
	return candidates
}

// crown returns the fastest candidate that verifies, or nil.
func (s *search) crown(ctx context.Context, candidates []*candidate) *candidate {
	var (
		working []*candidate
		best    *candidate
	)
	s.trial.Quietly(func() {
		working = s.survey(ctx, candidates)
		best = s.final(ctx, working)
	})
	for best != nil && !s.VerifyAll {
		if best.Err = s.trial.Verify(ctx, best.kernel); best.Err == nil {
			break
		}
		s.report(ctx, best)
		best = s.final(ctx, working)
	}
	return best
}

// survey glances at the candidates, within a quarter of the budget, and returns those that work, the fastest first.
func (s *search) survey(ctx context.Context, candidates []*candidate) (working []*candidate) {
	const launchNoise = 20 // microseconds that a lone call may take beyond its share of a graph
	best, start := math.Inf(1), time.Now()
	for _, c := range candidates {
		if c.Err == nil && len(working) > 0 && time.Since(start) > s.budget/4 {
			continue
		}
		if c.Err == nil {
			c.Microseconds, c.Err = s.trial.Glance(ctx, c.kernel, 2*best+launchNoise)
		}
		if s.outcome.Tried++; s.report(ctx, c) {
			working, best = append(working, c), min(best, c.Microseconds)
		}
	}
	slices.SortFunc(working, byTime)
	return working
}

func byTime(a, b *candidate) int {
	return cmp.Or(cmp.Compare(a.Microseconds, b.Microseconds), a.Rank-b.Rank)
}

// final times the leaders that are still in the running by the full method, and returns the fastest, or nil.
// The default is always among them, so nothing slower can win.
func (s *search) final(ctx context.Context, working []*candidate) *candidate {
	var timed []*candidate
	for _, c := range working {
		if c.Err != nil || len(timed) >= finalists && c.Rank > 0 {
			continue
		}
		if !c.Final {
			c.Final = true
			if c.Microseconds, c.Err = s.trial.Time(ctx, c.kernel); !s.report(ctx, c) {
				continue
			}
		}
		timed = append(timed, c)
	}
	if len(timed) == 0 {
		return nil
	}
	return slices.MinFunc(timed, byTime)
}

// report passes on news of a candidate, and says whether it is still in the running.
func (s *search) report(ctx context.Context, c *candidate) bool {
	if c.Err != nil {
		s.outcome.Failed++
	}
	if s.Progress != nil && ctx.Err() == nil {
		s.Progress(c.Attempt)
	}
	return c.Err == nil
}
