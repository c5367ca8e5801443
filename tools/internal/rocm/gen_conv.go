package rocm

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/tools/internal/cmdline"
)

// axisLetters name the spatial dimensions in rocmlir-gen's order, which has depth last.
const axisLetters = "hwd"

// convFlags describe a convolution.
type convFlags struct {
	n, c, k                                 int
	axes                                    [len(axisLetters)]axisFlags
	filterLayout, inputLayout, outputLayout string
}

type axisFlags struct {
	problem.Axis
	padding, out int
}

func (f *convFlags) register(flags *flag.FlagSet) {
	flags.IntVar(&f.n, "batchsize", 0, "conv: the batch size")
	flags.IntVar(&f.c, "in_channels", 0, "conv: the input channels of all groups")
	flags.IntVar(&f.k, "out_channels", 0, "conv: the output channels of all groups")
	flags.StringVar(&f.filterLayout, "fil_layout", "gkcyx", "conv: the filter's memory `order`; its length sets the rank")
	flags.StringVar(&f.inputLayout, "in_layout", "", "conv: the input's memory `order` (default ngchw)")
	flags.StringVar(&f.outputLayout, "out_layout", "", "conv: the output's memory `order` (default ngkhw)")
	for i, d := range strings.Split(axisLetters, "") {
		a := &f.axes[i]
		number := func(to *int, name string, preset int, usage string) {
			if usage = "conv: " + usage + "; likewise for w and d"; i > 0 {
				usage = ""
			}
			flags.IntVar(to, fmt.Sprintf(name, d), preset, usage)
		}
		size := 0
		if d == "d" {
			size = 1
		}
		number(&a.Size, "in_%s", size, "the input's height")
		number(&a.Taps, "fil_%s", size, "the filter's height")
		number(&a.out, "out_%s", 0, "the output's height")
		number(&a.Stride, "conv_stride_%s", 1, "the stride")
		number(&a.Dilation, "dilation_%s", 1, "the dilation")
		number(&a.padding, "padding_%s", 0, "the padding on both sides")
		number(&a.Low, "padding_%s_l", 0, "the low padding")
		number(&a.High, "padding_%s_r", 0, "the high padding")
	}
}

func (g *generator) convolution(direction problem.Direction, types elemTypes) (problem.Problem, error) {
	f := g.conv
	if g.stock {
		f.n, f.c, f.k = 128, 8, 128
		for i := range 2 {
			f.axes[i].Size, f.axes[i].Taps = 32, 3
		}
	}
	c := problem.Conv{
		Direction: direction, N: f.n, C: f.c, K: f.k, Groups: g.groups, PerfConfig: g.perfConfig,
		Weights: problem.Storage{Elem: types.filter, Layout: layout(f.filterLayout, "N", "")},
		Input:   problem.Storage{Elem: types.input, Layout: layout(f.inputLayout, "", "N")},
		Output:  problem.Storage{Elem: types.output, Layout: layout(f.outputLayout, "C", "N")},
	}
	rank := len(c.Weights.Layout) - len("GKC")
	if rank < 1 || rank > len(axisLetters) {
		return nil, cmdline.Usagef("--fil_layout %q must be an order of g, k, c and one to three of 0, 1, 2", f.filterLayout)
	}
	digits := "012"[:rank]
	if err := cmp.Or(
		checkLayout("fil_layout", f.filterLayout, "gkc"+digits),
		checkLayout("in_layout", f.inputLayout, "ngc"+digits),
		checkLayout("out_layout", f.outputLayout, "ngk"+digits),
	); err != nil {
		return nil, err
	}
	required := []string{"batchsize", "in_channels", "out_channels"}
	for i, a := range f.axes {
		d := axisLetters[i : i+1]
		if i >= rank {
			if max(a.Size, a.Taps) > 1 && !g.stock {
				return nil, cmdline.Usagef("--in_%s and --fil_%s need layouts with %d spatial dimensions, such as gkc%s", d, d, i+1, "012"[:i+1])
			}
			continue
		}
		if c.Axes = append(c.Axes, g.padded(a, d)); d != "d" {
			required = append(required, "in_"+d, "fil_"+d)
		}
	}
	if err := cmp.Or(g.require(required...), c.Check()); err != nil {
		return nil, err
	}
	for i, a := range c.Axes {
		if out := f.axes[i].out; out != 0 && out != a.Out() {
			return nil, fmt.Errorf("--out_%c is %d, but the other sizes give %d", axisLetters[i], out, a.Out())
		}
	}
	return c, nil
}

// padded settles an axis's padding.
func (g *generator) padded(f axisFlags, d string) problem.Axis {
	a, both := f.Axis, "padding_"+d
	switch perSide := g.given[both+"_l"] || g.given[both+"_r"]; {
	case !perSide:
		a.Low, a.High = f.padding, f.padding
	case g.given[both] && (a.Low != f.padding || a.High != f.padding):
		g.warn("--%s_l and --%s_r override --%s", both, both, both)
	}
	if needed := (max(f.out, 1)-1)*a.Stride + a.Dilation*(a.Taps-1) + 1 - a.Size - a.Low; needed > max(a.High, 0) && a.Size > 0 {
		g.warn("--%s_r is raised to %d, so that the filter fits", both, needed)
		a.High = needed
	}
	return a
}

// withDigits writes the spatial dimensions of one of rocmlir-gen's layouts as digits.
func withDigits(text string) string {
	return strings.NewReplacer("y", "0", "h", "0", "x", "1", "w", "1", "z", "2", "d", "2").Replace(strings.ToLower(text))
}

func checkLayout(flag, text, want string) error {
	letters := func(layout string) []byte {
		return slices.Sorted(slices.Values([]byte(strings.Replace(layout, "g", "", 1))))
	}
	if text == "" || slices.Equal(letters(withDigits(text)), letters(want)) {
		return nil
	}
	return cmdline.Usagef("--%s is %q, but must be an order of %s; h or y may stand for 0, and w or x for 1", flag, text, want)
}

// layout respells one of rocmlir-gen's layouts, whose k becomes outChannel. A missing g goes after the letter given, or first.
func layout(text, outChannel, beforeGroup string) problem.Layout {
	text = strings.ReplaceAll(strings.ToUpper(withDigits(text)), "K", outChannel)
	if text != "" && !strings.Contains(text, "G") {
		text = strings.Replace(text, beforeGroup, beforeGroup+"G", 1)
	}
	return problem.Layout(text)
}
