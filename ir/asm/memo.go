package asm

// maxLookahead is how many tokens past the end of its op a grammar can look at.
const maxLookahead = 4

// match is what a grammar made of so many tokens.
type match struct {
	syntax Syntax
	tokens int
}

// memo holds one grammar's matches by the outline of their tokens: kinds and spellings.
//
// A grammar sees no more than that, and its leaves hold token numbers, so one
// match serves every op with the same outline. Most ops then never reach
// participle, whose reflection would otherwise take half of a large file's time.
type memo struct {
	matches map[string]match
	lengths uint64 // bit n is set if some outline has n+1 tokens
	outline []byte
}

const (
	longestOutline = 64
	mostOutlines   = 1 << 12
)

// match is window.match for the memo's grammar.
func (m *memo) match(w *window, g *Grammar) (match, *syntaxError) {
	m.outline = m.outline[:0]
	for n := 0; m.lengths>>n != 0; n++ {
		if m.extend(w, n); m.lengths>>n&1 == 0 {
			continue
		}
		if known, ok := m.matches[string(m.outline)]; ok {
			return known, nil
		}
	}
	found, err := w.match(g.parse)
	if length := found.tokens + maxLookahead; err == nil && length <= longestOutline {
		m.keep(w, found, length)
	}
	return found, err
}

func (m *memo) extend(w *window, ahead int) {
	t := w.peek(ahead)
	// No spelling holds a newline, so no two runs of tokens have one outline.
	m.outline = append(append(append(m.outline, byte(t.kind)), w.spelling(t)...), '\n')
}

func (m *memo) keep(w *window, found match, length int) {
	if m.matches == nil || len(m.matches) == mostOutlines {
		m.matches, m.lengths = map[string]match{}, 0
	}
	m.outline = m.outline[:0]
	for n := range length {
		m.extend(w, n)
	}
	m.matches[string(m.outline)] = found
	m.lengths |= 1 << (length - 1)
}
