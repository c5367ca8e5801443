package asm

import "github.com/convir/convir/ir"

// Limits on what Parse accepts.
const (
	MaxFileSize = 1 << 28 // bytes
	MaxDepth    = 256     // of regions, brackets, aliases within aliases, and affine operators
	MaxRank     = 64
	MaxElements = 1 << 48 // in one shaped type

	maxFileTokens     = 1 << 24 // of ops, and items of lists other than dense literals
	maxLiteral        = 1 << 26 // elements that one dense literal spells out
	maxOpTokens       = 1 << 20 // in one op, not counting its regions and dictionaries
	maxAliasExpansion = 1 << 22 // bytes that one alias may take from other aliases
	maxFileExpansion  = 1 << 28 // bytes that all uses of aliases may stand for
	maxAffineOperands = 1 << 10 // in one affine expression, and variables in one map
)

const tooDeep = "nesting is deeper than the limit of %d levels"

// checkShape refuses the sizes that later arithmetic could overflow on.
func (s *source) checkShape(at int, t ir.Shaped) {
	shape := t.Shape()
	s.checkRank(at, len(shape))
	elements := 1
	for _, size := range shape {
		if size = max(size, 1); size > MaxElements/elements {
			s.failf(at, "shape %s is too large: a type may have at most 2^48 elements", ir.FormatShape(shape))
		}
		elements *= size
	}
}

// count charges for tokens that take memory once they are IR.
func (p *parser) count(at, tokens int) {
	if p.tokens += tokens; p.tokens > maxFileTokens {
		p.failf(at, "the file has more than the limit of %d tokens", maxFileTokens)
	}
}

func (s *source) checkLiteral(at, elements int) {
	if elements > maxLiteral {
		s.failf(at, "a dense literal may spell out at most %d elements, not %d", maxLiteral, elements)
	}
}

func (s *source) checkRank(at, rank int) {
	if rank > MaxRank {
		s.failf(at, "a type may have at most %d dimensions", MaxRank)
	}
}

func (s *source) checkDepth(at, depth int) {
	if depth > MaxDepth {
		s.failf(at, tooDeep, MaxDepth)
	}
}

func (w *window) checkOpTokens(tokens int) {
	if tokens >= maxOpTokens {
		w.failf(w.buffer[0].start, "this op has more than the limit of %d tokens", maxOpTokens)
	}
}
