package kernels

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

var setting = regexp.MustCompile(`=\d+`)

// edit changes a few of a plan's numbers, mostly to likely ones.
func edit(plan string, random *rand.Rand) string {
	settings := max(strings.Count(plan, "="), 1)
	return setting.ReplaceAllStringFunc(plan, func(old string) string {
		if random.IntN(settings) > 1 {
			return old
		}
		n, _ := strconv.Atoi(old[1:])
		choices := []int{n + 1, n - 1, 2 * n, n / 2, 3 * n, n + 8, random.IntN(9), 1 << random.IntN(13), 16 * random.IntN(20)}
		return "=" + strconv.Itoa(choices[random.IntN(len(choices))])
	})
}

// FuzzPlans checks that any perf_config gives a right result, or a reason at the op.
// Text alone seldom applies, so where there is none, the seed edits a plan of the problem's own.
func FuzzPlans(f *testing.F) {
	for seed := range uint64(*problemCount) {
		f.Add(*firstSeed+seed, "")
	}
	for _, text := range []string{"gemm", "gemm:m=1,m=2", "plain:x=1", " plain ", "gemm:m=99999999999999999999", ":", "\x00", "v3:64,64,8"} {
		f.Add(uint64(1), text)
	}
	var devices []*device
	for name := range strings.SplitSeq(*deviceNames, ",") {
		devices = append(devices, open(f, name))
	}
	f.Fuzz(func(t *testing.T, seed uint64, text string) {
		random := rand.New(rand.NewPCG(seed, 1))
		info, d := runtime.Info{Arch: "sm_90"}, (*device)(nil) // which is only compiled for
		if i := random.IntN(len(devices) + 1); i < len(devices) {
			info, d = devices[i].Info(), devices[i]
		}
		p, err := draw(t.Context(), seed, *large, info)
		if err != nil {
			t.Fatal(err)
		}
		const attempts = 20
		for range attempts {
			if p.options.PerfConfig = text; text == "" && len(p.plans) > 0 {
				p.options.PerfConfig = edit(p.anyPlan(random), random)
			}
			if _, err = build.Kernels(t.Context(), p.Module, p.options); err == nil {
				break
			}
			if _, located := errors.AsType[*ir.Diagnostic](err); !located || !strings.Contains(err.Error(), "does not apply: ") {
				t.Fatalf("seed %d on %s, under %q: %v, from\n%s", seed, info.Arch, p.options.PerfConfig, err, p.Text)
			}
		}
		switch applied := (pair{p, p.options.PerfConfig}); {
		case err != nil:
			return
		case d == nil:
			err = applied.compile(t.Context())
		default:
			err = applied.check(t.Context(), d)
		}
		if err != nil {
			t.Errorf("seed %d on %s, under %q: %v", seed, info.Arch, p.options.PerfConfig, err)
		}
	})
}

// anyPlan gives each family the same chance.
func (p problem) anyPlan(random *rand.Rand) string {
	var families []string
	members := map[string][]string{}
	for _, plan := range p.plans {
		if members[family(plan)] == nil {
			families = append(families, family(plan))
		}
		members[family(plan)] = append(members[family(plan)], plan)
	}
	plans := members[families[random.IntN(len(families))]]
	return plans[random.IntN(len(plans))]
}
