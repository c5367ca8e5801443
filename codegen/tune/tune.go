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
	"runtime"
	"slices"
	"sync"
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
	// Budget is the time for one function after which no more candidates are started; 0 for no limit.
	Budget time.Duration
	// VerifyAll verifies every candidate, and not only the winner.
	VerifyAll bool
	// Progress, if set, hears of each candidate that has been timed or has failed.
	Progress func(Attempt)
}

// Attempt is the outcome of trying one candidate.
type Attempt struct {
	Name, Key, PerfConfig string
	Rank, Of              int     // its place among those tried, which begin with the default at 0
	Microseconds          float64 // of the whole function
	Final                 bool    // timed by the full method, and not at a glance
	Err                   error
}

// Outcome is the result of tuning a function.
type Outcome struct {
	bench.Measurement         // of the tuned function, verified
	Untuned           float64 // microseconds with every default
	Tried, Failed     int     // candidates
}

type candidate struct {
	Attempt
	kernel *build.Kernel
}

// search is the state of tuning one function.
type search struct {
	*Tuner
	trial    *bench.Trial
	deadline time.Time
	plans    map[string]string // for every contraction: the winner, or else the default
	outcome  Outcome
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
	s := &search{Tuner: t, trial: trial, deadline: time.Now().Add(cmp.Or(t.Budget, math.MaxInt64)), plans: map[string]string{}}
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
	for _, p := range problems {
		if err := s.tune(ctx, p); err != nil {
			return s.outcome, err
		}
	}
	return s.outcome, nil
}

func (s *search) tune(ctx context.Context, p build.Problem) error {
	candidates := make([]*candidate, min(len(p.Candidates), cmp.Or(s.Candidates, DefaultCandidates)))
	for i := range candidates {
		candidates[i] = &candidate{Attempt: Attempt{Name: s.trial.Name, Key: p.Key, PerfConfig: p.Candidates[i], Rank: i, Of: len(candidates)}}
	}
	defer func() {
		for _, c := range candidates {
			s.trial.Unload(c.kernel)
		}
	}()
	winner := s.crown(ctx, s.survey(ctx, candidates))
	untuned := candidates[0]
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case winner == nil:
		return fmt.Errorf("no plan works; the default, %s: %w", untuned.PerfConfig, untuned.Err)
	}
	s.plans[p.Key] = winner.PerfConfig
	s.outcome.Untuned = cmp.Or(s.outcome.Untuned, untuned.Microseconds)
	var err error
	if s.outcome.Measurement, err = s.trial.Describe(ctx, winner.kernel, winner.Microseconds); err != nil || s.Database == nil {
		return err
	}
	key := Key{s.trial.Options.Arch, s.trial.Options.Units, p.Key}
	return s.Database.Save(Entry{key, winner.PerfConfig, winner.Microseconds, untuned.Microseconds})
}

// survey glances at the candidates until the budget is spent, and returns those that work.
// A batch is compiled before any of it is timed, because on the CPU the two would compete.
func (s *search) survey(ctx context.Context, candidates []*candidate) (working []*candidate) {
	best := math.Inf(1)
	for batch := range slices.Chunk(candidates, 2*runtime.GOMAXPROCS(0)) {
		var compilers sync.WaitGroup
		for _, c := range batch {
			compilers.Go(func() { s.load(ctx, c) })
		}
		compilers.Wait()
		for _, c := range batch {
			if c.kernel == nil && c.Err == nil || ctx.Err() != nil {
				continue
			}
			const launchNoise = 20 // microseconds that a lone call may take beyond its share of a graph
			if c.Err == nil {
				c.Microseconds, c.Err = s.trial.Glance(ctx, c.kernel, 2*best+launchNoise)
			}
			if c.Err == nil && s.VerifyAll {
				c.Err = s.trial.Verify(ctx, c.kernel)
			}
			if s.outcome.Tried++; s.report(ctx, c) {
				working, best = append(working, c), min(best, c.Microseconds)
			}
		}
	}
	return working
}

// load compiles a candidate. Once the budget is spent it leaves all but the default with neither kernel nor error.
func (s *search) load(ctx context.Context, c *candidate) {
	plans, options := maps.Clone(s.plans), s.trial.Options
	plans[c.Key] = c.PerfConfig
	options.Plans = func(key string) string { return plans[key] }
	if c.Rank > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.deadline)
		defer cancel()
	}
	if c.kernel, c.Err = s.trial.Load(ctx, options); ctx.Err() != nil {
		c.Err = nil
	}
}

// crown returns the fastest candidate that verifies, or nil. The default is among every set of finalists, so nothing slower can win.
func (s *search) crown(ctx context.Context, working []*candidate) *candidate {
	byTime := func(a, b *candidate) int { return cmp.Or(cmp.Compare(a.Microseconds, b.Microseconds), a.Rank-b.Rank) }
	slices.SortFunc(working, byTime)
	for len(working) > 0 && ctx.Err() == nil {
		var final []*candidate
		for place, c := range working {
			if place >= finalists && c.Rank > 0 {
				continue
			}
			if !c.Final {
				c.Final = true
				c.Microseconds, c.Err = s.trial.Time(ctx, c.kernel)
				s.report(ctx, c)
			}
			final = append(final, c)
		}
		best := slices.MinFunc(final, byTime)
		if best.Err == nil && !s.VerifyAll {
			if best.Err = s.trial.Verify(ctx, best.kernel); best.Err != nil {
				s.report(ctx, best)
			}
		}
		if best.Err == nil {
			return best
		}
		working = slices.DeleteFunc(working, func(c *candidate) bool { return c.Err != nil })
	}
	return nil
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
