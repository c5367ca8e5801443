package fuse

import (
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir/affine"
)

// structured returns the arrays of a linalg op's results.
func (g *graph) structured(op linalg.Structured, s scope) ([]*array, error) {
	n := nest{
		op: op.Generic(), scope: s, operands: s.arrays(slices.Concat(op.Inputs(), op.Inits())),
		maps: slices.Clone(op.Maps()), inputs: len(op.Inputs()), loops: parallelLoops(op.LoopSizes()),
	}
	if n.op.NumResults() != len(op.Inits()) {
		return nil, errNoKernel
	}
	if !n.markReduced(op.Iterators()) {
		return g.inPlace(n)
	}
	dests, places := slices.Clone(n.inits()), make([]place, len(n.inits()))
	for slot, dest := range dests {
		if _, whole := n.invert(n.inputs+slot, pointOf(dest.shape)); !whole {
			places[slot] = g.compact(n, n.inputs+slot)
		}
	}
	results, err := g.regular(n)
	for slot := range results {
		if places[slot] != nil {
			results[slot] = g.insert(results[slot], dests[slot], places[slot])
		}
	}
	return results, err
}

// compact gives an op that scatters into init i an init of its own, with a dimension
// for each loop. It returns where in the old init each element of the new one belongs.
func (g *graph) compact(n nest, i int) place {
	dest, scatter := n.operands[i], n.maps[i]
	own := &array{elem: dest.elem, formula: Zero(dest.elem)}
	subscripts := make([]affine.Expr, len(n.loops))
	for d, loop := range n.loops {
		if own.shape = append(own.shape, 1); !loop.Reduced {
			own.shape[d], subscripts[d] = loop.Size, affine.Dim(d)
		}
	}
	if n.isRead(i) {
		own.formula = g.read(dest, scatter.Apply(pointOf(own.shape)))
		own.ready = dest.ready
	}
	n.operands[i], n.maps[i] = own, affine.NewMap(len(n.loops), 0, subscripts...)
	return scatter.Apply
}

// regular serves an op whose outputs have an element for each point of the parallel loops.
func (g *graph) regular(n nest) ([]*array, error) {
	if slices.ContainsFunc(n.loops, func(l Loop) bool { return l.Reduced }) {
		return g.reduction(n)
	}
	if results, fused, err := g.epilogue(n); fused || err != nil {
		return results, err
	}
	return g.elementwise(n)
}

// evaluate returns what the payload yields at point. Where known has an operand's element, it is not read.
func (g *graph) evaluate(n nest, point []affine.Expr, known map[int]Formula) (yielded []Formula, ready int, err error) {
	body := newPayload(g, n.scope, point)
	args := make([]Formula, len(n.operands))
	for i, a := range n.operands {
		if args[i] = known[i]; args[i] == nil && n.isRead(i) {
			args[i] = body.read(a, n.maps[i].Apply(point))
		}
	}
	yielded, err = body.block(n.op.Body(), args)
	return yielded, body.ready, err
}

// elementwise makes each result a formula, to be evaluated by whoever reads it.
func (g *graph) elementwise(n nest) ([]*array, error) {
	var results []*array
	for slot, init := range n.inits() {
		point, _ := n.invert(n.inputs+slot, pointOf(init.shape))
		yielded, ready, err := g.evaluate(n, point, nil)
		if err != nil {
			return nil, err
		}
		results = append(results, init.withFormula(yielded[slot], ready))
	}
	return results, nil
}

// reduction opens a task, whose results stay in its registers until something else needs them.
func (g *graph) reduction(n nest) ([]*array, error) {
	t := &Task{Loops: n.loops, PerfConfig: n.op.TextAttr("perf_config")}
	point := t.Point()
	carried := map[int]Formula{}
	for slot, init := range n.inits() {
		carried[n.inputs+slot] = Carried{slot, init.elem}
		t.Init = append(t.Init, g.read(init, n.maps[n.inputs+slot].Apply(point)))
	}
	var err error
	if t.Step, _, err = g.evaluate(n, point, carried); err != nil {
		return nil, err
	}
	if sum, ok := t.recognizeProduct(n.maps[:n.inputs]); ok {
		carried[n.inputs] = sum
	}
	task := g.add(t)
	var results []*array
	for slot, init := range n.inits() {
		i := n.inputs + slot
		results = append(results, init.withPieces([]piece{{task, n.maps[i].Apply(point), carried[i]}}))
	}
	return results, nil
}

// inPlace serves any other op: it copies the inits to temporaries and updates them there.
func (g *graph) inPlace(n nest) ([]*array, error) {
	t := &Task{Loops: n.loops, InPlace: true}
	point := t.Point()
	current := map[int]Formula{}
	for i := n.inputs; i < len(n.operands); i++ {
		copied := *n.operands[i]
		g.spill(&copied)
		n.operands[i] = &copied
		current[i] = g.read(&copied, n.maps[i].Apply(point))
	}
	yielded, _, err := g.evaluate(n, point, current)
	if err != nil {
		return nil, err
	}
	ready := g.add(t) + 1
	var results []*array
	for slot, init := range n.inits() {
		element := current[n.inputs+slot].(Load)
		t.Stores = append(t.Stores, Store{Buffer: element.Buffer, Offset: element.Offset, Value: yielded[slot]})
		results = append(results, init.withFormula(init.formula, ready))
	}
	return results, nil
}
