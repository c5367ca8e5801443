package asm

import (
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// The kinds of token.
const (
	tokenPunct  lexer.TokenType = iota
	tokenIdent                  // arith.addf
	tokenInt                    // 12, 0xFF
	tokenFloat                  // 1.5e3
	tokenString                 // "text"
	tokenValue                  // %x, %x#1
	tokenLabel                  // ^bb0
	tokenSymbol                 // @f, @"f"
	tokenHash                   // #alias, #dialect.name<...>
	tokenBang                   // !alias, !dialect.name<...>
	tokenBraces                 // {...}
	tokenTypeOf                 // tensor<...> and its like
	tokenDense                  // dense<...>
	tokenAttrOf                 // array<...> and its like
	tokenLoc                    // loc(...)
)

type token struct {
	kind lexer.TokenType
	span
}

// scanner cuts a span of the source into tokens.
type scanner struct {
	*source
	pos, end int
}

func (s *source) scan(at span) scanner { return scanner{s, at.start, at.end} }

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' }
func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
func inIdent(c byte) bool    { return isLetter(c) || isDigit(c) || c == '.' || c == '$' }
func inSuffix(c byte) bool   { return inIdent(c) || c == '-' }

// at returns the byte so far ahead, or 0 past the end.
func (s *scanner) at(ahead int) byte {
	if s.pos+ahead >= s.end {
		return 0
	}
	return s.text[s.pos+ahead]
}

func (s *scanner) skipWhile(in func(byte) bool) {
	for s.pos < s.end && in(s.text[s.pos]) {
		s.pos++
	}
}

// skipSpace passes over blanks and comments, and returns the byte after them.
func (s *scanner) skipSpace() byte {
	for {
		switch c := s.at(0); {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			s.pos++
		case c == '/' && s.at(1) == '/':
			s.skipComment()
		default:
			return c
		}
	}
}

func (s *scanner) skipComment() { s.skipWhile(func(c byte) bool { return c != '\n' && c != '\r' }) }

func (s *scanner) next() token {
	s.skipSpace()
	start := s.pos
	kind := s.advance()
	return token{kind, span{start, s.pos}}
}

func (s *scanner) advance() lexer.TokenType {
	if s.pos == s.end {
		return lexer.EOF
	}
	switch c := s.text[s.pos]; c {
	case '(', ')', '[', ']', '<', '>', ',', '=', '+', '*', '?', '|':
		s.pos++
		return tokenPunct
	case '-', ':':
		if s.pos++; c == '-' && s.at(0) == '>' || c == ':' && s.at(0) == ':' {
			s.pos++
		}
		return tokenPunct
	case '{':
		s.skipBracketed('{', '}', 1)
		return tokenBraces
	case '"':
		s.skipString()
		return tokenString
	case '%':
		if s.skipName(); s.at(0) == '#' && isDigit(s.at(1)) {
			s.pos++
			s.skipWhile(isDigit)
		}
		return tokenValue
	case '^':
		s.skipName()
		return tokenLabel
	case '@':
		s.skipSymbol()
		return tokenSymbol
	case '#':
		s.skipDialectName()
		return tokenHash
	case '!':
		s.skipDialectName()
		return tokenBang
	}
	switch c := s.text[s.pos]; {
	case isLetter(c):
		return s.word()
	case isDigit(c):
		return s.number()
	case c == '\x1b':
		s.failf(s.pos, "this is a terminal's escape code; save the text without colours")
	}
	c, _ := utf8.DecodeRuneInString(s.text[s.pos:s.end])
	s.failf(s.pos, "unexpected character %+q", c)
	return lexer.EOF
}

func (s *scanner) skipName() {
	switch s.pos++; {
	case isDigit(s.at(0)):
		s.skipWhile(isDigit)
	case inSuffix(s.at(0)):
		s.skipWhile(inSuffix)
	default:
		s.failf(s.pos-1, "expected a name after '%c'", s.text[s.pos-1])
	}
}

func (s *scanner) skipSymbol() {
	switch s.pos++; {
	case s.at(0) == '"':
		s.skipString()
	case isLetter(s.at(0)):
		s.skipWhile(inIdent)
	default:
		s.failf(s.pos-1, "expected a letter, '_' or a quoted name after '@'")
	}
}

func (s *scanner) skipDialectName() {
	if s.skipName(); s.at(0) == '<' {
		s.skipBracketed('<', '>', 1)
	}
}

// word scans an identifier, together with its bracketed body if it is a builtin that has one.
func (s *scanner) word() lexer.TokenType {
	start := s.pos
	s.skipWhile(inIdent)
	kind, opener, closer := tokenIdent, byte('<'), byte('>')
	switch s.text[start:s.pos] {
	case "tensor", "memref", "vector", "complex", "tuple":
		kind = tokenTypeOf
	case "dense":
		kind = tokenDense
	case "array", "affine_map", "strided", "affine_set", "sparse", "dense_resource":
		kind = tokenAttrOf
	case "loc":
		kind, opener, closer = tokenLoc, '(', ')'
	}
	if ahead := *s; kind != tokenIdent && ahead.skipSpace() == opener {
		ahead.skipBracketed(opener, closer, 1)
		*s = ahead
		return kind
	}
	return tokenIdent
}

func (s *scanner) number() lexer.TokenType {
	if s.at(0) == '0' && s.at(1) == 'x' && isHexDigit(s.at(2)) {
		s.pos += 2
		s.skipWhile(isHexDigit)
		return tokenInt
	}
	if s.skipWhile(isDigit); s.at(0) != '.' {
		return tokenInt
	}
	s.pos++
	s.skipWhile(isDigit)
	if signed := s.at(1) == '-' || s.at(1) == '+'; s.at(0)|0x20 == 'e' && (isDigit(s.at(1)) || signed && isDigit(s.at(2))) {
		s.pos += 2
		s.skipWhile(isDigit)
	}
	return tokenFloat
}

func (s *scanner) skipString() {
	start := s.pos
	for s.pos++; s.pos < s.end && s.text[s.pos] != '\n'; s.pos++ {
		switch s.text[s.pos] {
		case '\\':
			if s.at(1) != '\n' {
				s.pos++
			}
		case '"':
			s.pos++
			return
		}
	}
	s.failf(start, "this string has no closing '\"'")
}

// skipBracketed passes from an opening bracket to just after its partner.
func (s *scanner) skipBracketed(opener, closer byte, depth int) {
	const worthRemembering = 1 << 10
	start := s.pos
	if end, ok := s.ends[start]; ok && end <= s.end {
		s.pos = end
		return
	}
	s.checkDepth(start, depth)
	for s.pos++; s.pos < s.end; {
		switch c := s.text[s.pos]; {
		case c == '"':
			s.skipString()
		case c == '/' && s.at(1) == '/':
			s.skipComment()
		case c == '-' && s.at(1) == '>':
			s.pos += 2
		case c == opener && (c != '<' || s.at(1) != '='):
			s.skipBracketed(opener, closer, depth+1)
		case c == closer && (c != '>' || !s.isComparison(start)):
			if s.pos++; s.pos-start > worthRemembering {
				s.ends[start] = s.pos
			}
			return
		default:
			s.pos++
		}
	}
	s.failf(start, "this '%c' has no closing '%c'", opener, closer)
}

// isComparison tells the ">=" of an affine set, opened at start, from the end of a type that "=" follows.
func (s *scanner) isComparison(start int) bool {
	return s.at(1) == '=' && strings.HasSuffix(s.text[:start], "affine_set")
}

// unquote returns the bytes that a string token stands for.
func (s *source) unquote(at span) string {
	text := s.slice(at.inside())
	if !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' {
			i++
			if simple := strings.IndexByte(`"\nt`, text[i]); simple >= 0 {
				c = "\"\\\n\t"[simple]
			} else if i+1 < len(text) && isHexDigit(text[i]) && isHexDigit(text[i+1]) {
				c = hexValue(text[i])<<4 | hexValue(text[i+1])
				i++
			} else {
				s.failf(at.start+i, `unknown escape in string: expected \\, \", \n, \t or two hex digits`)
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}

func hexValue(c byte) byte {
	if isDigit(c) {
		return c - '0'
	}
	return c | 0x20 - 'a' + 10
}
