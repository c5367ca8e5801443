package cpu_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/cpu"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first problem's seed")
	draws     = flag.Uint64("problems", 24, "how many problems to draw for each schedule and architecture")
)

// shapes has, for each schedule, the kinds of problem that take turns.
var shapes = map[string][]migraphxtest.Options{
	"channels": {{MaxChannels: 40, MaxImage: 10}, {MaxChannels: 6, MaxTaps: 5, MaxImage: 24, MaxRank: 2}, {MaxChannels: 40, Dot: true}},
	"groups":   {{MaxChannels: 1, MaxGroups: 40, MaxTaps: 5, MaxImage: 12}, {MaxChannels: 4, MaxGroups: 12, ChannelsLast: true, Dense: true}},
	"pixels":   {{MaxChannels: 9, MaxImage: 14}, {MaxChannels: 2, MaxTaps: 5, MaxImage: 40, MaxRank: 2, Dense: true}, {MaxChannels: 40, Dot: true}},
}

// trial is a problem with a plan for it.
type trial struct {
	*migraphxtest.Problem
	options build.Options
}

// sweep calls check on random problems under every schedule. A fault ends the process, so use -v to learn its seed.
func sweep(t *testing.T, arch string, count uint64, check func(*testing.T, trial)) {
	for schedule, kinds := range shapes {
		planned := uint64(0)
		for seed := *firstSeed; seed < *firstSeed+count; seed++ {
			p := draw(t, seed, kinds[seed%uint64(len(kinds))])
			if options, ok := choosePlan(t, p, seed, arch, schedule); ok {
				planned++
				t.Run(fmt.Sprintf("%s/seed=%d/%s", arch, seed, options.PerfConfig), func(t *testing.T) {
					t.Parallel()
					check(t, trial{p, options})
				})
			}
		}
		if planned < count/3 {
			t.Errorf("%s applies to only %d of %d problems on %s", schedule, planned, count, arch)
		}
	}
}

// draw returns a problem whose first argument, one time in four, holds some NaNs and infinities.
func draw(t *testing.T, seed uint64, kind migraphxtest.Options) *migraphxtest.Problem {
	p := Must(migraphxtest.Draw(seed, kind))
	if seed%4 != 0 {
		return p
	}
	finite, length := migraphxtest.Quarters(seed), p.Inputs[0].FlatLen()
	odd := map[int]float64{0: math.NaN(), length / 3: math.Inf(1), length - 1: math.Inf(-1)}
	spoilt, err := migraphxtest.New(Must(build.Entry(p.Module, "")), func(arg, i int, elem ir.Type) ir.Scalar {
		if x, ok := odd[i]; ok && arg == 0 && ir.IsFloat(elem) {
			return ir.FloatScalar(x)
		}
		return finite(arg, i, elem)
	})
	OK(t, err)
	spoilt.Slack = p.Slack
	return spoilt
}

// choosePlan returns one of the tuner's candidates or, every other time, any plan that a user could have accepted.
func choosePlan(t *testing.T, p *migraphxtest.Problem, seed uint64, arch, schedule string) (build.Options, bool) {
	random := rand.New(rand.NewPCG(seed, 1))
	options := build.Options{Arch: arch, Units: 1 + random.IntN(3), Constants: []int{1}[:random.IntN(2)]}
	var plans []string
	if random.IntN(2) == 0 {
		for _, contraction := range Must(build.Problems(t.Context(), p.Module, options)) {
			plans = slices.DeleteFunc(contraction.Candidates, func(plan string) bool { return !strings.HasPrefix(plan, schedule+":") })
		}
		random.Shuffle(len(plans), func(i, j int) { plans[i], plans[j] = plans[j], plans[i] })
	}
	for range 30 {
		n := random.IntN
		plans = append(plans, fmt.Sprintf("%s:rows=%d,vectors=%d,along=%d,slide=%d,pack=%d,stage=%d,lines=%d,tiles=%d,panels=%d",
			schedule, 1+n(7), 1+n(3), n(2), n(2), n(2), n(2), 1+n(4), 1+n(3), 1+n(5)))
	}
	for _, options.PerfConfig = range plans {
		_, err := build.Kernels(t.Context(), p.Module, options)
		if err == nil {
			return options, true
		}
		Fails(t, err, "does not apply")
	}
	return options, false
}

func TestSweepBetweenGuardPages(t *testing.T) {
	archs := []string{Keep(t, Must(cpu.Open(cpu.Options{}))).Info().Arch}
	if archs[0] == "x86-64-v4" {
		archs = append(archs, "x86-64-v3")
	}
	for _, arch := range archs {
		sweep(t, arch, *draws, func(t *testing.T, c trial) {
			program := Must(build.Program(t.Context(), c.Module, c.options))
			for _, guard := range []cpu.Guard{cpu.GuardAfter, cpu.GuardBefore} {
				device := Keep(t, Must(cpu.Open(cpu.Options{Threads: c.options.Units, Guard: guard})))
				OK(t, c.Check(run(t, device, program, c.Args)))
			}
		})
	}
}

// run returns the results of a call that finds its constant arguments packed by the call before.
func run(t *testing.T, device runtime.Device, program *runtime.Program, args [][]byte) (results [][]byte) {
	const poison = 0xFF
	f, module := &program.Functions[0], Must(device.Load(program))
	call := runtime.Call{Function: f, Workspace: Must(device.Alloc(f.Workspace))}
	OK(t, device.Fill(call.Workspace, poison, f.Workspace))
	for i := range f.NumBuffers() {
		call.Buffers = append(call.Buffers, Must(device.Alloc(f.Buffer(i).Bytes())))
		if i < len(args) {
			OK(t, device.Write(call.Buffers[i], args[i]))
		}
	}
	OK(t, module.Launch(t.Context(), call))
	call.Prepared = true
	result, bytes := call.Buffers[len(args)], make([]byte, f.Results[0].Bytes())
	OK(t, errors.Join(device.Fill(result, poison, len(bytes)), module.Launch(t.Context(), call), device.Read(bytes, result)))
	return [][]byte{bytes}
}
