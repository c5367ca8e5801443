// Package cmdline is what the tools share: LLVM's kind of flags, input and output files, and exit codes.
package cmdline

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/convir/convir/ir/nearest"
)

// Parse sets the flags in args and returns the other arguments.
//
// A flag has one dash or two, takes its value after "=" or a space, and may
// stand anywhere before a lone "--". The error is a *UsageError, or flag.ErrHelp for -h and --help.
func Parse(flags *flag.FlagSet, args []string) (files []string, err error) {
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			return append(files, args...), nil
		}
		if len(arg) < 2 || arg[0] != '-' {
			files = append(files, arg)
			continue
		}
		written, value, hasValue := strings.Cut(arg, "=")
		name := strings.TrimPrefix(written[1:], "-")
		switch f := flags.Lookup(name); {
		case f == nil:
			return nil, unknownFlag(flags, written, name)
		case hasValue:
		case isSwitch(f):
			value = "true"
		case len(args) == 0:
			return nil, Usagef("flag '%s' needs a value", written)
		default:
			value, args = args[0], args[1:]
		}
		if err := flags.Set(name, value); err != nil {
			return nil, Usagef("invalid value %q for flag '%s': %v", value, written, err)
		}
	}
	return files, nil
}

func isSwitch(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func unknownFlag(flags *flag.FlagSet, written, name string) error {
	if name == "h" || name == "help" {
		return flag.ErrHelp
	}
	var known []string
	flags.VisitAll(func(f *flag.Flag) { known = append(known, spell(f.Name)) })
	return Usagef("unknown flag '%s'%s", written, nearest.Hint(spell(name), known))
}

func spell(name string) string {
	if len(name) == 1 {
		return "-" + name
	}
	return "--" + name
}

// PrintFlags lists the flags that have a usage text. A `word` in that text names the flag's value.
func PrintFlags(w io.Writer, flags *flag.FlagSet) {
	flags.VisitAll(func(f *flag.Flag) {
		if f.Usage == "" {
			return
		}
		value, usage := flag.UnquoteUsage(f)
		if value != "" {
			value = "=" + value
		}
		if f.DefValue != "" && f.DefValue != "false" && f.DefValue != "0" {
			usage += " (default " + f.DefValue + ")"
		}
		PrintRow(w, spell(f.Name)+value, usage)
	})
}

// PrintRow prints one line of a help text's two columns.
func PrintRow(w io.Writer, term, meaning string) { fmt.Fprintf(w, "  %-36s %s\n", term, meaning) }

// UsageError is a mistake in the command line.
type UsageError struct{ Message string }

func (e *UsageError) Error() string { return e.Message }

// Usagef returns a *UsageError.
func Usagef(format string, args ...any) error { return &UsageError{fmt.Sprintf(format, args...)} }

// ErrReported is a failure whose message has been printed already.
var ErrReported = errors.New("failed")
