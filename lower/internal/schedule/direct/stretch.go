package direct

import (
	"errors"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// stretch is a range of a buffer that each block keeps in shared memory.
// Its copy there starts at the vector boundary before it, so that both are aligned alike.
type stretch struct {
	buffer *fuse.Buffer
	start  affine.Expr // in terms of the block's indices
	length int
	width  int // of a vector
}

// newStretch returns the range that an access covers. Variables from firstOfBlock on are the block's indices.
func newStretch(t target.Target, access fuse.Load, firstOfBlock int) (*stretch, error) {
	ofBlock := func(rename func(affine.Atom) affine.Expr) affine.Expr {
		return access.Offset.Replace(func(a affine.Atom) affine.Expr {
			if a.Pos < firstOfBlock {
				return affine.Const(0)
			}
			return rename(a)
		})
	}
	within, same := access.Offset.Sub(ofBlock(affine.Atom.Expr)), true
	within.Variables(func(a affine.Atom) { same = same && a.Pos < firstOfBlock })
	if !same || access.Buffer == nil || ir.Bits(access.Buffer.Elem) < 8 {
		return nil, errors.New("to pass through shared memory, an array must give each block a range of the same length")
	}
	lo, hi, _ := within.Range()
	start := ofBlock(func(a affine.Atom) affine.Expr { return affine.Dim(a.Pos - firstOfBlock) }).Plus(lo)
	return &stretch{access.Buffer, start, hi - lo + 1, t.VectorBytes / ir.Bytes(access.Buffer.Elem)}, nil
}

// vectors returns how many it takes to hold the range, wherever it starts.
func (s *stretch) vectors() int {
	return affine.CeilDiv(s.length+s.width-affine.GCD(s.start.Alignment(), s.width), s.width)
}

// bytes returns the shared memory that it takes; none if there is no stretch.
func (s *stretch) bytes() int {
	if s == nil {
		return 0
	}
	return s.vectors() * s.width * ir.Bytes(s.buffer.Elem)
}

// staged is one block's stretch.
type staged struct {
	*stretch
	k      *kernel.Builder
	memory kernel.Memory
	// alias is the buffer for formulas to name when they mean the copy.
	alias *fuse.Buffer
	// origin is the offset in the buffer at which the copy starts, and shift how far before the range that is.
	origin, shift affine.Expr
}

func (s *stretch) at(k *kernel.Builder, block []affine.Expr, byteOffset int) staged {
	start, alias := s.start.Substitute(block), *s.buffer
	st := staged{stretch: s, k: k, memory: k.Shared(alias.Elem, s.vectors()*s.width, byteOffset), alias: &alias}
	st.origin, st.shift = start.FloorDiv(s.width).Mul(s.width), start.Mod(s.width)
	k.Redirect(st.alias, st.memory, st.origin)
	return st
}

// eachVector visits this thread's share of the copy, with the bound under which it has that vector.
func (s staged) eachVector(visit func(offset affine.Expr, mine []fuse.Bound)) {
	for first := 0; first < s.vectors(); first += s.k.Threads() {
		vector := s.k.ThreadID().Plus(first)
		visit(vector.Mul(s.width), kernel.Below(vector, s.vectors()))
	}
}

// fetch starts to fill the copy, as far as the buffer reaches. The function that it returns completes this thread's share.
func (s staged) fetch() (await func()) {
	k, global, whole := s.k, s.k.Global(s.buffer), s.buffer.Len/s.width*s.width
	var deposits []func()
	throughRegisters := func(offset affine.Expr, n int, bounds []fuse.Bound) {
		v := k.Load(global, s.origin.Add(offset), n, bounds...)
		deposits = append(deposits, func() { k.Store(s.memory, offset, v, bounds...) })
	}
	async := k.Target.Has(target.AsyncCopy)
	s.eachVector(func(offset affine.Expr, mine []fuse.Bound) {
		from := s.origin.Add(offset)
		if mine = append(mine, fuse.Bound{Index: from, Size: whole}); !async {
			throughRegisters(offset, s.width, mine)
			return
		}
		k.If(mine, func() {
			k.CopyView(s.memory, offset, fuse.Load{Buffer: s.buffer, Offset: from.Add(kernel.Element(s.width))}, s.width)
		})
	})
	if rest := s.buffer.Len - whole; rest > 0 {
		offset := k.ThreadID().Plus(whole).Sub(s.origin)
		throughRegisters(offset, 1, append(kernel.Below(k.ThreadID(), rest), fuse.Bound{Index: offset, Size: s.memory.Len}))
	}
	return func() {
		for _, deposit := range deposits {
			deposit()
		}
		if async {
			k.AwaitCopies(0)
		}
	}
}

// flush writes the first n elements of the range back: whole vectors, then the parts of one at either end.
func (s staged) flush(n affine.Expr) {
	k, end := s.k, s.shift.Add(n)
	write := func(offset affine.Expr, width int, bounds []fuse.Bound) {
		k.If(append(bounds, notNegative(offset.Sub(s.shift)), notNegative(end.Sub(offset).Plus(-width))), func() {
			k.Store(k.Global(s.buffer), s.origin.Add(offset), k.Load(s.memory, offset, width))
		})
	}
	s.eachVector(func(offset affine.Expr, _ []fuse.Bound) { write(offset, s.width, nil) })
	if s.shift != affine.Const(0) || n.Alignment()%s.width != 0 {
		side, element := k.ThreadID().FloorDiv(s.width), k.ThreadID().Mod(s.width)
		write(element, 1, kernel.Below(side, 1))
		write(end.FloorDiv(s.width).Mul(s.width).Add(element), 1, kernel.Below(side.Plus(-1), 1))
	}
}

func notNegative(e affine.Expr) fuse.Bound {
	_, hi, _ := e.Range()
	return fuse.Bound{Index: e, Size: max(hi+1, 0)}
}
