package ir

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Source is a file that IR came from.
type Source struct {
	Name string
	Text string // empty when only the name is known
}

// Location is a place in a source, counted from 1. The zero Location is unknown.
type Location struct {
	Source    *Source
	Line, Col int32
}

func (l Location) String() string {
	if l.Source == nil {
		return "<unknown>"
	}
	return fmt.Sprintf("%s:%d:%d", l.Source.Name, l.Line, l.Col)
}

// excerpt returns the source line with a caret under the place, or "" if it is not at hand.
func (l Location) excerpt() string {
	const reach = 200 // of a very long line, show only this much on either side
	if l.Source == nil {
		return ""
	}
	number := int32(0)
	for line := range strings.Lines(l.Source.Text) {
		if number++; number == l.Line {
			line = strings.TrimRight(line, "\r\n")
			col := min(max(int(l.Col)-1, 0), len(line))
			from, to := max(col-reach, 0), min(col+reach, len(line))
			indent := strings.Map(func(r rune) rune {
				if r == '\t' {
					return r
				}
				return ' '
			}, line[from:col])
			return "\n" + strings.Map(harmless, line[from:to]) + "\n" + indent + "^"
		}
	}
	return ""
}

// harmless replaces a character that a terminal would obey.
func harmless(r rune) rune {
	if r != '\t' && unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

// Severity ranks a diagnostic.
type Severity string

// The severities, as they print.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityNote    Severity = "note"
)

// Diagnostic is a message about a place in the input. It is an error; find it with errors.As.
type Diagnostic struct {
	Loc      Location
	Severity Severity
	Message  string
	Notes    []*Diagnostic
}

// Errorf returns an error at this place.
func (l Location) Errorf(format string, args ...any) *Diagnostic {
	return &Diagnostic{Loc: l, Severity: SeverityError, Message: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning at this place.
func (l Location) Warnf(format string, args ...any) *Diagnostic {
	return &Diagnostic{Loc: l, Severity: SeverityWarning, Message: fmt.Sprintf(format, args...)}
}

// Notef adds a note that points elsewhere, and returns d.
func (d *Diagnostic) Notef(at Location, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, &Diagnostic{Loc: at, Severity: SeverityNote, Message: fmt.Sprintf(format, args...)})
	return d
}

// Error gives "file:line:col: error: message", the line with a caret, and the notes.
func (d *Diagnostic) Error() string {
	s := string(d.Severity) + ": " + d.Message + d.Loc.excerpt()
	if d.Loc.Source != nil {
		s = d.Loc.String() + ": " + s
	}
	for _, note := range d.Notes {
		s += "\n" + note.Error()
	}
	return s
}

// Errorf returns an error at op that begins with its name.
func (op *Op) Errorf(format string, args ...any) *Diagnostic {
	return op.Loc.Errorf("'%s' op %s", op.Name(), fmt.Sprintf(format, args...))
}

// Locate places err at op, unless it is nil or has a place already.
func (op *Op) Locate(err error) error {
	if _, located := errors.AsType[*Diagnostic](err); located || err == nil {
		return err
	}
	return op.Errorf("%v", err)
}
