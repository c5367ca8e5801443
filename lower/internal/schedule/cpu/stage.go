package cpu

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// stage is a block's part of the image in scratch memory: in the type of the sums, with any
// fused producer applied, and with pitches that spread it over all sets of the cache.
//
// It is filled piece by piece along one dimension. If vectors lie along that, its padding is
// there as zeros, and positions are sorted by their remainder modulo the stride, so that every tap is one load.
type stage struct {
	buffer           *fuse.Buffer
	extents, pitches []int // for each dimension of the image
	along            int   // the dimension of the pieces
	phases           int   // remainders; a piece has a vector for each
	piece            int   // positions in a piece
	pieces           int   // in a block
	lead             int   // positions before the first, which let the image itself start with a piece
	phasePitch       int
}

func (s *stage) bytes() int { return s.buffer.Bytes() }

// pieceDim returns the dimension that vectors lie along, or else the image's fastest.
func (m *mapping) pieceDim() int {
	if i := slices.IndexFunc(m.dims, func(d dim) bool { return d.out == m.lane }); i >= 0 {
		return i
	}
	return len(m.dims) - 1
}

func (l *layout) newStage() *stage {
	s := &stage{along: l.pieceDim(), phases: 1, pitches: make([]int, len(l.dims))}
	for i, d := range l.dims {
		s.extents = append(s.extents, l.positions(d))
		if d.out == l.lane {
			s.phases = d.stride
			s.extents[i] += (affine.RoundUp(l.extent(d.out), l.lanes) - l.extent(d.out)) * d.stride
		}
	}
	d := l.dims[s.along]
	s.piece = l.lanes * s.phases
	s.lead = affine.Mod(-d.first, s.piece)
	positions := s.lead + s.extents[s.along]
	switch steps := l.extent(d.out); {
	case steps == l.sizes[d.out] && d.out != l.lane:
		s.lead, positions = -d.first, max(d.end-d.first, 1) // padding is never read, so it needs no room
	case steps < l.sizes[d.out] && steps*d.stride%s.piece != 0:
		positions += s.piece - 1 // a block may start anywhere in a piece
	}
	s.pieces = affine.CeilDiv(positions, s.piece)
	s.phasePitch = s.pieces * l.lanes
	size := s.phases * s.phasePitch
	for i := range slices.Backward(l.dims) {
		if i != s.along {
			line := lineBytes / l.sumBytes()
			if size%(4*line) == 0 {
				size += line
			}
			s.pitches[i] = size
			size *= s.extents[i]
		}
	}
	s.buffer = &fuse.Buffer{Elem: l.Sum(), Len: size}
	return s
}

// firstPiece returns the number of the first piece that the block needs.
func (b *block) firstPiece() affine.Expr {
	return b.dims[b.stage.along].position(b.corner).FloorDiv(b.stage.piece)
}

// staged returns the image at a point of the block.
func (b *block) staged(at []affine.Expr) fuse.Formula {
	s := b.stage
	position := b.dims[s.along].position(at).Plus(s.lead).Sub(b.firstPiece().Mul(s.piece))
	offset := position.FloorDiv(s.phases).Add(position.Mod(s.phases).Mul(s.phasePitch))
	for i, d := range b.dims {
		offset = offset.Add(d.position(at).Sub(d.position(b.corner)).Mul(s.pitches[i]))
	}
	return fuse.Load{Buffer: s.buffer, Offset: offset}
}

func (b *block) fillStage() {
	b.k.Scratch(b.stage.buffer, 0)
	b.fillDims(0, make([]affine.Expr, len(b.dims)), affine.Const(0))
}

// fillDims copies the positions that are not padding, along dimension i and those after it.
func (b *block) fillDims(i int, positions []affine.Expr, offset affine.Expr) {
	switch s := b.stage; i {
	case len(b.dims):
		b.fillPieces(positions, offset)
	case s.along:
		b.fillDims(i+1, positions, offset)
	default:
		d := b.dims[i]
		first := d.position(b.corner)
		overlap(b.k, interval{d.first, d.end}, first, s.extents[i], func(position affine.Expr) {
			positions[i] = position
			b.fillDims(i+1, positions, offset.Add(position.Sub(first).Mul(s.pitches[i])))
		})
	}
}

func (b *block) fillPieces(positions []affine.Expr, offset affine.Expr) {
	k, s, d, first := b.k, b.stage, b.dims[b.stage.along], b.firstPiece()
	fill := func(pieces interval, inside int) {
		overlap(k, pieces, first, s.pieces, func(piece affine.Expr) {
			values := k.Zeros(b.Sum(), s.piece)
			if inside > 0 {
				positions[s.along] = piece.Mul(s.piece).Plus(-s.lead).Add(kernel.Element(inside))
				values = b.loadPiece(b.imageAt(positions), inside)
			}
			for phase := range s.phases {
				to := offset.Add(piece.Sub(first).Mul(b.lanes)).Plus(phase * s.phasePitch)
				k.Store(k.Global(s.buffer), to, k.Pick(values, b.lanes, func(i int) int { return i*s.phases + phase }))
			}
		})
	}
	start, end := (s.lead+d.first)/s.piece, (s.lead+d.end)/s.piece
	fill(interval{start, end}, s.piece)
	if rest := (s.lead + d.end) % s.piece; rest > 0 {
		fill(interval{end, end + 1}, rest)
		end++
	}
	if d.out == b.lane {
		_, last, _ := first.Range()
		fill(interval{0, start}, 0)
		fill(interval{end, max(last+s.pieces, end)}, 0)
	}
}

// loadPiece returns so many elements of the image, and zeros for the rest of a piece.
func (b *block) loadPiece(image fuse.Formula, inside int) *ir.Value {
	return b.k.ZeroPadded(b.k.Convert(b.k.Eval(image, inside), b.Sum()), b.stage.piece)
}
