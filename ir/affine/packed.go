package affine

import (
	"encoding/binary"
	"iter"
)

// packedTerms is a list of terms in a string, which is immutable, compares with ==, and costs one small allocation.
// A term is a row of varints; that of a quotient or remainder ends with the packed terms of its dividend.
type packedTerms string

func pack(terms ...Term) packedTerms {
	text := make([]byte, 0, 128)
	for _, t := range terms {
		for _, n := range [...]int{int(t.Kind), t.Coef, t.Pos, t.Extent} {
			text = binary.AppendVarint(text, int64(n))
		}
		if t.divides() {
			for _, n := range [...]int{t.Divisor, t.dividend.constant, len(t.dividend.terms)} {
				text = binary.AppendVarint(text, int64(n))
			}
			text = append(text, t.dividend.terms...)
		}
	}
	return packedTerms(text)
}

func (p packedTerms) all() iter.Seq[Term] {
	return func(yield func(Term) bool) {
		for rest := p; rest != "" && yield(rest.takeTerm()); {
		}
	}
}

func (p *packedTerms) takeTerm() (t Term) {
	t.Kind, t.Coef, t.Pos, t.Extent = Kind(p.takeInt()), p.takeInt(), p.takeInt(), p.takeInt()
	if t.divides() {
		t.Divisor, t.dividend.constant = p.takeInt(), p.takeInt()
		size := p.takeInt()
		t.dividend.terms, *p = (*p)[:size], (*p)[size:]
	}
	return t
}

func (p *packedTerms) takeInt() int {
	n, size := binary.Varint([]byte(*p))
	*p = (*p)[size:]
	return int(n)
}
