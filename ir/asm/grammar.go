package asm

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/convir/convir/ir"
)

// Custom is a view with a form of its own.
type Custom interface {
	ir.View
	// Grammar reads what follows the op's name. It is asked of a view without an op.
	Grammar() *Grammar
	// Print writes what follows the name of a verified op, starting with any space.
	Print(*Printer)
}

// Namer is a view that suggests names for its results and for the arguments of its blocks.
type Namer interface {
	ir.View
	// NameOf returns a name without "%", or "" for the default.
	// A result without a name joins the group of the one before it.
	NameOf(*ir.Value) string
}

// DialectScope is a view in whose regions one dialect's ops drop their prefix, as "return" does in a function.
type DialectScope interface {
	ir.View
	// DefaultDialect is asked of a view without an op.
	DefaultDialect() string
}

// Syntax is a struct with participle tags that can say which op it stands for.
type Syntax interface{ Resolve(*Resolver) }

// Grammar reads one shape of op. Ops of the same shape share one.
type Grammar struct {
	// parse may back out of an optional part after one token. That hides some
	// mistakes, which strict, run only after an error, finds by never backing out.
	parse, strict parseFunc
}

type parseFunc func(*lexer.PeekingLexer) (Syntax, error)

// NewGrammar returns the grammar that S's tags describe. It is built on first use.
func NewGrammar[S any, P interface {
	*S
	Syntax
}]() *Grammar {
	withLookahead := func(tokens int) parseFunc {
		build := sync.OnceValues(func() (*participle.Parser[S], error) {
			return participle.Build[S](participle.Lexer(tokenNames{}), participle.UseLookahead(tokens))
		})
		allowTrailing := []participle.ParseOption{participle.AllowTrailing(true)}
		return func(tokens *lexer.PeekingLexer) (Syntax, error) {
			parser, err := build()
			if err != nil || tokens == nil {
				return nil, err
			}
			syntax, err := parser.ParseFromLexer(tokens, allowTrailing...)
			return P(syntax), err
		}
	}
	return &Grammar{parse: withLookahead(1), strict: withLookahead(0)}
}

// Check reports a mistake in the grammar's tags, so that a test meets it before a user does.
func (g *Grammar) Check() error {
	_, err := g.parse(nil)
	return err
}

// attempt is a grammar and the text, up to the end of the region, that it was run on.
type attempt struct {
	grammar *Grammar
	text    span
}

// furthest returns err, or the error of a strict attempt that got at least as far.
func (s *source) furthest(err error, attempts ...attempt) error {
	for _, a := range attempts {
		if a.grammar == nil {
			continue
		}
		strict := s.window(a.text).read(func(tokens *lexer.PeekingLexer) error {
			_, err := a.grammar.strict(tokens)
			return err
		})
		ours, located := errors.AsType[participle.Error](err)
		if theirs, ok := errors.AsType[participle.Error](strict); ok && located && theirs.Position().Offset >= ours.Position().Offset {
			err = strict
		}
	}
	return err
}

// tokenNames tells participle the tokens that tags may name. The tokens themselves come from a window.
type tokenNames struct{}

func (tokenNames) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Ident": tokenIdent, "String": tokenString}
}

func (tokenNames) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }

// expected is a leaf's complaint about the next token.
func expected(tokens *lexer.PeekingLexer, what string) error {
	return &participle.UnexpectedTokenError{Unexpected: *tokens.Peek(), Expect: "(" + what + ")"}
}

// failSyntax turns participle's error into a diagnostic that names only the next thing expected.
func (s *source) failSyntax(err error, at int) {
	unexpected, ok := errors.AsType[*participle.UnexpectedTokenError](err)
	if !ok {
		if located, ok := errors.AsType[participle.Error](err); ok {
			s.failf(located.Position().Offset, "%s", located.Message())
		}
		s.failf(at, "%v", err)
	}
	what := strings.Trim(unexpected.Expect, "()")
	if what == "" {
		unexpected.Unexpected.Value = "" // so that the input cannot be mistaken for the message
		_, rest, _ := strings.Cut(unexpected.Message(), "(expected ")
		what = describe(rest)
	}
	s.failExpected(unexpected.Position().Offset, what)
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
