package asm

import "github.com/alecthomas/participle/v2/lexer"

// run is some of a statement's tokens, by their numbers. The zero run stands for text that was left out.
type run struct{ first, end int }

// Present reports whether this part was written.
func (r run) Present() bool { return r.end > 0 }

// in returns the text that the run covers.
func (r run) in(tokens []token) span {
	if !r.Present() {
		return span{}
	}
	return span{tokens[r.first].start, tokens[r.end-1].end}
}

// window holds the next few tokens, since those of a whole file would outweigh the IR.
type window struct {
	scanner
	buffer []token
	taken  int // how many of buffer are behind us
}

// peek returns the token so far ahead.
func (w *window) peek(ahead int) token {
	for len(w.buffer) <= w.taken+ahead {
		w.buffer = append(w.buffer, w.next())
	}
	return w.buffer[w.taken+ahead]
}

// take consumes tokens. They stay valid until the next call of discard.
func (w *window) take(count int) []token {
	w.peek(count)
	w.taken += count
	return w.buffer[w.taken-count : w.taken]
}

// accept consumes the next token if it is spelled text.
func (w *window) accept(text string) bool {
	found := w.slice(w.peek(0).span) == text
	if found {
		w.take(1)
	}
	return found
}

// discard makes room by dropping the tokens that were taken, and any far ahead.
func (w *window) discard() {
	const worthKeeping = 32
	ahead := w.buffer[w.taken:]
	if len(ahead) > worthKeeping {
		ahead, w.pos = ahead[:worthKeeping], ahead[worthKeeping].start
	}
	w.buffer, w.taken = append(w.buffer[:0], ahead...), 0
}

// spelling returns what a grammar may know of a token besides its kind.
// Of names, types and bracketed text that is nothing, since leaves only record where they are.
func (s *source) spelling(t token) string {
	switch t.kind {
	case tokenPunct, tokenIdent, tokenInt, tokenString:
		return s.slice(t.span)
	}
	return ""
}

// feed is the start of a window as participle's lexer. A token's offset is its number.
type feed struct {
	w            *window
	number, size int
}

func (f *feed) Next() (lexer.Token, error) {
	at := lexer.Position{Offset: f.number}
	if f.number == f.size {
		return lexer.EOFToken(at), nil
	}
	t := f.w.peek(f.number)
	f.number++
	return lexer.Token{Type: t.kind, Value: f.w.spelling(t), Pos: at}, nil
}

// match runs parse on the tokens ahead and consumes none. Participle wants its
// tokens beforehand, so it gets a few, and more whenever it comes near their end.
func (w *window) match(parse parseFunc) (match, *syntaxError) {
	for size := 16; ; size *= 4 {
		tokens, _ := lexer.Upgrade(&feed{w: w, size: size}) // feed returns no error
		syntax, err := parse(tokens)
		switch enough := tokens.Cursor()+maxLookahead < size; {
		case enough && err != nil:
			return match{}, w.explain(err)
		case enough:
			return match{syntax, tokens.Cursor()}, nil
		}
		w.checkOpTokens(size)
	}
}
