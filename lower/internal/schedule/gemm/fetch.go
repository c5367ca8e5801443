package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
)

// staged is a factor within one block's kernel.
type staged struct {
	factor
	k        *kernel.Builder
	memory   kernel.Memory
	origin   []affine.Expr
	firstRow affine.Expr
}

func (f factor) stagedAt(k *kernel.Builder, byteOffset int, origin []affine.Expr, firstRow affine.Expr) *staged {
	return &staged{f, k, k.Shared(f.l.in.Elem, f.l.Stages*f.stageBytes()/ir.Bytes(f.l.in.Elem), byteOffset), origin, firstRow}
}

// place returns where an element of a stage lies among the lines of shared memory.
func (s *staged) place(stage, row, depth affine.Expr) (line, position affine.Expr) {
	if !s.sharedAlongK {
		row, depth = depth, row
	}
	return stage.Mul(s.stageLines()).Add(row), depth
}

// piece is one thread's turn at a tile.
type piece struct {
	*staged
	number affine.Expr
	exists []fuse.Bound // a small tile has fewer pieces than there are threads
}

func (s *staged) eachPiece(visit func(piece)) {
	for first := 0; first < s.pieces(); first += s.k.Threads() {
		number := s.k.ThreadID().Plus(first)
		visit(piece{s, number, kernel.Below(number, s.pieces())})
	}
}

// at returns the row and depth of the element that lies so far along and across global memory.
func (p piece) at(along affine.Expr, across int) (row, depth affine.Expr) {
	length, breadth := p.sides(p.globalAlongK)
	// When wide pieces are transposed, a few neighbouring threads go across, or their stores would all fall in one bank.
	sideways := 1
	if p.transposes() && p.width*ir.Bytes(p.formula.Type()) >= 8 {
		sideways = min(breadth/p.height, 8)
	}
	at := affine.Delinearize(p.number, []int{breadth / p.height / sideways, length / p.width, sideways})
	line, position := at[0].Mul(sideways).Add(at[2]).Mul(p.height).Plus(across), at[1].Mul(p.width).Add(along)
	if p.globalAlongK {
		return line, position
	}
	return position, line
}

// vector returns the formula of one of the piece's vectors at a step.
func (p piece) vector(step affine.Expr, across int) fuse.Formula {
	row, depth := p.at(kernel.Element(p.width), across)
	depth = step.Mul(p.l.plan.K).Add(depth)
	if _, run := p.l.reduction.Fastest(); p.globalAlongK && run%p.width != 0 {
		// The vector spans several loops. A constant that got into their quotients would hide that it is one piece of memory.
		depth = p.k.Opaque(depth.FloorDiv(p.width)).Mul(p.width).Add(kernel.Element(p.width))
	}
	at := p.l.reduction.Spread(p.group.Spread(p.origin, p.firstRow.Add(row)), depth)
	return fuse.Guarded(p.exists, p.l.Points(at, p.width).Factor(p.formula), fuse.Zero(p.formula.Type()))
}

// target returns where in a stage the piece's first vector has the given element.
func (p piece) target(stage affine.Expr, element int) (line, position affine.Expr) {
	row, depth := p.at(affine.Const(element), 0)
	return p.place(stage, row, depth)
}

// copy starts a step's tile on its way straight into a stage.
func (s *staged) copy(step, stage affine.Expr) {
	s.eachPiece(func(p piece) {
		line, position := p.target(stage, 0)
		to := s.lines.Place(s.k, line, position)
		s.k.If(p.exists, func() { s.k.CopyView(s.memory, to, p.vector(step, 0), s.width) })
	})
}

// load starts a step's tile on its way into registers.
func (s *staged) load(step affine.Expr) {
	s.eachPiece(func(p piece) {
		for across := range s.height {
			s.k.Prefetch(p.vector(step, across), s.width)
		}
	})
}

// deposit stores in a stage what load has fetched.
func (s *staged) deposit(step, stage affine.Expr) {
	k := s.k
	s.eachPiece(func(p piece) {
		vectors := make([]*ir.Value, s.height)
		for across := range vectors {
			vectors[across] = k.Eval(p.vector(step, across), s.width)
		}
		if s.transposes() {
			vectors = transpose(k, vectors)
		}
		for element, v := range vectors {
			line, position := p.target(stage, element)
			s.lines.Store(k, s.memory, line, position, k.Convert(v, s.memory.Elem), p.exists...)
		}
	})
}

func transpose(k *kernel.Builder, rows []*ir.Value) []*ir.Value {
	columns := make([]*ir.Value, kernel.Len(rows[0]))
	for i := range columns {
		columns[i] = k.Column(rows, i)
	}
	return columns
}
