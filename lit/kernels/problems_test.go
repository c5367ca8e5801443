package kernels

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
)

var (
	si8      = ir.IntType{Bits: 8, Sign: ir.Signed}
	narrow   = []ir.Type{ir.F16, ir.F16, ir.BF16, si8}
	anyElem  = []ir.Type{ir.F32, ir.F32, ir.F16, ir.F16, ir.BF16, si8, ir.F8E4M3FN, ir.F8E4M3FNUZ, ir.F8E5M2}
	forward  = []migraphxtest.Direction{migraphxtest.Forward}
	gradient = []migraphxtest.Direction{migraphxtest.BackwardWeight}
)

// kinds of problem take turns. Most are shaped so that some special schedule applies.
var kinds = []migraphxtest.Options{
	{Elems: anyElem, MaxChannels: 20},
	{Elems: narrow, MaxChannels: 72, ChannelStep: 8, MaxGroups: 2, ChannelsLast: true, Dense: true},
	{Elems: anyElem, MaxChannels: 1, MaxGroups: 40, MaxTaps: 5, MaxImage: 12}, // depthwise
	{Elems: narrow, MaxChannels: 64, ChannelStep: 16, MaxGroups: 1, MaxRank: 2, Directions: forward, ChannelsLast: true, Dense: true},
	{Elems: anyElem, MaxChannels: 96, ChannelStep: 4, Dot: true},
	{Elems: narrow, MaxChannels: 48, ChannelStep: 8, MaxRank: 2},
	{Elems: narrow, MaxChannels: 8, ChannelStep: 4, MaxGroups: 16, MaxRank: 2, Dense: true}, // narrow groups
	{Elems: anyElem, MaxChannels: 5, MaxGroups: 1, MaxTaps: 7, MaxImage: 20, MaxRank: 2},    // a stem, or a long filter
	// Rows that can be read in aligned vectors, depthwise and dense.
	{Elems: anyElem, MaxChannels: 1, MaxGroups: 6, MaxTaps: 7, MaxImage: 32, MaxRank: 2, RowStep: 8, Dense: true},
	{Elems: narrow, MaxChannels: 32, ChannelStep: 8, MaxImage: 16, MaxRank: 2, RowStep: 8, Dense: true},
	{Elems: narrow, MaxChannels: 56, ChannelStep: 8, MaxGroups: 6, MaxRank: 2, Directions: gradient, ChannelsLast: true, Dense: true},
}

// problem is a drawn function, and what it takes to build it for one device.
type problem struct {
	migraphxtest.Problem
	seed    uint64
	options build.Options
	plans   []string
}

func draw(ctx context.Context, seed uint64, large bool, device runtime.Info) (problem, error) {
	kind := kinds[seed%uint64(len(kinds))]
	if large {
		kind.MaxImage, kind.MaxChannels = max(2*kind.MaxImage, 20), kind.MaxChannels+kind.MaxChannels/8*8
	}
	drawn, err := migraphxtest.Draw(seed, kind)
	if err != nil {
		return problem{}, err
	}
	p := problem{Problem: *drawn, seed: seed, options: build.For(device)}
	if seed%3 == 0 {
		p.options.Constants = []int{1}
	}
	if seed%5 < 2 { // so few that even a small problem has more tiles than units
		p.options.Units = 1 + int(seed%5)*2
	}
	err = p.findPlans(ctx)
	return p, err
}

func (p *problem) findPlans(ctx context.Context) error {
	contractions, err := build.Problems(ctx, p.Module, p.options)
	if err != nil {
		return fmt.Errorf("%w, from\n%s", err, p.Text)
	}
	for _, c := range contractions { // there is one, unless every sum has a single term
		p.plans = c.Candidates
	}
	return nil
}

var splitSetting = regexp.MustCompile(`\bsplit=([2-9]|\d\d)`)

// family returns a plan's schedule, and tells split reductions from whole ones.
func family(plan string) string {
	schedule, _, _ := strings.Cut(plan, ":")
	if splitSetting.MatchString(plan) {
		return schedule + "+split"
	}
	return schedule
}
