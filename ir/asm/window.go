package asm

import "github.com/alecthomas/participle/v2/lexer"

const (
	windowTokens = 512
	// windowMargin is more than any grammar looks ahead.
	windowMargin = 8
)

// window holds a few statements' tokens. Participle wants its tokens stored
// beforehand, and those of a whole file would outweigh the IR.
type window struct {
	*lexer.PeekingLexer
	scanner
	size, room, depth int
	cut               bool // the tokens stop short of the span's end
}

func (s *source) window(at span) *window {
	w := &window{scanner: s.scan(at)}
	w.fill(at.start, windowTokens)
	return w
}

func (w *window) fill(from, size int) {
	w.pos, w.size, w.room, w.depth, w.cut = from, size, size, 0, false
	w.PeekingLexer, _ = lexer.Upgrade(feed{w}) // feed returns no error
}

// feed is a window seen as a lexer. It reports a false end of file when the window is full.
type feed struct{ w *window }

func (f feed) Next() (lexer.Token, error) {
	w := f.w
	if w.room--; w.room < 0 {
		w.cut = true
		return lexer.EOFToken(lexer.Position{Offset: w.pos}), nil
	}
	t := w.next()
	if t.end == t.start+1 {
		switch w.text[t.start] {
		case '(', '[', '<':
			w.depth++
			w.checkDepth(t.start, w.depth)
		case ')', ']', '>':
			w.depth = max(w.depth-1, 0)
		}
	}
	return lexer.Token{Type: t.kind, Value: w.slice(t.span), Pos: lexer.Position{Offset: t.start}}, nil
}

// read runs parse, which must have no effects, on the next statement. If that
// may have met the window's false end, it moves the window and runs parse again.
func (w *window) read(parse func(*lexer.PeekingLexer) error) error {
	for {
		first, start := w.Cursor(), w.Peek().Pos.Offset
		err := parse(w.PeekingLexer)
		switch {
		case !w.cut || err == nil && w.Cursor()+windowMargin < w.size:
			return err
		case first > 0:
			w.fill(start, windowTokens)
		case w.Cursor()+windowMargin < w.size:
			return err
		case w.size >= maxOpTokens:
			w.failf(start, "this op has more than the limit of %d tokens", maxOpTokens)
		default:
			w.fill(start, 4*w.size)
		}
	}
}
