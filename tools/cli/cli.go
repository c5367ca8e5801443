// Package cli is the convir tool: flags and printing over the libraries in codegen.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/nearest"
	"github.com/convir/convir/passes"
	"github.com/convir/convir/tools/internal/cmdline"
)

type command struct {
	name, summary string
	run           func(ctx context.Context, c *console, args []string) error
}

func commands() []command {
	return []command{
		{"compile", "Compile a problem, to any stage from linalg to a bundle", compile},
		{"run", "Run a problem on a device, and verify it", run},
		{"bench", "Verify and time problems", benchmark},
		{"tune", "Find and remember the fastest plans for problems", tuneProblems},
		{"gen", "Generate a kernel, or add a test harness, by rocmlir-gen's flags", generate},
		{"driver", "Lower a module by rocmlir-driver's pipelines", drive},
		{"devices", "List the devices that work, and what the others lack", listDevices},
		{"selftest", "Verify and time a built-in set, and print a report for a bug tracker", selftest},
	}
}

// Main runs the tool with the arguments after its name, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &console{tool: "convir", stdout: &stickyWriter{w: stdout}, stderr: stderr}
	c.stdin = standardInput{ctx, stdin, &c.checkpoint.Stdin}
	ctx = passes.WithWarnings(ctx, func(warning *ir.Diagnostic) { c.warn(warning) })
	err := c.resume()
	if err == nil {
		err = c.dispatch(ctx, args)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		err = errors.New("interrupted")
	case c.stdout.err != nil:
		err = fmt.Errorf("cannot write to standard output: %w", c.stdout.err)
	}
	return cmdline.Exit(stderr, c.tool, err)
}

func (c *console) dispatch(ctx context.Context, args []string) error {
	if len(args) == 0 {
		usage(c.stderr)
		return cmdline.Usagef("no command given")
	}
	switch args[0] {
	case "help", "-h", "-help", "--help":
		if len(args) > 1 {
			return c.dispatch(ctx, []string{args[1], "--help"})
		}
		usage(c.stdout)
		return nil
	case "version", "-version", "--version":
		c.printf("%s\n", cmdline.Version(c.tool))
		return nil
	}
	var names []string
	for _, command := range commands() {
		if names = append(names, command.name); command.name == args[0] {
			c.tool += " " + command.name
			return command.run(ctx, c, args[1:])
		}
	}
	return cmdline.Usagef("unknown command '%s'%s", args[0], nearest.Hint(args[0], names))
}
