package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/convir/convir/tools/internal/cmdline"
)

const problemHelp = `A PROBLEM is a .mlir file, a bundle, a file of MIOpenDriver lines, or one such line
pasted as arguments. '-' or none is standard input.
`

func usage(w io.Writer) {
	fmt.Fprint(w, "convir compiles convolutions for AMD and NVIDIA GPUs and for the CPU.\n\nUsage: convir COMMAND [PROBLEM] [flags]\n\n")
	for _, command := range commands() {
		fmt.Fprintf(w, "  %-10s %s\n", command.name, command.summary)
	}
	fmt.Fprint(w, "\n"+problemHelp+`
Try:
  convir run --verify convfp16 -n 1 -c 16 -k 16 -H 14 -W 14 -y 3 -x 3 -F 1

'convir COMMAND --help' lists a command's flags, and 'convir --version' names the release.
`)
}

// flagSet is a command's flags, with what its help says about them.
type flagSet struct {
	*flag.FlagSet
	synopsis string
	examples []string
	sections []*flag.FlagSet // named by their titles
}

func (c *console) flags(synopsis string, examples ...string) *flagSet {
	return &flagSet{FlagSet: flag.NewFlagSet(c.tool, flag.ContinueOnError), synopsis: synopsis, examples: examples}
}

// section returns the set in which to define the flags that the help lists under a title.
func (f *flagSet) section(title string) *flag.FlagSet {
	if i := slices.IndexFunc(f.sections, func(s *flag.FlagSet) bool { return s.Name() == title }); i >= 0 {
		return f.sections[i]
	}
	f.sections = append(f.sections, flag.NewFlagSet(title, flag.ContinueOnError))
	return f.sections[len(f.sections)-1]
}

// all returns the flags of every section.
func (f *flagSet) all() *flag.FlagSet {
	for _, section := range f.sections {
		section.VisitAll(func(one *flag.Flag) {
			if f.Lookup(one.Name) == nil {
				f.Var(one.Value, one.Name, one.Usage)
			}
		})
	}
	return f.FlagSet
}

// given reports whether any flag of a section was on the command line.
func (f *flagSet) given(title string) (given bool) {
	f.Visit(func(one *flag.Flag) { given = given || f.section(title).Lookup(one.Name) != nil })
	return given
}

// parse sets the flags, or prints the help, and returns the other arguments.
func (f *flagSet) parse(help io.Writer, args []string) ([]string, error) {
	files, err := cmdline.Parse(f.all(), args)
	if !errors.Is(err, flag.ErrHelp) {
		return files, err
	}
	fmt.Fprintf(help, "Usage: %s %s\n", f.Name(), f.synopsis)
	for _, section := range f.sections {
		fmt.Fprintf(help, "\n%s:\n", section.Name())
		cmdline.PrintFlags(help, section)
	}
	for i, example := range f.examples {
		if i == 0 {
			fmt.Fprint(help, "\nExamples:\n")
		}
		fmt.Fprintf(help, "  %s %s\n", f.Name(), example)
	}
	return nil, err
}

// parseAlone is parse for a command that takes no files.
func (f *flagSet) parseAlone(help io.Writer, args []string) error {
	files, err := f.parse(help, args)
	if err == nil && len(files) > 0 {
		return cmdline.Usagef("unexpected argument '%s'", files[0])
	}
	return err
}
