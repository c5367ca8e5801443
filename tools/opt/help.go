package opt

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

// addQuestions adds the flags that print something about the tool and read no input.
func (t Tool) addQuestions(flags *flag.FlagSet, c *config) {
	question := func(name, usage string, answer func(io.Writer)) {
		flags.BoolFunc(name, usage, func(string) error {
			c.answer = answer
			return nil
		})
	}
	question("version", "print the version", func(w io.Writer) { fmt.Fprintln(w, cmdline.Version(t.Name)) })
	question("show-dialects", "list the dialects", t.printDialects)
	question("list-passes", "list the passes", func(w io.Writer) { printPasses(w, c.known) })
}

func (t Tool) printHelp(w io.Writer, flags *flag.FlagSet, known []passes.Pass) {
	fmt.Fprintf(w, "Usage: %s [FILE] [--PASS[=options]...] [-o OUT]\n\n", t.Name)
	fmt.Fprint(w, "Reads MLIR text from FILE or standard input, runs the passes in order, and prints the result.\n\nFlags:\n")
	cmdline.PrintFlags(w, flags)
	fmt.Fprint(w, "\nPasses, whose options are given as --PASS='a=1 b':\n")
	printPasses(w, known)
	fmt.Fprintln(w)
	t.printDialects(w)
}

func (t Tool) printDialects(w io.Writer) {
	names := []string{"builtin"}
	for _, d := range t.Dialects {
		names = append(names, d.Name)
	}
	slices.Sort(names)
	fmt.Fprintln(w, "Available Dialects:", strings.Join(names, ","))
}

func printPasses(w io.Writer, known []passes.Pass) {
	byName := func(a, b passes.Pass) int { return cmp.Compare(a.Info().Name, b.Info().Name) }
	for _, pass := range slices.SortedFunc(slices.Values(known), byName) {
		cmdline.PrintRow(w, "--"+pass.Info().Name, pass.Info().Summary)
		for _, o := range passes.Options(pass) {
			cmdline.PrintRow(w, "    "+o.Name+"=<"+o.Kind+">", "  "+o.Help)
		}
	}
}
