package kernels

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	goruntime "runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/convir/convir/codegen/runtime"
)

var (
	firstSeed    = flag.Uint64("seed", 1, "the first problem's seed")
	problemCount = flag.Int("problems", 48, "how many problems to draw")
	pairCount    = flag.Int("pairs", 8, "how many pairs of problem and plan to run for each family")
	large        = flag.Bool("large", false, "draw problems of many tiles, which the simulator is slow at")
	onlyFamily   = flag.String("family", "", "run only the families that begin so")
	onlyPlan     = flag.String("plan", "", "run only this plan")
)

type pair struct {
	problem
	plan string
}

func workers() *errgroup.Group {
	var group errgroup.Group
	group.SetLimit(goruntime.GOMAXPROCS(0))
	return &group
}

func onEachDevice(t *testing.T, test func(*testing.T, *device)) {
	for name := range strings.SplitSeq(*deviceNames, ",") {
		t.Run(name, func(t *testing.T) { test(t, open(t, name)) })
	}
}

// pairsByFamily draws the problems, and lists each family's pairs in such an order that any first few span many problems.
func pairsByFamily(t *testing.T, device runtime.Info) map[string][]pair {
	problems, group := make([]problem, *problemCount), workers()
	for i := range problems {
		group.Go(func() (err error) {
			problems[i], err = draw(t.Context(), *firstSeed+uint64(i), *large, device)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
	random, rounds := rand.New(rand.NewPCG(*firstSeed, 0)), map[string][][]pair{}
	for _, i := range random.Perm(len(problems)) {
		p, taken := problems[i], map[string]int{}
		if *onlyPlan != "" {
			p.plans = []string{*onlyPlan}
		}
		for _, plan := range favoringFirst(p.plans, random) {
			name := family(plan)
			if taken[name] == len(rounds[name]) {
				rounds[name] = append(rounds[name], nil)
			}
			rounds[name][taken[name]] = append(rounds[name][taken[name]], pair{p, plan})
			taken[name]++
		}
	}
	pairs := map[string][]pair{}
	for name := range rounds {
		if strings.HasPrefix(name, *onlyFamily) {
			pairs[name] = slices.Concat(rounds[name]...)
		}
	}
	if len(pairs) == 0 {
		t.Fatal("no plan applies to any problem")
	}
	return pairs
}

// favoringFirst shuffles plans. One time in three it leaves them as they are, since users mostly get the first.
func favoringFirst(plans []string, random *rand.Rand) []string {
	if random.IntN(3) > 0 {
		random.Shuffle(len(plans), func(i, j int) { plans[i], plans[j] = plans[j], plans[i] })
	}
	return plans
}

func (p pair) fail(t *testing.T, d *device, err error) {
	t.Helper()
	t.Errorf("-devices %s -large=%t -problems 1 -seed %d -plan %s\n%v", d.Info().Name, *large, p.seed, p.plan, err)
}

func TestSweep(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *device) {
		pairs := pairsByFamily(t, d.Info())
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			chosen, group := pairs[name][:min(len(pairs[name]), *pairCount)], workers()
			var failed atomic.Int64
			for _, p := range chosen {
				group.Go(func() error {
					if err := d.Wait(0); err != nil { // after a fault, a GPU fails every call
						return err
					}
					if err := p.check(t.Context(), d); err != nil {
						p.fail(t, d, err)
						failed.Add(1)
					}
					return nil
				})
			}
			if err := group.Wait(); err != nil {
				t.Fatalf("the first failure in the family %s broke the device: %v", name, err)
			}
			t.Logf("%s: %d of %d pairs pass", name, len(chosen)-int(failed.Load()), len(chosen))
		}
	})
}

func (p pair) check(ctx context.Context, d *device) error {
	results, err := d.run(ctx, p.problem, p.plan, p.Args, nanBytes)
	if err != nil {
		return fmt.Errorf("%w, from\n%s", err, p.Text)
	}
	return p.Check(results)
}
