package migraphxtest

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// generic adds a linalg.generic with random maps and a random payload. Its first input gives the loops their sizes.
func (d *linalgDrawer) generic() []whole {
	first := d.pool[len(d.pool)-1]
	if len(first.shape()) > 4 || d.IntN(2) == 0 {
		first = d.operand(d.sizes(d.between(0, 4)))
	}
	order := d.Perm(len(first.shape()))
	loops := make([]int, len(order))
	for i, loop := range order {
		loops[loop] = first.shape()[i]
	}
	maps, operands := []affine.Map{affine.Projection(len(loops), order...)}, []whole{first}
	for range d.IntN(3) {
		maps = append(maps, d.indexingMap(loops, 2))
	}
	inputs := len(maps)
	if maps = append(maps, d.indexingMap(loops, 6)); d.IntN(4) == 0 {
		maps = append(maps, pick(d.drawer, maps[inputs], d.indexingMap(loops, 6)))
	}
	values := []*ir.Value{first.Value}
	for _, m := range maps[1:] {
		x := d.operand(spanned(m, loops))
		operands, values = append(operands, x), append(values, x.Value)
	}
	iterators := make([]linalg.Iterator, len(loops))
	for loop := range loops {
		if slices.ContainsFunc(maps[inputs:], func(m affine.Map) bool { return !slices.Contains(m.Results(), affine.Dim(loop)) }) {
			iterators[loop] = linalg.Reduction
		}
	}
	table, results := d.operand([]int{7}), slices.Clone(operands[inputs:])
	op := linalg.NewGeneric(d.b, values[:inputs], values[inputs:], maps, iterators, func(b *ir.Builder, args []*ir.Value) (yields []*ir.Value) {
		p := payloadDrawer{d.drawer, d.elem, loops, table, nil}
		for i, arg := range args[:inputs] {
			p.leaves = append(p.leaves, whole{arg, operands[i].bound})
		}
		for i, old := range args[inputs:] {
			term := p.term(b, 2)
			yields = append(yields, p.combine(b, old, term.Value))
			results[i].bound += term.bound * float64(affine.Product(loops))
		}
		return yields
	})
	for i := range results {
		results[i].Value = op.Result(i)
	}
	return results
}

// indexingMap picks some loops in some order. One subscript in so many is not a plain loop.
func (d drawer) indexingMap(loops []int, oneIn int) affine.Map {
	var subscripts []affine.Expr
	for _, loop := range d.Perm(len(loops))[:pick(d, len(loops), d.between(0, len(loops)))] {
		e := affine.Dim(loop)
		if d.IntN(oneIn) == 0 {
			e = pick(d, affine.Const(d.IntN(2)), e.Mul(2).Plus(1), e.Mul(-1).Plus(loops[loop]-1),
				e.Add(affine.Dim(d.IntN(len(loops)))), e.FloorDiv(2), e.Plus(1).Mod(3))
		}
		subscripts = append(subscripts, e)
	}
	if d.IntN(oneIn) == 0 {
		subscripts = slices.Insert(subscripts, d.between(0, len(subscripts)), affine.Const(0))
	}
	return affine.NewMap(len(loops), 0, subscripts...)
}

type payloadDrawer struct {
	drawer
	elem   ir.Type
	loops  []int
	table  whole // a tensor from outside, to look things up in
	leaves []whole
}

func (p payloadDrawer) either(floats, integers *ir.OpDef) *ir.OpDef {
	if ir.IsFloat(p.elem) {
		return floats
	}
	return integers
}

// combine returns an output's next value. Some choices depend on the order of the steps.
func (p payloadDrawer) combine(b *ir.Builder, old, term *ir.Value) *ir.Value {
	switch p.IntN(6) {
	case 0, 1:
		return arith.Add(b, old, term)
	case 2:
		return arith.Apply(b, p.either(arith.MaximumFOp, arith.MinSIOp), term, old)
	case 3:
		return arith.Apply(b, p.either(arith.SubFOp, arith.SubIOp), term, old)
	}
	return term
}

func (p payloadDrawer) term(b *ir.Builder, depth int) whole {
	if depth == 0 || p.IntN(4) == 0 {
		return p.leaf(b)
	}
	x, y := p.term(b, depth-1), p.term(b, depth-1)
	switch p.IntN(6) {
	case 0, 1:
		return whole{arith.Mul(b, x.Value, y.Value), max(x.bound, 1) * max(y.bound, 1)}
	case 2:
		return whole{arith.Apply(b, p.either(arith.MinNumFOp, arith.DivSIOp), x.Value, y.Value), max(x.bound, y.bound)}
	case 3:
		branch := func(v whole) func(*ir.Builder) []*ir.Value {
			return func(b *ir.Builder) []*ir.Value { return []*ir.Value{arith.Add(b, v.Value, v.Value)} }
		}
		odd := arith.Convert(b, arith.Convert(b, x.Value, p.elem, ir.I32), ir.I32, ir.I1)
		return whole{scf.NewIf(b, odd, branch(x), branch(y)).Result(0), 2 * max(x.bound, y.bound)}
	case 4:
		sum := scf.NewFor(b, arith.Index(b, 1), arith.Index(b, 6), arith.Index(b, 2), []*ir.Value{x.Value},
			func(b *ir.Builder, i *ir.Value, sum []*ir.Value) []*ir.Value {
				return []*ir.Value{arith.Add(b, sum[0], tensor.NewExtract(b, p.table.Value, i))}
			})
		return whole{sum.Result(0), x.bound + 3*p.table.bound}
	}
	return whole{arith.Add(b, x.Value, y.Value), x.bound + y.bound}
}

func (p payloadDrawer) leaf(b *ir.Builder) whole {
	x := pick(p.drawer, p.leaves...)
	switch kind := p.IntN(10); {
	case kind == 0 && len(p.loops) > 0:
		loop := p.IntN(len(p.loops))
		counter := arith.Cast(b, arith.IndexCastOp, linalg.NewIndex(b, loop), ir.I32)
		return whole{arith.Convert(b, counter, ir.I32, p.elem), float64(p.loops[loop])}
	case kind == 1:
		at := arith.Apply(b, arith.RemUIOp, arith.Convert(b, x.Value, p.elem, ir.I32), arith.Int(b, ir.I32, p.table.shape()[0]))
		return whole{tensor.NewExtract(b, p.table.Value, arith.Cast(b, arith.IndexCastOp, at, ir.Index)), max(p.table.bound, x.bound)}
	}
	return x
}
