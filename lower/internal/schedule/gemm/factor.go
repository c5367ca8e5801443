package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

// padBytes lengthens each line of a tile in shared memory, so that neighbouring lines start in different banks.
const padBytes = 16

// factor says how the tiles of A or B travel to shared memory.
//
// A tile is cut into pieces, and threads take them in turn. A piece is `height`
// vectors of `width` elements that lie along global memory. If shared memory
// runs the other way, the thread transposes its piece in registers.
type factor struct {
	l       *layout
	formula fuse.Formula
	group   schedule.Group // M or N
	rows    int            // of the group in a tile
	isB     bool

	globalAlongK, sharedAlongK bool
	width, height              int
	async                      bool
}

func (l *layout) newFactor(formula fuse.Formula, group schedule.Group, rows int, isB bool) factor {
	f := factor{l: l, formula: formula, group: group, rows: rows, isB: isB, height: 1}
	byK, byRows := l.Width(formula, l.reduction), l.Width(formula, group)
	f.globalAlongK = byK > byRows || byK == byRows && (byK > 1 || f.isDenserAlongK())
	along, across := f.sides(f.globalAlongK)
	f.width = min(max(byK, byRows), along)

	bytes := ir.Bytes(l.in.Elem)
	_, _, isView := fuse.AsView(formula)
	copies := l.Target.Has(target.AsyncCopy) && l.Stages > 1 && isView && formula.Type() == l.in.Elem && f.width*bytes >= 4
	readsTransposed := l.Target.Has(target.LoadMatrix) && bytes == 2 && f.width > 1
	f.sharedAlongK = l.in.Family != target.FMA && (f.globalAlongK || !readsTransposed)
	if f.sharedAlongK != f.globalAlongK {
		f.height = max(min(along*across/f.width/l.threads, l.Target.VectorBytes/bytes, across), 1)
	} else {
		f.async = copies
	}
	return f
}

// isDenserAlongK reports whether neighbouring threads find their elements closer together along k than along the rows.
func (f factor) isDenserAlongK() bool {
	const shortRun = 8
	distance := func(g schedule.Group) int {
		loop, size := g.Fastest()
		step := schedule.Step(schedule.MainLoad(f.formula).Offset, loop)
		return max(step, -step, 1) * max(shortRun/size, 1)
	}
	return distance(f.l.reduction) < distance(f.group)
}

// sides returns the tile's length in the given direction, and across it.
func (f factor) sides(alongK bool) (along, across int) {
	if alongK {
		return f.l.plan.K, f.rows
	}
	return f.rows, f.l.plan.K
}

func (f factor) pitch() int {
	along, _ := f.sides(f.sharedAlongK)
	return along + padBytes/ir.Bytes(f.l.in.Elem)
}

func (f factor) stageLen() int {
	_, lines := f.sides(f.sharedAlongK)
	return lines * f.pitch()
}

func (f factor) stageBytes() int { return f.stageLen() * ir.Bytes(f.l.in.Elem) }

func (f factor) pieces() int { return f.rows * f.l.plan.K / (f.width * f.height) }

// loads returns how many loads each thread issues in a step.
func (f factor) loads() int { return affine.CeilDiv(f.pieces(), f.l.threads) * f.height }

func (f factor) registers() int {
	const forAddress = 2
	if f.async {
		return f.loads() * forAddress
	}
	return f.loads() * (affine.CeilDiv(f.width*ir.Bytes(f.formula.Type()), 4) + forAddress)
}

// staged is a factor within one block's kernel.
type staged struct {
	factor
	k        *kernel.Builder
	memory   kernel.Memory
	origin   []affine.Expr
	firstRow affine.Expr
}

func (f factor) stagedAt(k *kernel.Builder, byteOffset int, origin []affine.Expr, firstRow affine.Expr) *staged {
	return &staged{f, k, k.Shared(f.l.in.Elem, f.l.Stages*f.stageLen(), byteOffset), origin, firstRow}
}

// place returns where an element of a stage lies in shared memory.
func (s *staged) place(stage, row, depth affine.Expr) affine.Expr {
	if !s.sharedAlongK {
		row, depth = depth, row
	}
	return stage.Mul(s.stageLen()).Add(row.Mul(s.pitch()), depth)
}

// corner returns the row and depth of the element that lies so far along and across global memory in a piece.
func (s *staged) corner(piece, along affine.Expr, across int) (row, depth affine.Expr) {
	length, breadth := s.sides(s.globalAlongK)
	// When wide pieces are transposed, a few neighbouring threads go across, or their stores would all fall in one bank.
	sideways := 1
	if s.sharedAlongK != s.globalAlongK && s.width*ir.Bytes(s.formula.Type()) >= 8 {
		sideways = min(breadth/s.height, 8)
	}
	at := affine.Delinearize(piece, []int{breadth / s.height / sideways, length / s.width, sideways})
	line, position := at[0].Mul(sideways).Add(at[2]).Mul(s.height).Plus(across), at[1].Mul(s.width).Add(along)
	if s.globalAlongK {
		return line, position
	}
	return position, line
}

// fetch starts to load a step's tile. The function that it returns completes the tile in a stage.
func (s *staged) fetch(step, stage affine.Expr) (deposit func()) {
	k := s.k
	var deposits []func()
	for first := 0; first < s.pieces(); first += k.Threads() {
		piece := k.ThreadID().Plus(first)
		mine := kernel.Below(piece, s.pieces())
		place := func(along int) affine.Expr {
			row, depth := s.corner(piece, affine.Const(along), 0)
			return s.place(stage, row, depth)
		}
		if s.async {
			k.If(mine, func() { k.CopyView(s.memory, place(0), s.vector(step, piece, 0), s.width) })
			continue
		}
		vectors := make([]*ir.Value, s.height)
		for i := range vectors {
			vectors[i] = k.Eval(fuse.Guarded(mine, s.vector(step, piece, i), fuse.Zero(s.formula.Type())), s.width)
		}
		deposits = append(deposits, func() {
			if s.sharedAlongK == s.globalAlongK {
				k.Store(s.memory, place(0), k.Convert(vectors[0], s.memory.Elem), mine...)
				return
			}
			for i := range s.width {
				k.Store(s.memory, place(i), k.Convert(k.Column(vectors, i), s.memory.Elem), mine...)
			}
		})
	}
	return func() {
		for _, deposit := range deposits {
			deposit()
		}
	}
}

// vector returns the formula of one vector of a piece.
func (s *staged) vector(step, piece affine.Expr, across int) fuse.Formula {
	row, depth := s.corner(piece, kernel.Element(s.width), across)
	at := s.l.reduction.Spread(s.group.Spread(s.origin, s.firstRow.Add(row)), step.Mul(s.l.plan.K).Add(depth))
	return s.l.Points(at, s.width).Factor(s.formula)
}
