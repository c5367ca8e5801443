package fuse

import (
	"slices"

	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// nest is a linalg op with its operands' arrays: inputs, then inits.
type nest struct {
	op       *ir.Op
	scope    scope
	operands []*array
	maps     []affine.Map
	inputs   int
	loops    []Loop
}

// structured returns the arrays of a linalg op's results.
func (g *graph) structured(op linalg.Structured, s scope) ([]*array, error) {
	n := nest{
		op: op.Generic(), scope: s, operands: s.arrays(slices.Concat(op.Inputs(), op.Inits())),
		maps: op.Maps(), inputs: len(op.Inputs()), loops: parallelLoops(op.LoopSizes()),
	}
	if n.op.NumResults() != len(op.Inits()) {
		return nil, errNoKernel
	}
	// The output maps decide what may run in parallel. The iterator types are not trusted, for
	// they may call a loop parallel although its points write the same element.
	regular, reduces := true, false
	for _, m := range n.maps[n.inputs:] {
		_, picks := m.Picked()
		regular = regular && picks
		for loop := range n.loops {
			if !slices.Contains(m.Results(), affine.Dim(loop)) {
				n.loops[loop].Reduced, reduces = true, true
			}
		}
	}
	for _, m := range n.maps[n.inputs:] {
		regular = regular && !slices.ContainsFunc(m.Results(), func(e affine.Expr) bool {
			loop, _ := e.AsDim()
			return n.loops[loop].Reduced
		})
	}
	switch {
	case !regular:
		return g.inPlace(n)
	case reduces:
		return g.reduction(n)
	}
	if results, fused, err := g.epilogue(n); fused || err != nil {
		return results, err
	}
	return g.elementwise(n)
}

// isRead reports whether the payload looks at operand i.
func (n nest) isRead(i int) bool { return n.op.Body().Arg(i).IsUsed() }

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
	for i, result := range n.op.Results() {
		point, _ := invert(n.maps[n.inputs+i], pointOf(ir.ShapeOf(result.Type())))
		yielded, ready, err := g.evaluate(n, point, nil)
		if err != nil {
			return nil, err
		}
		results = append(results, arrayOf(result.Type(), yielded[i], ready))
	}
	return results, nil
}

// invert returns the point that a permutation takes to index.
func invert(m affine.Map, index []affine.Expr) ([]affine.Expr, bool) {
	picked, ok := m.Picked()
	if !ok || len(picked) != m.NumDims {
		return nil, false
	}
	point := make([]affine.Expr, m.NumDims)
	for i, loop := range picked {
		point[loop] = index[i]
	}
	return point, true
}

// reduction opens a task, whose results stay in its registers until something else needs them.
func (g *graph) reduction(n nest) ([]*array, error) {
	t := &Task{Loops: n.loops, PerfConfig: n.op.TextAttr("perf_config")}
	point := t.Point()
	carried := map[int]Formula{}
	for slot, init := range n.operands[n.inputs:] {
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
	for slot, result := range n.op.Results() {
		i := n.inputs + slot
		results = append(results, arrayOfPieces(result.Type(), []piece{{task, n.maps[i].Apply(point), carried[i]}}))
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
	for slot, result := range n.op.Results() {
		element := current[n.inputs+slot].(Load)
		t.Stores = append(t.Stores, Store{Buffer: element.Buffer, Offset: element.Offset, Value: yielded[slot]})
		results = append(results, arrayOf(result.Type(), n.operands[n.inputs+slot].formula, ready))
	}
	return results, nil
}
