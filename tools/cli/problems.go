package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/bundle"
	"github.com/convir/convir/codegen/problem"
	"github.com/convir/convir/codegen/tune"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/target"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/tools/internal/cmdline"
)

// problemFlags say which problems a command works on.
type problemFlags struct {
	function string
	only     *regexp.Regexp
	epilogue *string

	files, pasted []string
}

// input is a problem as it was read. A driver line gets its module once the target is known.
type input struct {
	tune.Problem
	line *problem.Named
}

// builtFor returns the target of an input that holds kernels already, or "".
func (in input) builtFor() string {
	if in.Program != nil {
		return in.Program.Arch
	}
	if build.HasKernels(in.Module) {
		return togpu.ArchOf(in.Module)
	}
	return ""
}

// parse defines the problem flags, and parses them along with the others.
func (p *problemFlags) parse(c *console, all *flagSet, args []string) (err error) {
	flags := all.section("Problems")
	flags.StringVar(&p.function, "fut", "", "the `function` under test (default: the only one, or main)")
	flags.StringVar(&p.function, "func-under-test", "", "")
	pattern(flags, &p.only, "only", "keep the problems whose names match this `regexp`")
	p.epilogue = choice(flags, "epilogue", "follow each MIOpenDriver line's convolution with these `ops`: %s", "", "bias-relu")
	all.synopsis += "\n\n" + strings.TrimSpace(problemHelp)
	args, p.pasted = problem.SplitArgs(all.all(), args)
	p.files, err = all.parse(c.stdout, args)
	return err
}

// read returns the chosen problems, at least one.
func (p *problemFlags) read(c *console) (inputs []input, err error) {
	if p.pasted != nil {
		if inputs, err = fromLines(problem.ReadWords(p.pasted)); err != nil {
			return nil, err
		}
	} else if len(p.files) == 0 {
		p.files = []string{"-"}
	}
	for _, path := range p.files {
		more, err := p.readFile(c, path)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, more...)
	}
	found := len(inputs)
	inputs = slices.DeleteFunc(inputs, func(in input) bool { return p.only != nil && !p.only.MatchString(in.Name) })
	switch {
	case found == 0:
		return nil, errors.New("the input holds no problem")
	case len(inputs) == 0:
		return nil, fmt.Errorf("none of the %d problems has a name that matches '%v'", found, p.only)
	case *p.epilogue != "" && slices.ContainsFunc(inputs, func(in input) bool { return in.line == nil }):
		return nil, cmdline.Usagef("--epilogue is for MIOpenDriver lines; a module spells out its own")
	}
	return inputs, nil
}

func (p *problemFlags) readFile(c *console, path string) ([]input, error) {
	name, text, err := cmdline.ReadText(path, c.stdin)
	if err != nil {
		return nil, err
	}
	in := input{Problem: tune.Problem{Name: oneField(strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))), Function: p.function}}
	if len(p.files) > 1 {
		in.Name = oneField(name)
	}
	switch {
	case len(text) == 0:
		return nil, fmt.Errorf("%s is empty", name)
	case array.IsNPY(text):
		return nil, fmt.Errorf("%s is an array, not a problem; pass it with --input", name)
	case bundle.Is(text):
		b, err := bundle.Decode(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if in.Program, text = b.Program, b.Source; len(text) == 0 {
			return []input{in}, nil
		}
	case problem.IsDriverText(string(text)):
		return fromLines(problem.ReadLines(&ir.Source{Name: name, Text: string(text)}))
	}
	in.Module, err = convir.Parse(name, text)
	return []input{in}, err
}

func fromLines(lines []problem.Named, err error) ([]input, error) {
	inputs := make([]input, len(lines))
	for i := range lines {
		inputs[i] = input{tune.Problem{Name: oneField(lines[i].Name)}, &lines[i]}
	}
	return inputs, err
}

// oneField quotes a name that would break a row of a TSV file, or make it a comment.
func oneField(name string) string {
	if name == "" || strings.HasPrefix(name, "#") || strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// forArch completes the problems for a target.
func (p *problemFlags) forArch(inputs []input, arch string) ([]tune.Problem, error) {
	problems := make([]tune.Problem, len(inputs))
	for i, in := range inputs {
		if problems[i] = in.Problem; in.line != nil {
			in.line.BiasReLU = *p.epilogue != ""
			var err error
			if problems[i], err = fromLine(*in.line, arch); err != nil {
				return nil, err
			}
		}
	}
	return problems, nil
}

func fromLine(line problem.Named, arch string) (tune.Problem, error) {
	chip, _ := target.Lookup(arch) // the interpreter has no preferences
	conv := line.For(chip)
	m, err := conv.Module(line.Loc)
	if err != nil {
		return tune.Problem{}, err
	}
	return tune.Problem{Name: oneField(line.Name), Module: m, FLOPs: conv.FLOPs(), Bytes: conv.Bytes()}, nil
}

// failures reports the problems that fail, so that a command can go on to the next.
type failures struct {
	*console
	count, of int
}

// note reports err, unless the problem is the only one: then it returns err, to end the command.
func (f *failures) note(name string, err error) error {
	if f.of == 1 || err == nil {
		return cmp.Or(err, f.stdout.err)
	}
	f.count++
	f.notef("%s: FAILED: %v", name, err)
	return f.stdout.err
}

// verdict returns an error if any problem has failed.
func (f *failures) verdict() error {
	if f.count > 0 {
		return fmt.Errorf("%d of %d problems failed", f.count, f.of)
	}
	return nil
}
