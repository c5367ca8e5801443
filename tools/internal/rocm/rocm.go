// Package rocm is the workflow of rocMLIR's tools: [Gen] makes a kernel or adds a test
// harness, [Driver] lowers it, and a [Harness] runs it. docs/rocm-workflow.md describes it.
package rocm

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/convir/convir/dialects"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/tools/internal/cmdline"
)

// Streams are a command's standard input, output and error.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// filter is what gen and driver share: each reads at most one module, and writes one.
type filter struct {
	Streams
	flags  *flag.FlagSet
	file   string // empty if none was named
	output string
	print  asm.PrintOptions
}

func (f *filter) register(name string, streams Streams) *flag.FlagSet {
	f.Streams, f.flags = streams, flag.NewFlagSet(name, flag.ContinueOnError)
	f.flags.StringVar(&f.output, "o", "", "write to this `file`, not to standard output")
	f.flags.BoolVar(&f.print.Generic, "mlir-print-op-generic", false, "print every op in generic form")
	f.flags.BoolVar(&f.print.DebugInfo, "mlir-print-debuginfo", false, "print locations")
	f.flags.Bool("mlir-print-local-scope", false, "")
	f.flags.Bool("mlir-disable-threading", false, "")
	return f.flags
}

func (f *filter) parseFlags(usage string, args []string) error {
	files, err := cmdline.Parse(f.flags, args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprintf(f.Out, "%s\n\nFlags:\n", usage)
		cmdline.PrintFlags(f.Out, f.flags)
	case len(files) > 1:
		return cmdline.Usagef("there can be one input file, but there are %d: %s", len(files), strings.Join(files, " "))
	case len(files) == 1:
		f.file = files[0]
	}
	return err
}

func parseModule(name string, text []byte) (ir.Module, error) {
	m, err := asm.Parse(name, text, asm.Options{Dialects: dialects.All()})
	if err != nil {
		return m, err
	}
	if err = ir.Verify(m.Op); err == nil && m.Body().First() == nil {
		err = fmt.Errorf("%s is empty; if it is a pipe, the command before this one failed", name)
	}
	return m, err
}

func (f *filter) write(m ir.Module) error {
	if err := ir.Verify(m.Op); err != nil {
		return err
	}
	f.print.AssumeVerified = true
	return cmdline.WriteOutput(f.output, f.Out, func(w io.Writer) error { return asm.Print(w, m.Op, f.print) })
}

// alias gives a flag further names, which the help mentions in its row.
func alias(flags *flag.FlagSet, name string, others ...string) {
	f := flags.Lookup(name)
	f.Usage += "; also -" + strings.Join(others, ", -")
	for _, other := range others {
		flags.Var(f.Value, other, "")
	}
}

func oneOf(name, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return cmdline.Usagef("--%s is %q, but must be one of %s", name, value, strings.Join(choices, ", "))
}
