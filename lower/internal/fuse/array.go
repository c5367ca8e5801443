package fuse

import (
	"cmp"
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// maxFormulaParts bounds how much work is redone by every reader of a tensor that is not stored.
const maxFormulaParts = 96

// array is what is known of one SSA value. It has a formula, pieces, or both.
type array struct {
	elem  ir.Type
	shape []int
	// formula gives any element from its index. It is nil while only the pieces are known.
	formula Formula
	// pieces are the tasks that have the elements in registers. Later ones overwrite earlier ones.
	pieces []piece
	// ready is the number of tasks that must have run before the formula can be read.
	ready int
	// undefined marks tensor.empty.
	undefined bool
}

// piece says that at each point of a task, value is the element at index.
type piece struct {
	task  int
	index []affine.Expr
	value Formula
}

func arrayOf(t ir.Type, formula Formula, ready int) *array {
	return &array{elem: ir.ElemOf(t), shape: ir.ShapeOf(t), formula: formula, ready: ready}
}

// withFormula and withPieces return another array of a's type.
func (a *array) withFormula(formula Formula, ready int) *array {
	return &array{elem: a.elem, shape: a.shape, formula: formula, ready: ready}
}

func (a *array) withPieces(pieces []piece) *array {
	return &array{elem: a.elem, shape: a.shape, pieces: pieces, ready: pieces[len(pieces)-1].task + 1}
}

func arrayIn(b *Buffer, t ir.Type, ready int) *array {
	shape := ir.ShapeOf(t)
	return arrayOf(t, Load{b, affine.Linearize(pointOf(shape), shape)}, ready)
}

// read returns a's element at index, storing a in a temporary if it has no formula fit for reuse.
func (g *graph) read(a *array, index []affine.Expr) Formula {
	if a.formula == nil || len(Parts(a.formula)) > maxFormulaParts {
		g.spill(a)
	}
	return Substitute(a.formula, index)
}

// spill stores a in a temporary, which then is its formula.
func (g *graph) spill(a *array) {
	temporary := &Buffer{Elem: a.elem, Len: affine.Product(a.shape)}
	pieces := g.piecesOf(a)
	order := g.layout(pieces[0])
	offset := affine.Linearize(permute(pointOf(a.shape), order), permute(a.shape, order))
	g.store(pieces, temporary, offset)
	a.formula, a.ready = Load{temporary, offset}, pieces[len(pieces)-1].task+1
}

// store makes the tasks of pieces write to a buffer, at an offset given in terms of the array's index.
func (g *graph) store(pieces []piece, to *Buffer, offset affine.Expr) {
	for _, p := range pieces {
		t := g.tasks[p.task]
		t.Stores = append(t.Stores, Store{Buffer: to, Offset: offset.Substitute(p.index), Value: p.value})
	}
}

// piecesOf returns a's pieces, or those of a new task that computes it.
func (g *graph) piecesOf(a *array) []piece {
	if a.pieces != nil {
		return a.pieces
	}
	return g.recompute(a)
}

func (g *graph) recompute(a *array) []piece {
	if a.formula == nil {
		g.spill(a)
	}
	return []piece{{g.add(&Task{Loops: parallelLoops(a.shape)}), pointOf(a.shape), a.formula}}
}

// layout picks the memory order of a temporary: channels last if the convolution that fills it reads them so.
func (g *graph) layout(p piece) []int {
	order, _ := affine.Identity(len(p.index)).Picked()
	t := g.tasks[p.task]
	if t.Product == nil || !t.readsChannelsLast() {
		return order
	}
	isChannel := func(dim int) int {
		channel := 0
		p.index[dim].Variables(func(loop affine.Atom) {
			if Uses(t.Product.B, loop.Pos) {
				channel = 1
			}
		})
		return channel
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(isChannel(a), isChannel(b)) })
	return order
}

// readsChannelsLast reports whether the first factor is contiguous along a loop that both factors share and no window uses.
func (t *Task) readsChannelsLast() bool {
	for _, part := range Parts(t.Product.A) {
		if load, ok := part.(Load); ok {
			for loop := range t.Loops {
				if coef, _ := load.Offset.Coef(loop); coef == 1 && !t.slides(loop) && Uses(t.Product.B, loop) {
					return true
				}
			}
		}
	}
	return false
}

func permute[T comparable](items []T, order []int) []T {
	permuted := make([]T, len(order))
	for i, from := range order {
		permuted[i] = items[from]
	}
	return permuted
}
