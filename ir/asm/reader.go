package asm

import (
	"math"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// reader descends through the text of a type, an attribute or a location.
// These are written by hand because one character, not one token, decides
// inside a shape, and because a dense literal may hold millions of numbers.
type reader struct {
	scanner
	p     *parser
	depth int
}

func (p *parser) reader(at span) *reader { return &reader{scanner: p.scan(at), p: p} }

// within returns a reader for a part of r's text, one level deeper.
func (r *reader) within(at span) *reader {
	inner := &reader{r.scan(at), r.p, r.depth}
	inner.descend()
	return inner
}

func (r *reader) descend() {
	r.depth++
	r.reach(r.pos, r.depth)
}

func (r *reader) reach(at, depth int) {
	r.checkDepth(at, depth)
	r.p.deepest = max(r.p.deepest, depth)
}

// split cuts a token such as name<body> in two. The body keeps its brackets, and is absent if there are none.
func (r *reader) split(t token) (name string, body span) {
	s := r.scan(span{t.start + 1, t.end})
	s.skipWhile(inSuffix)
	name = r.text[t.start:s.pos]
	if s.skipSpace(); s.pos < t.end {
		body = span{s.pos, t.end}
	}
	return name, body
}

// accept consumes the given punctuation or keyword if it comes next.
func (r *reader) accept(text string) bool {
	r.skipSpace()
	found := strings.HasPrefix(r.text[r.pos:r.end], text) && (!isLetter(text[0]) || !inIdent(r.at(len(text))))
	if found {
		r.pos += len(text)
	}
	return found
}

func (r *reader) expect(text string) {
	if !r.accept(text) {
		r.failExpected(r.pos, "'"+text+"'")
	}
}

func (r *reader) expectToken(kind lexer.TokenType, what string) token {
	t := r.next()
	if t.kind != kind {
		r.failExpected(t.start, what)
	}
	return t
}

// atEnd reports whether only space is left.
func (r *reader) atEnd() bool {
	r.skipSpace()
	return r.pos == r.end
}

func (r *reader) expectEnd(what string) {
	if !r.atEnd() {
		r.failExpected(r.pos, what)
	}
}

// list reads items with commas between, up to and including closer.
func (r *reader) list(closer string, item func()) {
	r.descend()
	for first := true; !r.accept(closer); first = false {
		if !first && !r.accept(",") {
			r.failExpected(r.pos, "',' or '"+closer+"'")
		}
		item()
	}
	r.depth--
}

// integer reads a signed integer.
func (r *reader) integer() int {
	sign := 1
	if r.accept("-") {
		sign = -1
	}
	return sign * r.magnitude(r.expectToken(tokenInt, "an integer").span)
}

func (r *reader) magnitude(at span) int {
	n, err := parseMagnitude(r.slice(at))
	if err != nil || n > math.MaxInt64 {
		r.failf(at.start, "this integer does not fit in 64 bits")
	}
	return int(n)
}
