package problem

import (
	"flag"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// SplitArgs cuts a pasted MIOpenDriver line out of the arguments of a program that has the given
// flags. The line starts at its log prefix, program name or type, and takes every MIOpenDriver flag
// after that, with its value. The rest is returned as own. If there is no such line, line is nil.
func SplitArgs(flags *flag.FlagSet, args []string) (own, line []string) {
	for len(args) > 0 {
		to, n := &own, 1
		switch {
		case line != nil && startsWithDriverFlag(args):
			to, n = &line, 2
		case takesValue(flags, args[0]):
			n = 2
		case line != nil:
		case IsDriverText(args[0]) && len(strings.Fields(args[0])) > 1: // quoted as one argument
			to = &line
		case startsLine(args):
			for to = &line; n < len(args) && !strings.HasPrefix(args[n], "-"); n++ {
			}
		}
		n = min(n, len(args))
		*to, args = append(*to, args[:n]...), args[n:]
	}
	return own, line
}

// ReadWords is [ReadLines] for a line that was pasted as a program's arguments.
func ReadWords(words []string) ([]Named, error) {
	return ReadLines(&ir.Source{Name: "<arguments>", Text: strings.Join(words, " ")})
}

func takesValue(flags *flag.FlagSet, arg string) bool {
	f := flags.Lookup(strings.TrimLeft(arg, "-"))
	if f == nil || !strings.HasPrefix(arg, "-") {
		return false
	}
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !value.IsBoolFlag()
}

// sharedFlags mean one thing to MIOpenDriver, where a 0 or 1 follows them, and another to convir.
var sharedFlags = []string{"-o", "--verify"}

func startsWithDriverFlag(args []string) bool {
	if slices.Contains(sharedFlags, args[0]) {
		return len(args) > 1 && (args[1] == "0" || args[1] == "1")
	}
	name, _, _ := strings.Cut(args[0], "=") // so that the line's reader may say what is wrong with it
	return findFlag(name) != nil && !slices.Contains(sharedFlags, name)
}

func startsLine(args []string) bool {
	switch first := args[0]; {
	case strings.HasPrefix(first, logPrefix), isProgram(first):
		return true
	case findKind(first) != nil: // or else it names a file
		for i := range args {
			if startsWithDriverFlag(args[i:]) {
				return true
			}
		}
		return false
	}
	// The type is left out or misspelt.
	return namesChannels(args) && (startsWithDriverFlag(args) || !strings.HasPrefix(args[0], "-") && startsWithDriverFlag(args[1:]))
}
