package fuse

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
)

// Formula gives one number for each point of an index space. Formulas compare
// with ==, so a map finds their common parts.
type Formula interface{ Type() ir.Type }

type (
	// Constant is the same everywhere.
	Constant struct{ Value ir.ScalarAttr }

	// Load reads a buffer. Every view between the buffer and its reader has been folded into Offset.
	Load struct {
		Buffer *Buffer
		Offset affine.Expr
	}

	// Gather reads a buffer at an offset that depends on data.
	Gather struct {
		Buffer *Buffer
		Offset Formula
	}

	// Subscript is an index as a number.
	Subscript struct{ Index affine.Expr }

	// Carried is the value that a task's reduction has reached.
	Carried struct {
		Slot int
		Elem ir.Type
	}

	// Apply is a scalar op.
	Apply struct {
		Def   *ir.OpDef
		Attrs ir.DictAttr
		Elem  ir.Type
		Args  intern.List[Formula]
	}

	// Guard is padding: Inside where all bounds hold, and Outside elsewhere.
	Guard struct {
		Bounds          intern.List[Bound]
		Inside, Outside Formula
	}
)

func (f Constant) Type() ir.Type { return f.Value.Type }
func (f Load) Type() ir.Type     { return f.Buffer.Elem }
func (f Gather) Type() ir.Type   { return f.Buffer.Elem }
func (Subscript) Type() ir.Type  { return ir.Index }
func (f Carried) Type() ir.Type  { return f.Elem }
func (f Apply) Type() ir.Type    { return f.Elem }
func (f Guard) Type() ir.Type    { return f.Inside.Type() }

// Bound is the condition 0 <= Index < Size.
type Bound struct {
	Index affine.Expr
	Size  int
}

// Zero returns the constant zero of a scalar type.
func Zero(t ir.Type) Formula { return Constant{ir.ScalarAttr{Type: t}} }

// Op returns a scalar op without attributes on args.
func Op(def *ir.OpDef, result ir.Type, args ...Formula) Formula {
	return Apply{Def: def, Elem: result, Args: intern.Of(args...)}
}

// Add returns a + b, for floats or integers.
func Add(a, b Formula) Formula {
	if ir.IsFloat(a.Type()) {
		return Op(arith.AddFOp, a.Type(), a, b)
	}
	return Op(arith.AddIOp, a.Type(), a, b)
}

// Resize returns f in a wider or narrower type of its own kind. Integers are signed.
func Resize(f Formula, to ir.Type) Formula {
	switch wider := ir.Bits(to) > ir.Bits(f.Type()); {
	case f.Type() == to:
		return f
	case ir.IsFloat(to) && wider:
		return Op(arith.ExtFOp, to, f)
	case ir.IsFloat(to):
		return Op(arith.TruncFOp, to, f)
	case wider:
		return Op(arith.ExtSIOp, to, f)
	}
	return Op(arith.TruncIOp, to, f)
}

// Guarded returns inside where bounds hold and outside elsewhere, less the bounds that always hold.
func Guarded(bounds []Bound, inside, outside Formula) Formula {
	if inner, ok := inside.(Guard); ok && inner.Outside == outside {
		bounds, inside = slices.Concat(bounds, inner.Bounds.Slice()), inner.Inside
	}
	bounds = slices.DeleteFunc(slices.Clone(bounds), func(b Bound) bool { return b.Index.Within(b.Size) })
	if len(bounds) == 0 {
		return inside
	}
	return Guard{intern.Of(bounds...), inside, outside}
}

// Children returns the formulas that f is computed from.
func Children(f Formula) []Formula {
	switch f := f.(type) {
	case Apply:
		return f.Args.Slice()
	case Guard:
		return []Formula{f.Inside, f.Outside}
	case Gather:
		return []Formula{f.Offset}
	}
	return nil
}

// Parts returns the distinct formulas that make up roots, each after its children.
func Parts(roots ...Formula) []Formula {
	var parts []Formula
	seen := map[Formula]bool{}
	var visit func(Formula)
	visit = func(f Formula) {
		if !seen[f] {
			seen[f] = true
			for _, child := range Children(f) {
				visit(child)
			}
			parts = append(parts, f)
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return parts
}

// Indices returns every index expression in roots.
func Indices(roots ...Formula) []affine.Expr {
	var indices []affine.Expr
	for _, part := range Parts(roots...) {
		switch f := part.(type) {
		case Load:
			indices = append(indices, f.Offset)
		case Subscript:
			indices = append(indices, f.Index)
		case Guard:
			for b := range f.Bounds.All() {
				indices = append(indices, b.Index)
			}
		}
	}
	return indices
}

// Uses reports whether f depends on a loop.
func Uses(f Formula, loop int) bool {
	return slices.ContainsFunc(Indices(f), func(e affine.Expr) bool { return e.Uses(loop) })
}

// Substitute returns f at another point: with index[i] for dimension i.
func Substitute(f Formula, index []affine.Expr) Formula {
	return Rewrite(f, func(f Formula) Formula {
		switch f := f.(type) {
		case Load:
			return Load{f.Buffer, f.Offset.Substitute(index)}
		case Subscript:
			return Subscript{f.Index.Substitute(index)}
		case Guard:
			bounds := f.Bounds.Slice()
			for i := range bounds {
				bounds[i].Index = bounds[i].Index.Substitute(index)
			}
			return Guarded(bounds, f.Inside, f.Outside)
		}
		return f
	})
}

// Rewrite rebuilds f from the leaves up, passing each part through change.
func Rewrite(f Formula, change func(Formula) Formula) Formula {
	changed := map[Formula]Formula{}
	for _, part := range Parts(f) {
		rebuilt := part
		switch p := part.(type) {
		case Apply:
			args := p.Args.Slice()
			for i := range args {
				args[i] = changed[args[i]]
			}
			p.Args = intern.Of(args...)
			rebuilt = p
		case Guard:
			rebuilt = Guard{p.Bounds, changed[p.Inside], changed[p.Outside]}
		case Gather:
			rebuilt = Gather{p.Buffer, changed[p.Offset]}
		}
		changed[part] = change(rebuilt)
	}
	return changed[f]
}

// AsView returns the load and the bounds of an f that only reads memory, with zeros for padding.
func AsView(f Formula) (load Load, bounds []Bound, ok bool) {
	if g, padded := f.(Guard); padded && g.Outside == Zero(f.Type()) {
		f, bounds = g.Inside, g.Bounds.Slice()
	}
	load, ok = f.(Load)
	return load, bounds, ok
}
