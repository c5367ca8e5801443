package asm

import (
	"slices"
	"strings"

	"github.com/convir/convir/ir"
)

// span is a range of bytes in the source. The zero span stands for text that was left out.
type span struct{ start, end int }

func (s span) present() bool { return s.end > 0 }

// inside returns the span without its first and last byte, which are brackets.
func (s span) inside() span { return span{s.start + 1, s.end - 1} }

// source is the file being parsed.
type source struct {
	file       *ir.Source
	text       string
	lineStarts []int32
	// ends remembers where long bracketed spans end, so that nesting does not multiply the cost of skipping them.
	ends map[int]int
}

func newSource(name string, src []byte) (*source, error) {
	top := ir.Location{Source: &ir.Source{Name: name}, Line: 1, Col: 1}
	switch head := string(src[:min(len(src), 4)]); {
	case len(src) > MaxFileSize:
		return nil, top.Errorf("the file is larger than the limit of %d bytes", MaxFileSize)
	case head == "ML\xefR":
		return nil, top.Errorf("this is MLIR bytecode; only text can be read")
	case strings.HasPrefix(head, "\xff\xfe"), strings.HasPrefix(head, "\xfe\xff"), strings.Contains(head, "\x00"):
		return nil, top.Errorf("this file is UTF-16 or binary; save it as UTF-8")
	}
	text := strings.TrimPrefix(string(src), "\uFEFF")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n") // so that places have the line that an editor shows
	}
	s := &source{file: &ir.Source{Name: name, Text: text}, text: text, ends: map[int]int{}}
	s.lineStarts = make([]int32, 0, strings.Count(text, "\n")+1)
	start := 0
	for line := range strings.SplitAfterSeq(text, "\n") {
		s.lineStarts = append(s.lineStarts, int32(start))
		start += len(line)
	}
	return s, nil
}

func (s *source) slice(at span) string { return s.text[at.start:at.end] }

func (s *source) locate(offset int) ir.Location {
	line, _ := slices.BinarySearch(s.lineStarts, int32(offset)+1)
	return ir.Location{Source: s.file, Line: int32(line), Col: int32(offset) - s.lineStarts[line-1] + 1}
}

// bailout unwinds a parse from its first error to Parse, which returns the error.
type bailout struct{ err *ir.Diagnostic }

func fail(err *ir.Diagnostic) { panic(bailout{err}) }

func (s *source) failf(offset int, format string, args ...any) {
	fail(s.locate(offset).Errorf(format, args...))
}

// failExpected blames the token at offset. If that begins a line, what is
// missing belongs to the line before, so the end of that line is blamed.
func (s *source) failExpected(offset int, what string) {
	before := strings.TrimRight(s.text[:offset], " \t\r\n")
	for strings.Contains(s.text[len(before):offset], "\n") && before != "" {
		lineStart := strings.LastIndexByte(before, '\n') + 1
		code, _, commented := strings.Cut(before[lineStart:], "//")
		if !commented {
			s.failf(len(before), "expected %s", what)
		}
		before = strings.TrimRight(before[:lineStart+len(code)], " \t\r\n")
	}
	s.failf(offset, "expected %s", what)
}
