package problem

import (
	"iter"
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// Named is a convolution that was read from a MIOpenDriver line.
type Named struct {
	Conv
	// Name is the line's trailing comment, or else the problem's String.
	// A line that stands for several problems gets the comment and the String.
	Name string
	Loc  ir.Location
}

// ReadLines returns the convolutions in a file of MIOpenDriver lines or in a raw MIOpen log,
// one for each direction of a line. Other lines are passed over, and repeats are merged.
// Errors are of type [*ir.Diagnostic].
func ReadLines(src *ir.Source) ([]Named, error) {
	type identity struct{ name, problem string }
	var all []Named
	seen := map[identity]bool{}
	for words := range logicalLines(src) {
		cmd, ok := findCommand(words)
		if !ok {
			continue
		}
		problems, err := cmd.problems()
		if err != nil {
			return nil, err
		}
		for _, p := range problems {
			if id := (identity{p.Name, p.String()}); !seen[id] {
				seen[id] = true
				all = append(all, p)
			}
		}
	}
	if all == nil {
		return nil, ir.Location{Source: src, Line: 1, Col: 1}.Errorf(
			"found no MIOpenDriver convolution line, such as 'convfp16 -n 8 -c 32 -H 14 -W 14 -k 32 -y 3 -x 3 -F 1'")
	}
	return all, nil
}

// ReadWords is [ReadLines] for a line that was pasted as a program's arguments.
func ReadWords(words []string) ([]Named, error) {
	return ReadLines(&ir.Source{Name: "<arguments>", Text: strings.Join(words, " ")})
}

// IsDriverText reports whether text is for [ReadLines], rather than MLIR.
func IsDriverText(text string) bool {
	found := false
	for words := range logicalLines(&ir.Source{Text: text}) {
		if slices.Contains(textsOf(words), "func.func") {
			return false // even if one of its strings holds a driver line
		}
		_, isCommand := findCommand(words)
		found = found || isCommand || strings.HasPrefix(words[0].text, logPrefix)
	}
	return found
}

// SplitArgs cuts a pasted MIOpenDriver line out of a program's arguments. The line starts at its
// log prefix, program name or type, and takes every MIOpenDriver flag after that, with its value.
// The rest is returned as own. If there is no such line, line is nil.
func SplitArgs(args []string) (own, line []string) {
	for i, arg := range args {
		if fields := strings.Fields(arg); len(fields) > 1 && commandStart(fields) >= 0 {
			return slices.Concat(args[:i], args[i+1:]), fields // quoted as one argument
		}
	}
	kind := commandStart(args)
	if kind < 0 {
		return args, nil
	}
	start := slices.IndexFunc(args[:kind+1], func(arg string) bool { return strings.HasPrefix(arg, logPrefix) || isProgram(arg) })
	if start < 0 {
		start = kind
	}
	own, line = slices.Clone(args[:start]), slices.Clone(args[start:kind+1])
	for i := kind + 1; i < len(args); i++ {
		// A word after -o is taken for an output file, unless it is one of MIOpenDriver's 0 and 1.
		isOutput := args[i] == "-o" && i+1 < len(args) && args[i+1] != "0" && args[i+1] != "1"
		if findFlag(args[i]) == nil || isOutput {
			own = append(own, args[i])
			continue
		}
		line = append(line, args[i:min(i+2, len(args))]...)
		i++
	}
	return own, line
}

// logPrefix starts each line that MIOpen logs.
const logPrefix = "MIOpen("

// word is a piece of a line.
type word struct {
	text string
	loc  ir.Location
}

func textsOf(words []word) []string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return texts
}

// logicalLines yields the words of each line that is neither blank nor a comment. A last word of \ continues the line.
func logicalLines(src *ir.Source) iter.Seq[[]word] {
	return func(yield func([]word) bool) {
		var words []word
		at := ir.Location{Source: src}
		for line := range strings.Lines(src.Text) {
			at.Line++
			offset := 0
			// A lone carriage return ends a line too: progress bars leave them in logs.
			for part := range strings.SplitSeq(strings.TrimRight(line, "\r\n"), "\r") {
				for field := range strings.FieldsSeq(strings.TrimPrefix(part, "\ufeff")) {
					offset += strings.Index(line[offset:], field)
					at.Col = int32(offset + 1)
					words = append(words, word{field, at})
					offset += len(field)
				}
				switch {
				case len(words) == 0:
				case strings.HasPrefix(words[0].text, "#") || strings.HasPrefix(words[0].text, "//"):
					words = nil
				case words[len(words)-1].text == `\`:
					words = words[:len(words)-1]
				case !yield(words):
					return
				default:
					words = nil
				}
			}
		}
		if len(words) > 0 {
			yield(words)
		}
	}
}

// unquote undoes what a shell script needs around flags such as -! and -#.
func unquote(text string) string { return strings.ReplaceAll(strings.Trim(text, "'\"`"), `\`, "") }

func isProgram(text string) bool {
	return strings.HasSuffix(strings.TrimSuffix(unquote(text), ".exe"), "MIOpenDriver")
}

// namingFlags are rocmlir-gen's flags whose value may well be "conv".
var namingFlags = []string{"operation", "fut", "func-under-test"}

// commandStart returns the position of a convolution line's type word, or -1.
func commandStart(words []string) int {
	for i, w := range words {
		afterProgram := i > 0 && isProgram(words[i-1])
		beforeFlag := i+1 < len(words) && findFlag(words[i+1]) != nil
		isFlagValue := i > 0 && (findFlag(words[i-1]) != nil || slices.Contains(namingFlags, strings.TrimLeft(words[i-1], "-")))
		if afterProgram && strings.HasPrefix(w, "conv") || beforeFlag && !isFlagValue && findKind(w) != nil {
			return i
		}
	}
	return -1
}

// findCommand finds the convolution in a line, if it has one.
func findCommand(words []word) (command, bool) {
	texts := textsOf(words)
	start := commandStart(texts)
	// Without a type that we know, -k marks a convolution: its type is left out or misspelt.
	switch hasChannels := slices.Contains(texts, "-k") && slices.Contains(texts, "-c"); {
	case start >= 0:
	case hasChannels && findFlag(texts[0]) != nil:
		return newCommand(word{loc: words[0].loc}, words), true
	case hasChannels && findFlag(texts[1]) != nil && !isProgram(texts[0]) && slices.Contains(texts, "-H"):
		start = 0
	default:
		return command{}, false
	}
	cmd := newCommand(words[start], words[start+1:])
	cmd.logged = slices.ContainsFunc(texts[:start], func(text string) bool { return strings.Contains(text, "[LogCmd") })
	return cmd, true
}

// newCommand parts what follows the type into flags and a comment. A pipe or redirection ends the flags.
func newCommand(kind word, rest []word) command {
	cmd := command{kind: word{unquote(kind.text), kind.loc}}
	inFlags := true
	for i, w := range rest {
		text, comment, commented := strings.Cut(unquote(w.text), "#")
		if text == "-" && commented && comment == "" {
			text, commented = "-#", false // the depth stride
		}
		inFlags = inFlags && !strings.ContainsAny(text, "|>&")
		if text = strings.TrimSuffix(text, ";"); text != "" && inFlags {
			cmd.words = append(cmd.words, word{text, w.loc})
		}
		if commented {
			_, name, _ := strings.Cut(strings.Join(textsOf(rest[i:]), " "), "#")
			cmd.name = strings.TrimSpace(name)
			break
		}
	}
	return cmd
}
