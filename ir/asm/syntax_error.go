package asm

import (
	"errors"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// syntaxError says what was expected at an offset, or else what is wrong there.
type syntaxError struct {
	at                int
	expected, message string
}

// expected is a leaf's complaint about the next token.
func expected(tokens *lexer.PeekingLexer, what string) error {
	return &participle.UnexpectedTokenError{Unexpected: *tokens.Peek(), Expect: "(" + what + ")"}
}

// expected is the window's complaint about its next token.
func (w *window) expected(what string) *syntaxError {
	return &syntaxError{at: w.peek(0).start, expected: what}
}

// explain turns participle's error into one that names only the next thing expected.
func (w *window) explain(err error) *syntaxError {
	located, ok := errors.AsType[participle.Error](err)
	if !ok {
		return &syntaxError{at: w.peek(0).start, message: err.Error()}
	}
	at := w.peek(located.Position().Offset).start
	unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err)
	if !ok {
		return &syntaxError{at: at, message: located.Message()}
	}
	if unexpected.Expect != "" {
		return &syntaxError{at: at, expected: strings.Trim(unexpected.Expect, "()")}
	}
	unexpected.Unexpected.Value = "" // so that the input cannot be mistaken for the message
	_, rest, _ := strings.Cut(unexpected.Message(), "(expected ")
	return &syntaxError{at: at, expected: describe(rest)}
}

// attempt is a grammar and the text, up to the end of the region, that it was run on.
type attempt struct {
	grammar *Grammar
	text    span
}

// failSyntax ends the parse with err, or with the error of a strict attempt that gets at least as far.
func (s *source) failSyntax(err *syntaxError, attempts ...attempt) {
	for _, a := range attempts {
		if a.grammar == nil {
			continue
		}
		if _, strict := (&window{scanner: s.scan(a.text)}).match(a.grammar.strict); strict != nil && strict.at >= err.at {
			err = strict
		}
	}
	if err.expected != "" {
		s.failExpected(err.at, err.expected)
	}
	s.failf(err.at, "%s", err.message)
}

// describe puts the first item of a grammar, as participle spells it, into words.
func describe(ebnf string) string {
	first, _, _ := strings.Cut(strings.TrimLeft(ebnf, "("), " ")
	if literal, quoted := strings.CutPrefix(first, `"`); quoted {
		literal, _, _ = strings.Cut(literal, `"`)
		return "'" + literal + "'"
	}
	switch strings.TrimRight(first, ")?*+") {
	case "Operand", "Operands":
		return "an SSA value"
	case "Type", "Types", "ShortType":
		return "a type"
	case "Attr":
		return "an attribute"
	case "Dict", "Region":
		return "'{'"
	case "Symbol":
		return "a symbol name"
	case "Int":
		return "an integer"
	case "Ints", "Mixed":
		return "'['"
	case "<ident>":
		return "a keyword"
	case "<string>":
		return "a string"
	}
	return "more of this op"
}
