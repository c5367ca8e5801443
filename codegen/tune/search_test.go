package tune

import (
	"errors"
	"regexp"
	"slices"
	"testing"
	"time"
)

// searchAmong tunes a layer whose leading candidates behave so, and returns the winner's rank.
func searchAmong(t *testing.T, search Search, behaviours ...behaviour) (winner int, o Outcome, gpu *fakeGPU) {
	t.Helper()
	p := layer(16)
	plans := candidatesOf(t, p)
	gpu = newFakeGPU(t, func(plan string) behaviour { return behaviours[slices.Index(plans, plan)] })
	r := NewRunner(gpu)
	if r.Search = &search; search.Candidates == 0 {
		search.Candidates = len(behaviours)
	}
	all, failures, err := outcomes(t.Context(), r, p)
	if err = errors.Join(err, failures[0]); err != nil || gpu.modules.Load() != 0 {
		t.Fatalf("%v; %d modules are left", err, gpu.modules.Load())
	}
	return slices.Index(plans, all[0].Plan), all[0], gpu
}

func taking(microseconds ...float64) (behaviours []behaviour) {
	for _, time := range microseconds {
		behaviours = append(behaviours, behaviour{microseconds: time})
	}
	return behaviours
}

func TestTheFastestThatVerifiesIsSaved(t *testing.T) {
	db, behaviours := &Database{}, taking(50, 10, 20, 900, 30)
	behaviours[1].idle = true
	winner, o, gpu := searchAmong(t, Search{Database: db}, behaviours...)
	if winner != 2 || o.Microseconds != 20 || o.Untuned != 50 || o.Tried != 5 || o.Failed != 1 {
		t.Errorf("candidate %d won: %+v", winner, o)
	}
	if len(db.entries) != 1 || db.entries[0].PerfConfig != o.Plan || db.entries[0].Microseconds != 20 || db.entries[0].DefaultMicroseconds != 50 {
		t.Errorf("saved %+v", db.entries)
	}
	hopeless := candidatesOf(t, layer(16))[3]
	if slices.ContainsFunc(gpu.timings, func(c timing) bool { return c.plan == hopeless && len(c.calls) > 1 }) {
		t.Error("a hopeless candidate was timed at length")
	}

	if winner, _, _ := searchAmong(t, Search{Database: db, Candidates: 1}, behaviours...); winner != 2 {
		t.Errorf("a hasty search replaced the winner with candidate %d", winner)
	}
}

func TestNothingSlowerThanTheDefaultWins(t *testing.T) {
	behaviours := taking(20, 15, 16, 17, 18)
	for i := 1; i < len(behaviours); i++ {
		behaviours[i].slowerWhenTimedFully = true
	}
	if winner, o, _ := searchAmong(t, Search{}, behaviours...); winner != 0 {
		t.Errorf("candidate %d won: %+v", winner, o)
	}
}

func TestVerifyAllFindsAWrongLoser(t *testing.T) {
	behaviours := taking(10, 20)
	behaviours[1].idle = true
	for all, want := range map[bool]int{false: 0, true: 1} {
		if _, o, _ := searchAmong(t, Search{VerifyAll: all}, behaviours...); o.Failed != want {
			t.Errorf("VerifyAll %v: %+v", all, o)
		}
	}
}

func TestASpentBudgetLeavesTheDefault(t *testing.T) {
	if winner, o, _ := searchAmong(t, Search{Budget: time.Nanosecond}, taking(50, 10, 10, 10, 10)...); winner != 0 || o.Tried != 1 {
		t.Errorf("candidate %d won: %+v", winner, o)
	}
}

func TestAWinnerThatNeverMetTheDefaultIsNotSaved(t *testing.T) {
	db, only := &Database{}, regexp.MustCompile("^"+regexp.QuoteMeta(candidatesOf(t, layer(16))[1])+"$")
	if winner, o, _ := searchAmong(t, Search{Database: db, Only: only}, taking(10, 50)...); winner != 1 || o.Untuned != 0 || len(db.entries) > 0 {
		t.Errorf("candidate %d won: %+v; saved %v", winner, o, db.entries)
	}
}
