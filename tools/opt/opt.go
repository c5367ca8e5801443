// Package opt is convir-opt as a library. Give it dialects and passes, and it
// is a tool with mlir-opt's flags:
//
//	func main() {
//		tool := opt.Standard("toy-opt")
//		tool.Dialects = append(tool.Dialects, toy.Dialect)
//		tool.Passes = append(tool.Passes, toy.Lower{})
//		tool.Main()
//	}
package opt

import (
	"context"
	"io"
	"os"
	"runtime/debug"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower"
	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

// Tool reads IR, runs passes on it and prints it.
type Tool struct {
	Name     string
	Dialects []*ir.Dialect
	// Passes are offered as flags, with their fields as the options' defaults. So are those of passes.Standard.
	Passes []passes.Pass
}

// Standard returns a tool with all of convir's dialects and passes.
func Standard(name string) Tool {
	return Tool{Name: name, Dialects: dialects.All(), Passes: lower.Passes()}
}

// Main runs the tool as the whole program, and exits.
func (t Tool) Main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // the run is short, and most of what it allocates is IR that stays
	}
	os.Exit(t.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Run runs the tool on a command line without the program's name, and returns
// the exit code: 0, 1 for bad input or a failed pass, or 2 for bad usage.
func (t Tool) Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return cmdline.Exit(stderr, t.Name, t.run(ctx, args, stdin, stdout, stderr))
}

func (t Tool) run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	c, err := t.configure(args)
	if err != nil {
		return err
	}
	if c.answer != nil {
		c.answer(stdout)
		return nil
	}
	name, text, err := cmdline.ReadText(c.input, stdin)
	if err != nil {
		return err
	}
	s := session{config: c, stderr: stderr}
	return cmdline.WriteOutput(c.output, stdout, func(out io.Writer) error { return s.process(ctx, name, text, out) })
}
