package problem

import (
	"iter"
	"regexp"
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

// longestLine is the most bytes in a line that is read. A longer one is no command, and its words would fill the memory.
const longestLine = 64 << 10

// logicalLines yields the words of each line that is neither blank nor a comment. A last word of \ continues the line.
func logicalLines(src *ir.Source) iter.Seq[[]word] {
	return func(yield func([]word) bool) {
		var words []word
		at := ir.Location{Source: src}
		for line := range strings.Lines(src.Text) {
			at.Line++
			offset := 0
			// Progress bars leave lone carriage returns in logs, and processes that share a log run their lines together.
			for part := range strings.SplitSeq(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), logPrefix, "\r"+logPrefix), "\r") {
				if len(part) > longestLine || len(words) > longestLine {
					part, words = "", nil
				}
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

// unquote undoes what a shell script needs around flags such as -! and -#, and what a list of strings has around a line.
func unquote(text string) string { return strings.ReplaceAll(strings.Trim(text, "'\"`,;[]"), `\`, "") }

func isProgram(text string) bool {
	return strings.HasSuffix(strings.TrimSuffix(unquote(text), ".exe"), "MIOpenDriver")
}

// commandStart returns the position of a convolution line's type word, or -1.
func commandStart(words []string) int {
	for i, w := range words {
		if i > 0 && isProgram(words[i-1]) && strings.HasPrefix(unquote(w), "conv") {
			return i
		}
		// A line that starts with a type is meant as a problem even if its first flag is misspelt.
		if findKind(w) != nil && i+1 < len(words) && (findFlag(words[i+1]) != nil || i == 0 && likeFlag.MatchString(words[1])) {
			if i == 0 || findFlag(words[i-1]) == nil && words[i-1] != "--operation" { // not "-m conv", nor rocmlir-gen's
				return i
			}
		}
	}
	return -1
}

// likeFlag takes in the dashes that word processors and chat programs put for hyphens.
var likeFlag = regexp.MustCompile(`^[\p{Pd}−]+\pL`)

// namesChannels tells the flags of a convolution from those of MIOpenDriver's other operators, and of other programs.
func namesChannels(words []string) bool {
	return slices.Contains(words, "-c") && slices.Contains(words, "-k")
}

// findCommand finds the convolution in a line, if it has one.
func findCommand(words []word) (command, bool) {
	texts := textsOf(words)
	start := commandStart(texts)
	// Without a type that we know, it is left out or misspelt.
	switch hasChannels := namesChannels(texts); {
	case start >= 0:
	case hasChannels && findFlag(texts[0]) != nil:
		return newCommand(word{loc: words[0].loc}, words), true
	case hasChannels && findFlag(texts[1]) != nil && !isProgram(texts[0]) && (slices.Contains(texts, "-H") || strings.HasPrefix(texts[0], "conv")):
		start = 0
	default:
		return command{}, false
	}
	cmd := newCommand(words[start], words[start+1:])
	cmd.logged = slices.ContainsFunc(texts[:start], func(text string) bool { return strings.Contains(text, "[LogCmd") })
	if cmd.logged {
		cmd.words = beforeOtherOutput(cmd.words)
	}
	return cmd, true
}

// beforeOtherOutput drops what another writer put after a logged command, which is whole once it has its -F.
func beforeOtherOutput(words []word) []word {
	for i := slices.Index(textsOf(words), "-F"); i >= 0 && i < len(words); i += 2 {
		if !likeFlag.MatchString(words[i].text) {
			return words[:i]
		}
	}
	return words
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
		if text != "" && inFlags {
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
