package fuse

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// epilogue appends an elementwise op to the tasks that hold one of its operands
// in registers, if everything else that it reads is there by the time they run.
func (g *graph) epilogue(n nest) (results []*array, fused bool, err error) {
	host := n.latestHeldOperand()
	if host < 0 || n.capturesLaterThan(n.operands[host].pieces[0].task) {
		return nil, false, nil
	}
	pieces := n.operands[host].pieces
	points := make([][]affine.Expr, len(pieces))
	for i, p := range pieces {
		if points[i], fused = n.invert(host, p.index); !fused || len(Parts(p.value)) > maxFormulaParts {
			return nil, false, nil
		}
	}
	var held []int
	for i, a := range n.operands {
		switch {
		case !n.isRead(i):
		case n.isHeldAt(i, pieces, points):
			held = append(held, i)
		case a.ready > pieces[0].task || a.formula != nil && len(Parts(a.formula)) > maxFormulaParts:
			return nil, false, nil
		}
	}
	extended := make([][]piece, n.op.NumResults())
	for i, p := range pieces {
		known := map[int]Formula{}
		for _, operand := range held {
			known[operand] = n.operands[operand].pieces[i].value
		}
		yielded, ready, err := g.evaluate(n, points[i], known)
		if err != nil || ready > pieces[0].task {
			return nil, false, err
		}
		for r, value := range yielded {
			extended[r] = append(extended[r], piece{p.task, n.maps[n.inputs+r].Apply(points[i]), value})
		}
	}
	for r, init := range n.inits() {
		results = append(results, init.withPieces(extended[r]))
	}
	return results, true, nil
}

// latestHeldOperand returns the operand whose tasks start last, or -1 if no task holds any.
func (n nest) latestHeldOperand() int {
	latest := -1
	for i, a := range n.operands {
		if n.isRead(i) && a.pieces != nil && (latest < 0 || a.pieces[0].task > n.operands[latest].pieces[0].task) {
			latest = i
		}
	}
	return latest
}

// isHeldAt reports whether the tasks of pieces hold just the elements of operand i that the op reads at points.
func (n nest) isHeldAt(i int, pieces []piece, points [][]affine.Expr) bool {
	own := n.operands[i].pieces
	if len(own) != len(pieces) {
		return false
	}
	for p := range own {
		if own[p].task != pieces[p].task || !slices.Equal(own[p].index, n.maps[i].Apply(points[p])) {
			return false
		}
	}
	return true
}

// capturesLaterThan reports whether the payload uses an outer value that a task from this one on computes.
func (n nest) capturesLaterThan(task int) bool {
	for op := range n.op.Walk() {
		if op != n.op && slices.ContainsFunc(op.Operands(), func(v *ir.Value) bool {
			return n.scope[v] != nil && n.scope[v].ready > task
		}) {
			return true
		}
	}
	return false
}
