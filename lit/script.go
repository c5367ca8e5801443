package lit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type runLine struct {
	number int
	text   string
}

// runLines returns a test's commands. It refuses a test that could not fail as its author meant it to.
func runLines(text string) (lines []runLine, err error) {
	number, continued := 0, false
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		number++
		command, ok := strings.CutPrefix(strings.TrimSpace(line), "// RUN:")
		if !ok {
			continue
		}
		if !continued {
			lines = append(lines, runLine{number: number})
		}
		command, continued = strings.CutSuffix(command, `\`)
		lines[len(lines)-1].text += command
	}
	verifies := func(l runLine) bool { return strings.Contains(l.text, "-verify-diagnostics") }
	switch {
	case len(lines) == 0:
		return nil, errors.New("there is no '// RUN:' line")
	case continued:
		return nil, errors.New("the last RUN line ends with a backslash")
	case strings.Contains(text, "// expected-") && !slices.ContainsFunc(lines, verifies):
		return nil, errors.New("there are expected-* comments, but no RUN line has --verify-diagnostics")
	}
	return lines, nil
}

// command is one stage of a pipeline.
type command struct {
	words     []string
	redirects map[string]string // by operator: "<", ">", "2>", or "2>&1", which has no file
}

func parsePipeline(line string, expand *strings.Replacer) ([]command, error) {
	commands := []command{{redirects: map[string]string{}}}
	operator := "" // that waits for its file
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		word, rest, err := cutWord(line)
		if err != nil {
			return nil, err
		}
		switch last, written := &commands[len(commands)-1], line[:len(line)-len(rest)]; {
		case operator != "":
			last.redirects[operator], operator = expand.Replace(word), ""
		case written == "|":
			commands = append(commands, command{redirects: map[string]string{}})
		case written == "2>&1":
			last.redirects[written] = ""
		case written == "<" || written == ">" || written == "2>":
			operator = written
		case written == "&&" || written == "||" || written == ";" || written == ">>":
			return nil, fmt.Errorf("'%s' is not supported: use another RUN line", written)
		default:
			last.words = append(last.words, expand.Replace(word))
		}
		line = rest
	}
	if operator != "" {
		return nil, fmt.Errorf("'%s' needs a file", operator)
	}
	return commands, nil
}

// cutWord takes an operator, or a word without its quotes, off the front of line.
func cutWord(line string) (word, rest string, err error) {
	for _, operator := range []string{"2>&1", "2>", ">>", "||", "|", "<", ">"} {
		if rest, ok := strings.CutPrefix(line, operator); ok {
			return operator, rest, nil
		}
	}
	for line != "" && !strings.ContainsAny(line[:1], " \t|<>") {
		part, closed := line[:1], true
		if line = line[1:]; part == `'` || part == `"` {
			part, line, closed = strings.Cut(line, part)
		}
		if word += part; !closed {
			return "", "", errors.New("a quote is not closed")
		}
	}
	return word, line, nil
}
