package asm

import (
	"errors"
	"io"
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
// Ops that are written alike share one, so Resolve must not change it.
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

// tokenNames tells participle the tokens that tags may name. The tokens themselves come from a window.
type tokenNames struct{}

func (tokenNames) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": lexer.EOF, "Ident": tokenIdent, "String": tokenString}
}

func (tokenNames) Lex(string, io.Reader) (lexer.Lexer, error) { return nil, errors.ErrUnsupported }
