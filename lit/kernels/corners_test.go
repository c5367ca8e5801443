package kernels

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
)

// corner reaches a part of a GPU schedule that small random problems seldom do.
type corner struct {
	name    string
	x, w, y string // the types of the image, the other factor and the result
	body    string // which may call them X, W and Y
	plans   []string
}

func convolution(op, image, window string) string {
	return fmt.Sprintf("%s %s, %%w {%s, padding_mode = 0 : i64} : X, W -> Y\n", op, image, window)
}

func forwardOf(image, window string) string {
	return convolution("migraphx.convolution", image, window)
}

func weightGradient(window string) string {
	return "%y = " + convolution("convir.backwards_weight_convolution", "%x", window)
}

var corners = []corner{
	{
		"a producer before the padding, and a residual",
		"<2x12x9x11xf16, 1188x1x132x12>", "<12x1x3x3xf16, 9x1x3x1>", "<2x12x9x11xf16, 1188x1x132x12>",
		"%a = migraphx.add %x, %x : X, X -> X\n%b = migraphx.abs %a : X -> X\n" +
			"%c = " + forwardOf("%b", "dilation = [1, 1], group = 12, padding = [1, 1, 1, 1], stride = [1, 1]") +
			"%y = migraphx.add %c, %x : Y, X -> Y",
		[]string{"slide:v=4,h=2,w=3,steps=3,c=2,tiles=5", "slide:v=1,h=1,w=4,steps=9,c=12,tiles=4"},
	},
	{
		"planes of odd length, with a producer and a residual",
		"<1x7x9x11xf16, 693x99x11x1>", "<7x1x3x3xf16, 9x9x3x1>", "<1x7x9x11xf16, 693x99x11x1>",
		"%a = migraphx.abs %x : X -> X\n" +
			"%c = " + forwardOf("%a", "dilation = [1, 2], group = 7, padding = [1, 2, 1, 2], stride = [1, 1]") +
			"%y = migraphx.add %c, %x : Y, X -> Y",
		[]string{"planes:h=2,w=3,steps=2,planes=3,bands=1,in=1,out=1", "planes:h=1,w=2,steps=2,planes=1,bands=3,in=1,out=1"},
	},
	{
		"aligned rows in and odd rows out, with a channel multiplier",
		"<2x3x200xbf16, 600x200x1>", "<6x1x4xbf16, 4x4x1>", "<2x6x203xbf16, 1218x203x1>",
		"%y = " + forwardOf("%x", "dilation = [1], group = 3, padding = [3, 3], stride = [1]"),
		[]string{"planes:h=1,w=8,steps=1,planes=4,bands=1,in=0,out=1", "planes:h=1,w=10,steps=2,planes=1,bands=2,in=1,out=1"},
	},
	{
		"three dimensions, with a stride",
		"<1x6x5x6x7xf32, 1260x1x252x42x6>", "<6x1x3x3x3xf32, 27x1x9x3x1>", "<1x6x5x3x4xf32, 360x1x72x24x6>",
		"%y = " + forwardOf("%x", "dilation = [1, 1, 1], group = 6, padding = [1, 1, 1, 1, 1, 1], stride = [1, 2, 2]"),
		[]string{"slide:v=2,h=2,w=2,steps=5,c=3,tiles=4"},
	},
	{
		"a depthwise weight gradient with ragged tiles and many parts",
		"<3x20x9x11xf16, 1980x1x220x20>", "<3x20x7x9xf16, 1260x1x180x20>", "<20x1x3x3xf16, 9x1x3x1>",
		weightGradient("dilation = [1, 1], group = 20, padding = [0, 0, 0, 0], stride = [1, 1]"),
		[]string{
			"correlate:v=2,h=2,w=4,steps=3,c=4,tiles=17,split=1", "correlate:v=4,h=1,w=2,steps=1,c=5,tiles=2,split=37",
			"diagonal:h=3,w=5,bundles=2,k=16,wt=1,stages=1,split=18",
		},
	},
	{
		"the weight gradient of groups that straddle matrix tiles",
		"<2x36x9x9xbf16, 2916x1x324x36>", "<2x18x4x4xbf16, 288x1x72x18>", "<18x12x3x3xbf16, 108x1x36x12>",
		weightGradient("dilation = [1, 1], group = 3, padding = [0, 0, 0, 0], stride = [2, 2]"),
		[]string{"diagonal:h=3,w=3,bundles=1,k=16,wt=1,stages=1,split=3"},
	},
	{
		"rows whose aligned vectors reach back over the cells before the first step",
		"<2x3x64xf16, 192x64x1>", "<3x1x4xf16, 4x4x1>", "<2x3x61xf16, 183x61x1>",
		"%y = " + forwardOf("%x", "dilation = [1], group = 3, padding = [0, 0], stride = [1]"),
		[]string{"slide:v=1,h=1,w=8,steps=2,c=1,tiles=8", "planes:h=1,w=8,steps=2,planes=2,bands=1,in=1,out=1"},
	},
	{
		"the same where the window of sums is in registers",
		"<1x1x13xf16, 13x13x1>", "<1x1x4xf16, 4x4x1>", "<1x1x6xf16, 6x6x1>",
		"%y = " + forwardOf("%x", "dilation = [3], group = 1, padding = [0, 2], stride = [1]"),
		[]string{"correlate:v=1,h=1,w=4,steps=1,c=1,tiles=1,split=1"},
	},
	{
		"merged groups, whose zeros meet the other groups' NaN",
		"<2x24x9x11xf16, 2376x1x264x24>", "<24x4x3x3xf16, 36x1x12x4>", "<2x24x9x11xf16, 2376x1x264x24>",
		"%y = " + forwardOf("%x", "dilation = [1, 1], group = 6, padding = [1, 1, 1, 1], stride = [1, 1]"),
		[]string{"halo:d=1,h=4,w=11,m=16,k=16,wg=2,wm=1,wn=2,burst=9,pack=0,wide=0,rounds=2,split=1"},
	},
	{
		"folded taps, whose zeros meet NaN outside the window",
		"<1x3x13x21xf16, 819x273x21x1>", "<16x3x3x5xf16, 45x15x5x1>", "<1x16x7x11xf16, 1232x77x11x1>",
		"%y = " + forwardOf("%x", "dilation = [1, 1], group = 1, padding = [1, 2, 1, 2], stride = [2, 2]"),
		[]string{"halo:d=1,h=4,w=8,m=16,k=16,wg=1,wm=1,wn=2,burst=1,pack=1,wide=0,rounds=1,split=1"},
	},
}

// problem has Inf and NaN in the image: at its corners, which only some taps reach, and once inside.
func (c corner) problem(t *testing.T, device runtime.Info) problem {
	body := strings.NewReplacer("X", c.x, "W", c.w, "Y", c.y).Replace(c.body)
	m, err := convir.Parse(c.name, fmt.Appendf(nil,
		"func.func @main(%%x: !migraphx.shaped%s, %%w: !migraphx.shaped%s) -> !migraphx.shaped%s {\n%s\nreturn %%y : !migraphx.shaped%[3]s\n}", c.x, c.w, c.y, body))
	if err != nil {
		t.Fatal(err)
	}
	f, err := build.Entry(m, "main")
	if err != nil {
		t.Fatal(err)
	}
	last := migraphx.TypeOf(f.Body().Arg(0)).FlatLen() - 1
	drawn, err := migraphxtest.New(f, func(arg, i int, elem ir.Type) ir.Scalar {
		if odd, ok := map[int]float64{0: math.NaN(), last / 3: math.Inf(-1), last: math.Inf(1)}[i]; ok && arg == 0 {
			return ir.FloatScalar(odd)
		}
		return migraphxtest.Quarters(1)(arg, i, elem)
	})
	if err != nil {
		t.Fatal(err)
	}
	return problem{Problem: *drawn, options: build.For(device)}
}

func TestCorners(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d *device) {
		if chip, _ := target.Lookup(d.Info().Arch); chip.Vendor == target.Host {
			return // they are for GPUs
		}
		for _, c := range corners {
			p := c.problem(t, d.Info())
			contractions, err := build.Problems(t.Context(), p.Module, p.options)
			if err != nil {
				t.Fatal(err)
			}
			// A device's own first choice may use what the listed plans cannot count on, such as more stages.
			candidates, plans := contractions[0].Candidates, slices.Clone(c.plans)
			schedule, _, _ := strings.Cut(plans[len(plans)-1], ":")
			first := slices.IndexFunc(candidates, func(plan string) bool { return strings.HasPrefix(plan, schedule) })
			if first < 0 {
				t.Fatalf("%s: %s proposes no plan", c.name, schedule)
			}
			for _, plan := range append(plans, candidates[first]) {
				if err := (pair{p, plan}).check(t.Context(), d); err != nil {
					t.Errorf("%s, under %s: %v", c.name, plan, err)
				}
			}
		}
	})
}

// Each of these plans would give a wrong result.
func TestUnsoundPlansAreRefused(t *testing.T) {
	for reason, c := range map[string]corner{
		"k must divide": {
			"a wave with more rows than its bundle",
			"<2x48x7x5xf16, 1680x1x240x48>", "<2x48x5x5xf16, 1200x1x240x48>", "<48x16x3x1xf16, 48x1x16x16>",
			weightGradient("dilation = [1, 1], group = 3, padding = [0, 0, 0, 0], stride = [1, 1]"),
			[]string{"diagonal:h=5,w=5,bundles=1,k=32,wt=3,stages=1,split=1"},
		},
		"needs pack=1": {
			"an fp8 filter whose padding is a constant",
			"<2x2x28xf8E5M2, 56x28x1>", "<2x2x4xf8E5M2, 8x4x1>", "<2x2x25xf32, 50x25x1>",
			"%y = " + convolution("migraphx.quant_convolution", "%x", "dilation = [1], group = 1, padding = [0, 0], stride = [1]"),
			[]string{"halo:d=1,h=1,w=16,m=16,k=32,wg=1,wm=1,wn=8,burst=1,pack=0,wide=0,rounds=1,split=1"},
		},
	} {
		p := c.problem(t, runtime.Info{Arch: "sm_90"})
		p.options.PerfConfig = c.plans[0]
		if _, err := build.Kernels(t.Context(), p.Module, p.options); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", c.name, err, reason)
		}
	}
}

func TestNarrowGroupsAreCopiedInWholeVectors(t *testing.T) {
	for _, channels := range []int{2, 4, 8} {
		p := corner{
			"narrow groups",
			"<1x32x8x8xf16, 2048x1x256x32>", fmt.Sprintf("<32x%dx3x3xf16, %dx1x%dx%[1]d>", channels, 9*channels, 3*channels), "<1x32x8x8xf16, 2048x1x256x32>",
			"%y = " + forwardOf("%x", fmt.Sprintf("dilation = [1, 1], group = %d, padding = [1, 1, 1, 1], stride = [1, 1]", 32/channels)), nil,
		}.problem(t, runtime.Info{Arch: "sm_80"})
		p.options.PerfConfig = "halo:d=1,h=8,w=8,m=16,k=16,wg=2,wm=1,wn=2,burst=9,pack=1,wide=0,rounds=1,split=1"
		program, err := build.Program(t.Context(), p.Module, p.options)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Contains(program.Code, []byte("cp.async.cg")) {
			t.Errorf("groups of %d channels are not copied 16 bytes at a time", channels)
		}
	}
}
