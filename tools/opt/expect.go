package opt

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/convir/convir/ir"
)

// expectation is a comment such as "expected-error @+1 {{text}}".
type expectation struct {
	written  ir.Location
	severity ir.Severity
	text     string
	pattern  *regexp.Regexp // for expected-error-re
	met      bool
}

// expectations are a file's comments for --verify-diagnostics.
type expectations struct {
	file   string
	all    []*expectation
	byLine map[int][]*expectation // line 0 is any place outside the file's lines
}

func readExpectations(name string, text []byte) (*expectations, error) {
	comment := regexp.MustCompile(`expected-(error|warning|remark|note)(-re)?\s*(?:@([+-]\d{1,9}|above|below|unknown))?\s*\{\{(.*)\}\}`)
	source := &ir.Source{Name: name, Text: string(text)}
	all := &expectations{file: name, byLine: map[int][]*expectation{}}
	var below []*expectation // waiting for a line that has no such comment
	number, above := 0, 0
	for line := range strings.Lines(source.Text) {
		number++
		match := comment.FindStringSubmatch(line)
		if match == nil {
			if len(below) > 0 {
				all.byLine[number] = append(all.byLine[number], below...)
			}
			below, above = nil, number
			continue
		}
		at := ir.Location{Source: source, Line: int32(number), Col: int32(strings.Index(line, match[0]) + 1)}
		e := &expectation{written: at, severity: ir.Severity(match[1]), text: match[4]}
		if match[2] != "" {
			if err := e.compile(); err != nil {
				return nil, at.Errorf("%v", err)
			}
		}
		all.all = append(all.all, e)
		offset, _ := strconv.Atoi(match[3])
		target := number + offset
		switch match[3] {
		case "below":
			below = append(below, e)
			continue
		case "above":
			target = above
		case "unknown":
			target = 0
		}
		all.byLine[target] = append(all.byLine[target], e)
	}
	return all, nil
}

// compile reads the text as plain words, with regular expressions in further {{ }}.
func (e *expectation) compile() (err error) {
	var pattern strings.Builder
	for rest := e.text; rest != ""; {
		var plain, inner string
		plain, rest, _ = strings.Cut(rest, "{{")
		inner, rest, _ = strings.Cut(rest, "}}")
		pattern.WriteString(regexp.QuoteMeta(plain) + "(?:" + inner + ")")
	}
	e.pattern, err = regexp.Compile(pattern.String())
	return err
}

func (e *expectation) matches(d *ir.Diagnostic) bool {
	if e.pattern != nil {
		return e.severity == d.Severity && e.pattern.MatchString(d.Message)
	}
	return e.severity == d.Severity && strings.Contains(d.Message, e.text)
}

// meet reports whether d was expected. Its notes may be expected too, but need not be.
func (x *expectations) meet(d *ir.Diagnostic) (expected bool) {
	for _, note := range d.Notes {
		x.meet(note)
	}
	line := 0
	if d.Loc.Source != nil && d.Loc.Source.Name == x.file {
		line = int(d.Loc.Line)
	}
	for _, e := range x.byLine[line] {
		if e.matches(d) {
			if expected = true; !e.met {
				e.met = true
				break
			}
		}
	}
	return expected
}

func (x *expectations) unmet() (errs []*ir.Diagnostic) {
	for _, e := range x.all {
		if !e.met {
			errs = append(errs, e.written.Errorf("expected %s \"%s\" was not produced", e.severity, e.text))
		}
	}
	return errs
}
