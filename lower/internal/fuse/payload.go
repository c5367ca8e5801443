package fuse

import (
	"cmp"
	"slices"
	"strings"

	affineops "github.com/convir/convir/dialects/affine"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/intern"
)

// payload turns scalar ops into formulas over one index space.
type payload struct {
	g      *graph
	outer  scope
	point  []affine.Expr
	values map[*ir.Value]Formula
	ready  int // tasks that must have run, for the outer values that were read
}

func newPayload(g *graph, outer scope, point []affine.Expr) *payload {
	return &payload{g: g, outer: outer, point: point, values: map[*ir.Value]Formula{}}
}

// block returns what a block yields for these arguments.
func (p *payload) block(b *ir.Block, args []Formula) ([]Formula, error) {
	for i, arg := range args {
		p.values[b.Arg(i)] = arg
	}
	for op := b.First(); op != b.Last(); op = op.Next() {
		if slices.ContainsFunc(op.Results(), isNoScalar) {
			return nil, op.Locate(errNoKernel)
		}
		results, err := p.op(op)
		if err = cmp.Or(err, p.g.count()); err != nil {
			return nil, op.Locate(err)
		}
		for i, f := range results {
			p.values[op.Result(i)] = f
		}
	}
	return p.formulas(b.Last().Operands()), b.Last().Locate(p.g.count())
}

func isNoScalar(v *ir.Value) bool { return ir.Bits(v.Type()) == 0 }

func (p *payload) formulas(values []*ir.Value) []Formula {
	formulas := make([]Formula, len(values))
	for i, v := range values {
		if formulas[i] = p.values[v]; formulas[i] == nil {
			formulas[i] = p.read(p.outer[v], p.point[:len(p.outer[v].shape)])
		}
	}
	return formulas
}

func (p *payload) read(a *array, index []affine.Expr) Formula {
	f := p.g.read(a, index)
	p.ready = max(p.ready, a.ready)
	return f
}

func (p *payload) op(op *ir.Op) ([]Formula, error) {
	switch view := op.Def().View(op).(type) {
	case linalg.Index:
		return []Formula{Subscript{p.point[view.Loop()]}}, nil
	case affineops.Apply:
		return []Formula{applyMap(view.Map(), p.formulas(op.Operands()))}, nil
	case tensor.Splat:
		return p.formulas(op.Operands()), nil
	case tensor.Extract:
		if source := p.outer[op.Operand(0)]; source != nil {
			return []Formula{p.extract(source, p.formulas(op.Operands()[1:]))}, nil
		}
	case scf.If:
		condition := p.formulas(op.Operands())[0]
		return branch(view, p.block, func(then, otherwise Formula) Formula { return selected(condition, then, otherwise) })
	case scf.For:
		bounds := p.formulas([]*ir.Value{view.Lower(), view.Upper(), view.Step()})
		return unroll(view, bounds, p.formulas(view.Inits()), func(i Constant) Formula { return i }, p.block)
	case fn.Call:
		if !slices.ContainsFunc(op.Operands(), isNoScalar) {
			return inline(p.g, p.g.symbols.Lookup(op, view.Callee()), p.formulas(op.Operands()), p.block)
		}
	}
	dialect, _, _ := strings.Cut(op.Name(), ".")
	if dialect != "arith" && dialect != "math" || op.NumResults() != 1 {
		return nil, errNoKernel
	}
	if value, ok := ir.ConstantOf(op.Result(0)).(ir.ScalarAttr); ok {
		return []Formula{Constant{value}}, nil
	}
	return []Formula{Apply{op.Def(), op.Attrs, ir.ElemOf(op.Result(0).Type()), intern.Of(p.formulas(op.Operands())...)}}, nil
}

func (p *payload) extract(source *array, subscripts []Formula) Formula {
	if index, ok := asIndex(subscripts); ok {
		bounds := make([]Bound, len(index))
		for i := range index {
			bounds[i] = Bound{index[i], source.shape[i]}
		}
		return Guarded(bounds, p.read(source, index), Zero(source.elem))
	}
	if _, stored := source.formula.(Load); !stored {
		p.g.spill(source)
	}
	load := p.read(source, pointOf(source.shape)).(Load)
	return Gather{load.Buffer, evaluate(load.Offset, func(a affine.Atom) Formula { return subscripts[a.Pos] })}
}

// asIndex returns formulas as index expressions, if no data enters them.
func asIndex(formulas []Formula) ([]affine.Expr, bool) {
	index := make([]affine.Expr, len(formulas))
	for i, f := range formulas {
		switch f := f.(type) {
		case Subscript:
			index[i] = f.Index
		case Constant:
			index[i] = affine.Const(int(f.Value.Value.Int()))
		default:
			return nil, false
		}
	}
	return index, true
}

func applyMap(m affine.Map, args []Formula) Formula {
	position := func(a affine.Atom) int {
		if a.Kind == affine.KindSymbol {
			return m.NumDims + a.Pos
		}
		return a.Pos
	}
	if index, ok := asIndex(args); ok {
		return Subscript{m.Results()[0].Replace(func(a affine.Atom) affine.Expr { return index[position(a)] })}
	}
	return evaluate(m.Results()[0], func(a affine.Atom) Formula { return args[position(a)] })
}

// evaluate spells e in scalar ops, for variables that depend on data.
func evaluate(e affine.Expr, variable func(affine.Atom) Formula) Formula {
	number := func(n int) Formula { return Constant{ir.Int(ir.Index, n)} }
	sum := number(e.Constant())
	for _, t := range e.Terms() {
		var atom Formula
		if t.Kind == affine.KindDim || t.Kind == affine.KindSymbol {
			atom = variable(t.Atom)
		} else {
			dividend := evaluate(t.Dividend(), variable)
			if atom = Op(arith.FloorDivSIOp, ir.Index, dividend, number(t.Divisor)); t.Kind == affine.KindMod {
				atom = Op(arith.SubIOp, ir.Index, dividend, Op(arith.MulIOp, ir.Index, atom, number(t.Divisor)))
			}
		}
		sum = Add(sum, Op(arith.MulIOp, ir.Index, atom, number(t.Coef)))
	}
	return sum
}
