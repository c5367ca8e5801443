package asm

import (
	"math"
	"strconv"
	"strings"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/convir/convir/ir"
)

// The leaves of grammars. Each Parse method implements participle.Parseable.
type (
	// Operand is the name of a value, at a use or a definition: %x.
	Operand struct{ run }
	// Operands is one or more names with commas between. It leaves a comma that no name follows.
	Operands struct{ List []Operand }
	// Type is any type, a function type included.
	Type struct{ run }
	// Types is one or more types with commas between. It leaves a comma that no type follows.
	Types struct{ List []Type }
	// ShortType is a type that may have dropped its name: <4xf32, 1> for !migraphx.shaped<4xf32, 1>.
	ShortType struct{ run }
	// Attr is any attribute. A number or dense<...> takes the ": type" after it, if there is one.
	Attr struct{ run }
	// Dict is a dictionary of attributes: {a = 1, b}.
	Dict struct{ run }
	// Region is a region with its braces.
	Region struct{ run }
	// Symbol is a symbol's name or a reference to one: @f, @kernels::@f.
	Symbol struct{ run }
	// Int is an integer, perhaps negative.
	Int int
	// Ints is integers in square brackets: [1, 2]. List is not nil when it was written.
	Ints struct{ List []int }
	// Mixed is integers and values in square brackets: [0, %i]. Static holds ir.Dynamic in the place of each value.
	Mixed struct {
		Static  []int
		Dynamic []Operand
	}

	label    struct{ run } // ^bb0
	location struct{ run } // loc(...)
)

// take consumes one token of the given kind.
func (r *run) take(tokens *lexer.PeekingLexer, kind lexer.TokenType) error {
	if tokens.Peek().Type != kind {
		return participle.NextMatch
	}
	number := tokens.Next().Pos.Offset
	*r = run{number, number + 1}
	return nil
}

// accept consumes the next token if it is spelled text.
func accept(tokens *lexer.PeekingLexer, text string) bool {
	found := tokens.Peek().Value == text
	if found {
		tokens.Next()
	}
	return found
}

// cover runs skip and records the tokens that it consumed.
func (r *run) cover(tokens *lexer.PeekingLexer, skip func(*lexer.PeekingLexer) error) error {
	first := tokens.Cursor()
	if err := skip(tokens); err != nil {
		return err
	}
	*r = run{first, tokens.Cursor()}
	return nil
}

// required turns a leaf's "not here" into an error.
func required(tokens *lexer.PeekingLexer, err error, what string) error {
	if err == participle.NextMatch { //nolint:errorlint // never wrapped
		return expected(tokens, what)
	}
	return err
}

// commaList reads one or more items, and leaves a comma that no item follows.
func commaList[T any](tokens *lexer.PeekingLexer, parse func(*T, *lexer.PeekingLexer) error) ([]T, error) {
	items := make([]T, 0, 3)
	for before := tokens.MakeCheckpoint(); len(items) == 0 || accept(tokens, ","); before = tokens.MakeCheckpoint() {
		items = append(items, *new(T))
		err := parse(&items[len(items)-1], tokens)
		if err == participle.NextMatch && len(items) > 1 { //nolint:errorlint // never wrapped
			tokens.LoadCheckpoint(before)
			return items[:len(items)-1], nil
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}

// squareList reads [item, ...].
func squareList(tokens *lexer.PeekingLexer, what string, item func() error) error {
	if !accept(tokens, "[") {
		return participle.NextMatch
	}
	for first := true; !accept(tokens, "]"); first = false {
		if !first && !accept(tokens, ",") {
			return expected(tokens, "',' or ']'")
		}
		if err := required(tokens, item(), what); err != nil {
			return err
		}
	}
	return nil
}

// skipNested consumes tokens from an opening bracket to its partner.
func skipNested(tokens *lexer.PeekingLexer, opener, closer string) error {
	start := tokens.Next().Pos
	for depth := 1; depth > 0; {
		switch t := tokens.Next(); {
		case t.EOF():
			return participle.Errorf(start, "this '%s' has no closing '%s'", opener, closer)
		case t.Value == opener && depth == MaxDepth:
			return participle.Errorf(t.Pos, tooDeep, MaxDepth)
		case t.Value == opener:
			depth++
		case t.Value == closer:
			depth--
		}
	}
	return nil
}

// namesScalar reports whether word looks like a scalar type, known or not, and so is no keyword.
func namesScalar(word string) bool {
	for _, prefix := range [...]string{"f", "i", "bf", "si", "ui", "tf"} {
		if rest, ok := strings.CutPrefix(word, prefix); ok && rest != "" && isDigit(rest[0]) {
			return true
		}
	}
	return word == "index" || word == "none"
}

func skipType(tokens *lexer.PeekingLexer) error {
	switch t := tokens.Peek(); {
	case t.Type == tokenTypeOf, t.Type == tokenBang, t.Type == tokenIdent && namesScalar(t.Value):
		tokens.Next()
		return nil
	case t.Value != "(":
		return participle.NextMatch
	}
	if err := skipNested(tokens, "(", ")"); err != nil {
		return err
	}
	if !accept(tokens, "->") {
		return expected(tokens, "'->'")
	}
	if tokens.Peek().Value == "(" {
		return skipNested(tokens, "(", ")")
	}
	return required(tokens, skipType(tokens), "a type")
}

func skipSymbol(tokens *lexer.PeekingLexer) error {
	var name run
	err := name.take(tokens, tokenSymbol)
	for err == nil && accept(tokens, "::") {
		err = required(tokens, name.take(tokens, tokenSymbol), "a symbol name")
	}
	return err
}

func skipAttr(tokens *lexer.PeekingLexer) error {
	if accept(tokens, "-") && tokens.Peek().Type != tokenInt && tokens.Peek().Type != tokenFloat {
		return expected(tokens, "a number")
	}
	switch t := tokens.Peek(); {
	case t.Type == tokenInt, t.Type == tokenFloat, t.Type == tokenDense:
		if tokens.Next(); accept(tokens, ":") {
			return required(tokens, skipType(tokens), "a type")
		}
	case t.Type == tokenAttrOf, t.Type == tokenString, t.Type == tokenHash, t.Type == tokenBraces, t.Type == tokenLoc,
		t.Value == "true", t.Value == "false", t.Value == "unit":
		tokens.Next()
	case t.Value == "[":
		return skipNested(tokens, "[", "]")
	case t.Type == tokenSymbol:
		return skipSymbol(tokens)
	default:
		return skipType(tokens)
	}
	return nil
}

func (o *Operand) Parse(tokens *lexer.PeekingLexer) error  { return o.take(tokens, tokenValue) }
func (d *Dict) Parse(tokens *lexer.PeekingLexer) error     { return d.take(tokens, tokenBraces) }
func (r *Region) Parse(tokens *lexer.PeekingLexer) error   { return r.take(tokens, tokenBraces) }
func (l *label) Parse(tokens *lexer.PeekingLexer) error    { return l.take(tokens, tokenLabel) }
func (l *location) Parse(tokens *lexer.PeekingLexer) error { return l.take(tokens, tokenLoc) }
func (t *Type) Parse(tokens *lexer.PeekingLexer) error     { return t.cover(tokens, skipType) }
func (a *Attr) Parse(tokens *lexer.PeekingLexer) error     { return a.cover(tokens, skipAttr) }
func (s *Symbol) Parse(tokens *lexer.PeekingLexer) error   { return s.cover(tokens, skipSymbol) }

func (o *Operands) Parse(tokens *lexer.PeekingLexer) (err error) {
	o.List, err = commaList(tokens, (*Operand).Parse)
	return err
}

func (t *Types) Parse(tokens *lexer.PeekingLexer) (err error) {
	t.List, err = commaList(tokens, (*Type).Parse)
	return err
}

func (t *ShortType) Parse(tokens *lexer.PeekingLexer) error {
	return t.cover(tokens, func(tokens *lexer.PeekingLexer) error {
		if tokens.Peek().Value == "<" {
			return skipNested(tokens, "<", ">")
		}
		return skipType(tokens)
	})
}

func (n *Int) Parse(tokens *lexer.PeekingLexer) error {
	before := tokens.MakeCheckpoint()
	negative := accept(tokens, "-")
	if tokens.Peek().Type != tokenInt {
		tokens.LoadCheckpoint(before)
		return participle.NextMatch
	}
	t := tokens.Next()
	magnitude, err := parseMagnitude(t.Value)
	if err != nil || magnitude > math.MaxInt64 {
		return participle.Errorf(t.Pos, "this integer does not fit in 64 bits")
	}
	if *n = Int(magnitude); negative {
		*n = -*n
	}
	return nil
}

// parseMagnitude reads an integer token, in which a leading 0 does not mean octal.
func parseMagnitude(text string) (uint64, error) {
	if digits, hex := strings.CutPrefix(text, "0x"); hex {
		return strconv.ParseUint(digits, 16, 64)
	}
	return strconv.ParseUint(text, 10, 64)
}

func (l *Ints) Parse(tokens *lexer.PeekingLexer) error {
	l.List = []int{}
	return squareList(tokens, "an integer", func() error {
		var n Int
		err := n.Parse(tokens)
		l.List = append(l.List, int(n))
		return err
	})
}

func (m *Mixed) Parse(tokens *lexer.PeekingLexer) error {
	return squareList(tokens, "an integer or an SSA value", func() (err error) {
		n := Int(ir.Dynamic)
		if value := new(Operand); value.Parse(tokens) == nil {
			m.Dynamic = append(m.Dynamic, *value)
		} else {
			err = n.Parse(tokens)
		}
		m.Static = append(m.Static, int(n))
		return err
	})
}

// Arg declares a block's or a function's argument: %x: f32 {attrs}.
type Arg struct {
	Name  Operand  `parser:"@@"`
	Type  Type     `parser:"':' @@"`
	Attrs Dict     `parser:"@@?"`
	Loc   location `parser:"@@?"`
}

// ResultTypes is what follows an arrow: one type, or any number in parentheses.
type ResultTypes struct {
	Types Types `parser:"'(' @@? ')'"`
	Only  Type  `parser:"| @@"`
}

// All returns the types however they were written.
func (t ResultTypes) All() Types {
	if t.Only.Present() {
		return Types{[]Type{t.Only}}
	}
	return t.Types
}
