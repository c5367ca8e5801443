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

	"github.com/convir/convir/codegen/build"
)

// DefaultCandidates is how many plans are tried for one contraction, unless a Search says otherwise.
const DefaultCandidates = 24

// finalists is how many of the fastest candidates are timed again by the full method, beside the default.
const finalists = 3

// Search says how to look for plans. A function's contractions are tuned one at a time, each with the winners before it in place.
type Search struct {
	// Database receives each winner as soon as it is crowned. What it holds already is among the candidates. It may be nil.
	Database *Database
	// Candidates is the number of leading candidates to try; 0 for DefaultCandidates.
	Candidates int
	// Only, if set, narrows the candidates to the plans that match. If that leaves the default out, the winner is not saved.
	Only *regexp.Regexp
	// Budget is about how much of the machine's time one function may have; 0 for no limit.
	Budget time.Duration
	// VerifyAll verifies every candidate, and not only the winner.
	VerifyAll bool
	// Progress, if set, hears of each candidate that has been timed or has failed, from any goroutine.
	Progress func(Attempt)
}

// Attempt is the outcome of trying one candidate.
type Attempt struct {
	Name, PerfConfig string
	Rank             int     // its place among the candidates, which begin with the default at 0
	Microseconds     float64 // of the whole function
	Final            bool    // timed by the full method, and not at a glance
	Err              error
}

var errForced = errors.New("a perf_config attribute forces the plan, so there is nothing to tune; remove it")

type candidate struct {
	Attempt
	kernel *build.Kernel
}

// searcher is the state of tuning one function.
type searcher struct {
	*Search
	trial        *trial
	contractions []build.Problem
	budget       time.Duration     // for each contraction
	plans        map[string]string // for every contraction: the winner, or else the default
	outcome      Outcome
}

func (t *trial) search(ctx context.Context, contractions []build.Problem) (Outcome, error) {
	if t.Program != nil || !t.Verifiable() {
		return Outcome{}, errors.New("these kernels are built already, and cannot be tuned; tune the module that they came from")
	}
	if t.options.Arch == build.Interpreter {
		return Outcome{}, errors.New("the interpreter follows no plans, so there is nothing to tune on it")
	}
	s := &searcher{Search: t.runner.Search, trial: t, contractions: contractions, plans: map[string]string{}}
	var distinct []build.Problem
	for _, p := range contractions {
		if _, repeat := s.plans[p.Key]; !repeat {
			s.plans[p.Key], distinct = p.Candidates[0], append(distinct, p)
		}
	}
	if len(distinct) == 0 {
		return t.measure(ctx, nil)
	}
	s.budget = cmp.Or(s.Budget, math.MaxInt64) / time.Duration(len(distinct))
	for _, p := range distinct {
		if err := s.tune(ctx, p); err != nil {
			return Outcome{}, err
		}
	}
	return s.outcome, nil
}

func (s *searcher) tune(ctx context.Context, p build.Problem) error {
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
	if slices.ContainsFunc(candidates, func(c *candidate) bool { return errors.Is(c.Err, errForced) }) {
		return errForced
	}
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
	o := s.trial.describe(winner.kernel, winner.Microseconds, s.contractions)
	o.Untuned, o.Tried, o.Failed = cmp.Or(s.outcome.Untuned, untuned), s.outcome.Tried, s.outcome.Failed
	if s.plans[p.Key], s.outcome = winner.PerfConfig, o; s.Database == nil || first.Rank > 0 {
		return nil
	}
	key := Key{s.trial.options.Arch, s.trial.options.Units, p.Key}
	if err := s.Database.Save(Entry{key, winner.PerfConfig, winner.Microseconds, untuned}); err != nil {
		return fmt.Errorf("cannot save the winner, %s: %w", winner.PerfConfig, err)
	}
	return nil
}

// choose returns the ranks of the candidates to try. An earlier winner comes early, so that a hasty search cannot undo a thorough one.
func (s *searcher) choose(p build.Problem) (ranks []int) {
	wanted := func(config string) bool { return s.Only == nil || s.Only.MatchString(config) }
	for rank, config := range p.Candidates {
		if len(ranks) < cmp.Or(s.Candidates, DefaultCandidates) && wanted(config) {
			ranks = append(ranks, rank)
		}
	}
	if s.Database == nil || len(ranks) == 0 || ranks[0] > 0 {
		return ranks
	}
	if holder := slices.Index(p.Candidates, s.Database.Plans(s.trial.options.Arch, s.trial.options.Units)(p.Key)); holder > 0 {
		ranks = slices.Insert(slices.DeleteFunc(ranks, func(rank int) bool { return rank == holder }), 1, holder)
	}
	return ranks
}

// load compiles the candidates, within three quarters of the budget.
func (s *searcher) load(ctx context.Context, p build.Problem) (candidates []*candidate) {
	ranks := s.choose(p)
	options := make([]build.Options, len(ranks))
	for i, rank := range ranks {
		plans := maps.Clone(s.plans)
		plans[p.Key], options[i] = p.Candidates[rank], s.trial.options
		options[i].Plans = func(key string) string { return plans[key] }
	}
	for i, loaded := range s.trial.load(ctx, s.budget/4*3, options...) {
		c := &candidate{Attempt{Name: s.trial.Name, PerfConfig: p.Candidates[ranks[i]], Rank: ranks[i], Err: loaded.err}, loaded.kernel}
		if c.Err == nil && !slices.Contains(plansOf(*c.kernel.Function), c.PerfConfig) {
			c.Err = errForced
		}
		if candidates = append(candidates, c); c.Err == nil && s.VerifyAll {
			c.Err = s.trial.verify(ctx, c.kernel)
		}
	}
	return candidates
}

// crown returns the fastest candidate that verifies, or nil.
func (s *searcher) crown(ctx context.Context, candidates []*candidate) *candidate {
	var (
		working []*candidate
		best    *candidate
	)
	s.trial.quietly(func() {
		working = s.survey(ctx, candidates)
		best = s.final(ctx, working)
	})
	for best != nil && !s.VerifyAll {
		if best.Err = s.trial.verify(ctx, best.kernel); best.Err == nil {
			break
		}
		s.report(ctx, best)
		best = s.final(ctx, working)
	}
	return best
}

// survey glances at the candidates, within a quarter of the budget, and returns those that work, the fastest first.
func (s *searcher) survey(ctx context.Context, candidates []*candidate) (working []*candidate) {
	const launchNoise = 20 // microseconds that a lone call may take beyond its share of a graph
	best, start := math.Inf(1), time.Now()
	for _, c := range candidates {
		if c.Err == nil && len(working) > 0 && time.Since(start) > s.budget/4 {
			continue
		}
		if c.Err == nil {
			c.Microseconds, c.Err = s.trial.glance(ctx, c.kernel, 2*best+launchNoise)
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
func (s *searcher) final(ctx context.Context, working []*candidate) *candidate {
	var timed []*candidate
	for _, c := range working {
		if c.Err != nil || len(timed) >= finalists && c.Rank > 0 {
			continue
		}
		if !c.Final {
			c.Final = true
			if c.Microseconds, c.Err = s.trial.timeFully(ctx, c.kernel); !s.report(ctx, c) {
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
func (s *searcher) report(ctx context.Context, c *candidate) bool {
	if c.Err != nil {
		s.outcome.Failed++
	}
	if s.Progress != nil && ctx.Err() == nil {
		s.Progress(c.Attempt)
	}
	return c.Err == nil
}
