package gemm

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/internal/schedule"
	"github.com/convir/convir/lower/target"
)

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
	lines                      schedule.Lines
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
	readsTransposed := l.Target.Has(target.LoadMatrix) && bytes == 2 && f.width > 1
	f.sharedAlongK = l.in.Family != target.FMA && (f.globalAlongK || !readsTransposed)
	if length, _ := f.sides(f.sharedAlongK); l.in.Family == target.FMA {
		f.lines = schedule.PaddedLines(l.Target, l.in.Elem, length) // lanes read along one line, at constant distances
	} else {
		f.lines = schedule.SwizzledLines(l.Target, l.in.Elem, length)
	}
	if f.transposes() {
		f.height = max(min(along*across/f.width/l.threads, l.Target.VectorBytes/bytes, across), 1)
	} else if _, _, isView := fuse.AsView(formula); isView && formula.Type() == l.in.Elem {
		f.async = l.Target.Has(target.AsyncCopy) && l.Stages > 1 && f.width*bytes >= 4
	}
	return f
}

func (f factor) transposes() bool { return f.sharedAlongK != f.globalAlongK }

// isDenserAlongK reports whether neighbouring threads find their elements closer together along k than along the rows.
func (f factor) isDenserAlongK() bool { return f.distance(f.l.reduction) < f.distance(f.group) }

// distance returns about how many elements of memory lie from one point of a group to the next.
func (f factor) distance(g schedule.Group) int {
	const shortRun = 8
	loop, size := g.Fastest()
	step := schedule.Step(schedule.MainLoad(f.formula).Offset, loop)
	return max(step, -step, 1) * max(shortRun/size, 1)
}

// sides returns the tile's length in the given direction, and across it.
func (f factor) sides(alongK bool) (along, across int) {
	if alongK {
		return f.l.plan.K, f.rows
	}
	return f.rows, f.l.plan.K
}

func (f factor) stageLines() int {
	_, lines := f.sides(f.sharedAlongK)
	return lines
}

func (f factor) stageBytes() int { return f.stageLines() * f.lines.Pitch() * ir.Bytes(f.l.in.Elem) }

func (f factor) pieces() int { return f.rows * f.l.plan.K / (f.width * f.height) }

// loads returns how many loads each thread issues in a step.
func (f factor) loads() int { return affine.CeilDiv(f.pieces(), f.l.threads) * f.height }

// registers estimates what a thread needs for tiles on their way, and for their addresses.
func (f factor) registers() int {
	addresses := 1 + f.loads()/2 // loads that differ only in depth share most of an address
	if f.globalAlongK || !f.l.aligned() {
		addresses = 2 * f.loads()
	}
	if f.async {
		return addresses
	}
	return addresses + f.loads()*affine.CeilDiv(f.width*ir.Bytes(f.formula.Type()), 4)
}
