package kernel

import (
	"math"
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
	"github.com/convir/convir/lower/internal/fuse"
)

const elementDim = 0

// Element counts through the elements of a vector of that width.
func Element(width int) affine.Expr { return affine.Loop(elementDim, width) }

// Points is a vector of points of a task.
//
// A point may lie outside the loops, as in the last tile of a ragged size.
// Nothing is then read from or written to memory on its behalf.
type Points struct {
	Task *fuse.Task
	// At has an index for each loop. Element(Width) may appear in them.
	At    []affine.Expr
	Width int
	// Only has further bounds under which Finish stores.
	Only []fuse.Bound
}

// inside returns the bounds under which the points lie within the loops that matter.
func (p Points) inside(matters func(loop int) bool) []fuse.Bound {
	var bounds []fuse.Bound
	for loop, index := range p.At {
		if size := p.Task.Loops[loop].Size; !index.Within(size) && matters(loop) {
			bounds = append(bounds, fuse.Bound{Index: index, Size: size})
		}
	}
	return bounds
}

// Place returns f at the points, with each load guarded against the loops that it uses.
func (p Points) Place(f fuse.Formula) fuse.Formula {
	// The bounds are put in by hand, since they hold trivially for the task's own loops.
	limits := map[fuse.Formula][]fuse.Bound{}
	for _, part := range fuse.Parts(f) {
		if load, ok := part.(fuse.Load); ok {
			placed := load.Offset.Substitute(p.At)
			if !placed.Within(load.Buffer.Len) {
				limits[fuse.Load{Buffer: load.Buffer, Offset: placed}] = p.inside(load.Offset.Uses)
			}
		}
	}
	return fuse.Rewrite(fuse.Substitute(f, p.At), func(part fuse.Formula) fuse.Formula {
		if g, ok := part.(fuse.Guard); ok {
			return fuse.Guarded(g.Bounds.Slice(), g.Inside, g.Outside) // merged with its load's guard, a view stays a view
		}
		return fuse.Guarded(limits[part], part, fuse.Zero(part.Type()))
	})
}

// Factor is like Place, but zero past the end of any reduced loop, so that such points add nothing to a sum.
func (p Points) Factor(f fuse.Formula) fuse.Formula {
	return fuse.Guarded(p.inside(func(loop int) bool { return p.Task.Loops[loop].Reduced }), p.Place(f), fuse.Zero(f.Type()))
}

// Eval returns a vector of width values of a formula that Points has placed.
func (k *Builder) Eval(f fuse.Formula, width int, carried ...*ir.Value) *ir.Value {
	return k.newEvaluator(width, carried).eval(f, nil)
}

// Finish does the stores of a task at the points, given what its reduction came to.
func (k *Builder) Finish(p Points, carried ...*ir.Value) {
	e := k.newEvaluator(p.Width, carried)
	values := make([]*ir.Value, len(p.Task.Stores))
	for i, s := range p.Task.Stores {
		values[i] = e.eval(p.Place(s.Value), nil)
	}
	for i, s := range p.Task.Stores {
		bounds := append(p.inside(func(int) bool { return true }), p.Only...)
		for _, b := range s.Bounds {
			bounds = append(bounds, fuse.Bound{Index: b.Index.Substitute(p.At), Size: b.Size})
		}
		m, offset := k.Global(s.Buffer), s.Offset.Substitute(p.At)
		if start, whole, ok := Contiguous(offset, bounds, p.Width); ok {
			k.Store(m, start, values[i], whole...)
			continue
		}
		for element := range p.Width {
			k.Store(m, atElement(offset, element), k.Slice(values[i], element, 1), boundsAtElement(bounds, element)...)
		}
	}
}

// Contiguous reports whether a vector's elements lie side by side, and are all
// within bounds or all outside. If so it returns the offset and bounds of the first.
func Contiguous(offset affine.Expr, bounds []fuse.Bound, width int) (start affine.Expr, whole []fuse.Bound, ok bool) {
	if !isConsecutive(offset, width) || !isUniform(bounds, width) {
		return affine.Expr{}, nil, false
	}
	return atElement(offset, 0), boundsAtElement(bounds, 0), true
}

// isConsecutive reports whether offset grows by one from each element of a vector to the next.
func isConsecutive(offset affine.Expr, width int) bool {
	if step, linear := offset.Coef(elementDim); linear {
		return width == 1 || step == 1
	}
	// A quotient and a remainder may add up to that, as where a vector spans several narrow groups.
	first := atElement(offset, 0)
	for i := 1; i < width; i++ {
		if atElement(offset, i) != first.Plus(i) {
			return false
		}
	}
	return true
}

// isUniform reports whether bounds give one answer for all elements of a vector.
func isUniform(bounds []fuse.Bound, width int) bool {
	return !slices.ContainsFunc(bounds, func(b fuse.Bound) bool {
		return b.Index.Uses(elementDim) && (b.Size%width != 0 || b.Index.FloorDiv(width).Uses(elementDim))
	})
}

func atElement(e affine.Expr, element int) affine.Expr {
	return e.Replace(func(a affine.Atom) affine.Expr {
		if a.Pos == elementDim {
			return affine.Const(element)
		}
		return a.Expr()
	})
}

func boundsAtElement(bounds []fuse.Bound, element int) []fuse.Bound {
	fixed := make([]fuse.Bound, len(bounds))
	for i, b := range bounds {
		fixed[i] = fuse.Bound{Index: atElement(b.Index, element), Size: b.Size}
	}
	return fixed
}

type evaluator struct {
	k       *Builder
	width   int
	carried []*ir.Value
	done    map[guardedFormula]*ir.Value
}

type guardedFormula struct {
	formula fuse.Formula
	bounds  intern.List[fuse.Bound]
}

func (k *Builder) newEvaluator(width int, carried []*ir.Value) *evaluator {
	return &evaluator{k, width, carried, map[guardedFormula]*ir.Value{}}
}

// eval computes f. Where the bounds of the guards around it fail, memory is not touched and loads give zero.
func (e *evaluator) eval(f fuse.Formula, bounds []fuse.Bound) *ir.Value {
	key := guardedFormula{f, intern.Of(bounds...)}
	if e.done[key] == nil {
		e.done[key] = e.compute(f, bounds)
	}
	return e.done[key]
}

func (e *evaluator) compute(f fuse.Formula, bounds []fuse.Bound) *ir.Value {
	k, t := e.k, ir.Vector(f.Type(), e.width)
	if f.Type() == ir.Index {
		k.widest = math.MaxInt // a program's own index arithmetic has no known range
	}
	switch f := f.(type) {
	case fuse.Constant:
		return k.Once(arith.Splat(k.Builder, t, f.Value.Value))
	case fuse.Carried:
		return e.carried[f.Slot]
	case fuse.Subscript:
		return e.each(func(i int) *ir.Value { return k.Index(atElement(f.Index, i)) })
	case fuse.Load:
		return e.load(f, bounds)
	case fuse.Gather:
		offsets := e.eval(f.Offset, bounds)
		return e.each(func(i int) *ir.Value {
			offset := k.Variable(k.indexOp(arith.MinUIOp, k.Extract(offsets, i), f.Buffer.Len-1), f.Buffer.Len)
			return k.Extract(k.Load(k.Global(f.Buffer), offset, 1), 0)
		})
	case fuse.Guard:
		return e.guard(f, bounds)
	}
	apply := f.(fuse.Apply)
	var args []*ir.Value
	for arg := range apply.Args.All() {
		args = append(args, e.eval(arg, bounds))
	}
	return k.Once(k.Value(apply.Def, t, apply.Attrs.Attrs(), args...))
}

func (e *evaluator) each(scalar func(element int) *ir.Value) *ir.Value {
	scalars := make([]*ir.Value, e.width)
	for i := range scalars {
		scalars[i] = scalar(i)
	}
	return e.k.Pack(scalars...)
}

func (e *evaluator) load(f fuse.Load, bounds []fuse.Bound) *ir.Value {
	k, m := e.k, e.k.Global(f.Buffer)
	if start, whole, ok := Contiguous(f.Offset, bounds, e.width); ok {
		return k.Load(m, start, e.width, whole...)
	}
	return e.each(func(i int) *ir.Value {
		return k.Extract(k.Load(m, atElement(f.Offset, i), 1, boundsAtElement(bounds, i)...), 0)
	})
}

func (e *evaluator) guard(f fuse.Guard, outer []fuse.Bound) *ir.Value {
	k, own := e.k, f.Bounds.Slice()
	inside := e.eval(f.Inside, slices.Concat(outer, own))
	if _, _, zeroFills := fuse.AsView(f); zeroFills {
		return inside
	}
	holds := e.each(func(i int) *ir.Value {
		if condition := k.Holds(boundsAtElement(own, i)...); condition != nil {
			return condition
		}
		return k.Once(arith.Int(k.Builder, ir.I1, 1))
	})
	return k.Op(arith.SelectOp, inside.Type(), holds, inside, e.eval(f.Outside, outer))
}
