package problem

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// command is one MIOpenDriver convolution line.
type command struct {
	kind   word // its text is empty in rocMLIR's lines that stand for every type
	words  []word
	name   string
	logged bool // written by MIOpen itself
}

// problems returns all that the line stands for.
func (cmd command) problems() ([]Named, error) {
	s := cmd.settings()
	convs := s.convs()
	if s.err != nil {
		return nil, s.err
	}
	named := make([]Named, len(convs))
	for i, c := range convs {
		if err := c.Check(); err != nil {
			return nil, cmd.kind.loc.Errorf("%v", err)
		}
		named[i] = Named{Conv: c, Name: cmp.Or(cmd.name, c.String()), Loc: cmd.kind.loc}
		if cmd.name != "" && len(convs) > 1 {
			named[i].Name += "/" + c.String()
		}
	}
	return named, nil
}

// settings holds a line's values by long flag name. It keeps the first error, so that reading them needs no checks.
type settings struct {
	command
	given map[string]word
	err   *ir.Diagnostic
}

func (s *settings) fail(at word, format string, args ...any) {
	if s.err == nil {
		s.err = at.loc.Errorf(format, args...)
	}
}

func (cmd command) settings() *settings {
	s := &settings{command: cmd, given: map[string]word{}}
	for pair := range slices.Chunk(cmd.words, 2) {
		name := pair[0]
		switch flag := findFlag(name.text); {
		case flag == nil && strings.Contains(name.text, "="):
			s.fail(name, "%q is not a MIOpenDriver flag: a value is the next word, without '='", name.text)
		case flag == nil:
			s.fail(name, "%q is not a MIOpenDriver convolution flag", name.text)
		case len(pair) == 1 || findFlag(pair[1].text) != nil:
			s.fail(name, "%s needs a value", name.text)
		case flag.refusal != "" && pair[1].text != flag.preset:
			s.fail(name, "-%s (--%s) %s is not supported: %s", flag.short, flag.long, pair[1].text, flag.refusal)
		default:
			s.given[flag.long] = pair[1]
		}
	}
	if _, whole := s.given["forw"]; cmd.logged && !whole {
		s.fail(cmd.kind, "the logged line is cut short: MIOpen always writes -F, after the sizes")
	}
	return s
}

func (s *settings) value(long string) word {
	if w, ok := s.given[long]; ok {
		return w
	}
	return word{findFlag("--" + long).preset, s.kind.loc}
}

// refuse rejects a flag's value, and says what it must be.
func (s *settings) refuse(long, want string) {
	s.fail(s.value(long), "-%s (--%s) is %q, but must be %s", findFlag("--"+long).short, long, s.value(long).text, want)
}

func (s *settings) number(long string, least, most int) int {
	n, err := strconv.Atoi(s.value(long).text)
	if err != nil || n < least || n > most {
		s.refuse(long, fmt.Sprintf("a whole number from %d to %d", least, most))
		return least
	}
	return n
}

func (s *settings) size(long string) int { return s.number(long, 1, maxSize) }

func (s *settings) choice(long string, choices ...string) string {
	if !slices.Contains(choices, s.value(long).text) {
		s.refuse(long, "one of "+strings.Join(choices, ", "))
	}
	return s.value(long).text
}

// convs expands the line by type, layout and direction.
func (s *settings) convs() []Conv {
	letters := "dhw"[3-s.number("spatial_dim", 2, 3):]
	c := Conv{N: s.size("batchsize"), C: s.size("in_channels"), K: s.size("out_channels"), Groups: s.size("group_count")}
	c.Axes = s.axes(letters)
	directions := []Direction{Forward, BackwardData, BackwardWeight} // by bit of -F
	transposed := s.choice("mode", "conv", "trans") == "trans"
	padMode := s.choice("pad_mode", "default", "same", "valid")
	if transposed {
		s.transpose(&c, letters)
		directions[0], directions[1] = BackwardData, Forward
	} else {
		applyPadMode(c, padMode)
	}
	mask := s.number("forw", 0, 7)

	var convs []Conv
	for _, k := range s.kinds() {
		for _, preset := range s.presetLayouts(letters) {
			c.Input = Storage{k.input, s.layout("in_layout", preset, imageAxes, letters)}
			c.Weights = Storage{k.filter, s.layout("fil_layout", preset, filterAxes, letters)}
			c.Output = Storage{ResultType(k.input), s.layout("out_layout", preset, imageAxes, letters)}
			if transposed {
				c.Input.Layout, c.Output.Layout = c.Output.Layout, c.Input.Layout
			}
			for bit, d := range directions {
				// A direction that the type lacks is an error only if the line asks for both by name.
				lacking := c.forwardOnly() && (s.kind.text == "" && d != Forward || mask == 0 && bit > 0)
				if c.Direction = d; (mask == 0 || mask>>bit&1 == 1) && !lacking {
					convs = append(convs, c)
				}
			}
		}
	}
	return convs
}

func (s *settings) kinds() []kind {
	if s.kind.text == "" {
		return kinds[:impliedKinds]
	}
	if k := findKind(s.kind.text); k != nil {
		return []kind{*k}
	}
	var words []string
	for _, k := range kinds {
		words = append(words, k.word)
	}
	s.fail(s.kind, "%q is not a convolution type; the types are %s", s.kind.text, strings.Join(words, ", "))
	return nil
}

// axes reads the spatial dimensions named by letters.
func (s *settings) axes(letters string) []Axis {
	if _, deep := s.given["in_d"]; deep && len(letters) == 2 && s.size("in_d") > 1 {
		s.fail(s.value("in_d"), "a depth needs --spatial_dim 3")
	}
	var axes []Axis
	for d := range strings.SplitSeq(letters, "") {
		pad := s.number("pad_"+d, 0, maxSize)
		axes = append(axes, Axis{
			Size: s.size("in_" + d), Taps: s.size("fil_" + d),
			Stride: s.size("conv_stride_" + d), Dilation: s.size("dilation_" + d),
			Low: pad, High: pad,
		})
	}
	return axes
}

// applyPadMode follows MIOpenDriver, which heeds the mode only where dilation has no effect.
func applyPadMode(c Conv, mode string) {
	if mode == "default" || slices.Max(c.dilations()) > 1 && slices.Max(c.taps()) > 1 {
		return
	}
	for i, a := range c.Axes {
		pad := 0
		if mode == "same" {
			pad = max(a.Taps-cmp.Or(a.Size%a.Stride, a.Stride), 0) / 2
		}
		c.Axes[i].Low, c.Axes[i].High = pad, pad
	}
}

// transpose turns the sizes of a transposed convolution into those of the convolution that it is the gradient of.
func (s *settings) transpose(c *Conv, letters string) {
	if s.logged {
		c.K *= c.Groups // MIOpen logs the channels of one group, though its driver reads the total
	}
	c.C, c.K = c.K, c.C
	for i, a := range c.Axes {
		long := "trans_output_pad_" + letters[i:i+1]
		extra := s.number(long, 0, maxSize)
		c.Axes[i].Size = a.Stride*(a.Size-1) + a.window() - a.Low - a.High + extra
		c.Axes[i].High -= extra - extra%a.Stride // whole strides of output padding must not add a window
		if c.Axes[i].High < 0 {
			s.refuse(long, fmt.Sprintf("less than %d at this stride and padding", (a.High/a.Stride+1)*a.Stride))
		}
	}
}

// presetLayouts returns what an omitted layout stands for: one in MIOpenDriver's lines, two in rocMLIR's.
func (s *settings) presetLayouts(letters string) []string {
	spatial := strings.ToUpper(letters)
	if s.kind.text == "" && (s.value("in_layout").text == "" || s.value("fil_layout").text == "" || s.value("out_layout").text == "") {
		return []string{"NC" + spatial, "N" + spatial + "C"}
	}
	return []string{"NC" + spatial}
}

// layout reads MIOpen's NHWC as well as rocMLIR's N01GC. Without a G, the groups lie together within their channels.
func (s *settings) layout(long, preset, axes, letters string) Layout {
	text := strings.ToUpper(cmp.Or(s.value(long).text, preset))
	for i, letter := range strings.ToUpper(letters) {
		text = strings.ReplaceAll(text, string(letter), strconv.Itoa(i))
	}
	if !strings.Contains(text, "G") {
		split := axes[strings.Index(axes, "G"):][:2]
		text = strings.Replace(text, split[1:], split, 1)
	}
	if Layout(text).check(long, logical(axes, len(letters))) != nil {
		s.refuse(long, "an order of N, C, "+strings.ToUpper(letters)+" (or digits) and perhaps G")
	}
	return Layout(text)
}
