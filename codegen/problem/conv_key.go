package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// Key is the problem as rocMLIR's tuning files write it: a MIOpenDriver line, which holds
// neither the high padding nor the output's type. At most three spatial dimensions are written.
func (c Conv) Key() string {
	words := []string{c.typeWord(), "-F", fmt.Sprint(1 << c.Direction)}
	add := func(long string, value any) { words = append(words, "-"+findFlag("--"+long).short, fmt.Sprint(value)) }
	axes, widened := c.Axes, ""
	if len(axes) == 1 {
		axes, widened = []Axis{axes[0], {Size: 1, Taps: 1, Stride: 1, Dilation: 1}}, "1"
	}
	input, filter, output := c.tensors()
	for i, t := range []grouped{filter, input, output} {
		add([]string{"fil_layout", "in_layout", "out_layout"}[i], strings.Replace(string(cmp.Or(t.Layout, t.axes)), "0", "0"+widened, 1))
	}
	letters := "dhw"[max(3-len(axes), 0):]
	addEach := func(prefix string, get func(Axis) int) {
		for i, letter := range letters {
			add(prefix+string(letter), get(axes[i]))
		}
	}
	add("batchsize", c.N)
	add("in_channels", c.C)
	addEach("in_", func(a Axis) int { return a.Size })
	add("out_channels", c.K)
	addEach("fil_", func(a Axis) int { return a.Taps })
	addEach("pad_", func(a Axis) int { return a.Low })
	addEach("conv_stride_", func(a Axis) int { return a.Stride })
	addEach("dilation_", func(a Axis) int { return a.Dilation })
	if len(axes) > 2 {
		add("spatial_dim", len(axes))
	}
	add("group_count", c.Groups)
	return strings.Join(words, " ")
}

// typeWord returns MIOpenDriver's word for the operands' types, or one made from their names if it has none.
func (c Conv) typeWord() string {
	same := func(ocp, elem ir.Type) bool { return ocp == elem || fnuz[ocp] == elem }
	if i := slices.IndexFunc(kinds, func(k kind) bool { return same(k.filter, c.Weights.Elem) && same(k.input, c.Input.Elem) }); i >= 0 {
		return kinds[i].word
	}
	return "conv" + operandTypes(c.Weights.Elem, c.Input.Elem)
}
