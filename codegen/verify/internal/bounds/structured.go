package bounds

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// nest computes one result of a linalg op. Its body's arguments have the first registers.
type nest struct {
	*Function
	program
	sizes    []int
	inputs   int
	operands []access // the inputs that the body reads, then every init
	yields   []int    // registers

	slot  int   // which result
	shape []int // the result's
	// Each dimension of the result either fixes a loop, or is an expression that points of the free loops must meet.
	fixes []int
	meets []func(point, _ []int) int
	free  []int

	// If the result is a plain sum of floats, term is the register of what each point adds, and otherwise -1.
	term     int
	roundoff float64
	elem     ir.FloatType
}

type access struct {
	register int
	spans    Spans
	position func(point, _ []int) int
}

func (b *Function) structured(op linalg.Structured, s scope) ([]Spans, error) {
	if op.Generic().NumResults() != len(op.Inits()) {
		return nil, unknown(op.Generic())
	}
	if spans := copied(op, s); spans != nil {
		return []Spans{spans}, nil
	}
	var results []Spans
	for slot := range op.Inits() {
		n, err := b.newNest(op, s, slot)
		if err != nil {
			return nil, err
		}
		results = append(results, remember(n.at))
		work := 1.0
		for _, size := range n.sizes {
			work *= float64(size)
		}
		if b.TotalWork += work; n.term >= 0 {
			b.LongestSum = max(b.LongestSum, int(work)/max(affine.Product(n.shape), 1))
		}
	}
	return results, nil
}

// positionOf returns the row-major position that a map gives in an operand.
func positionOf(operand *ir.Value, m affine.Map) affine.Expr {
	position, strides := affine.Const(0), eval.RowMajor(shapeOf(operand))
	for d, e := range m.Results() {
		position = position.Add(e.Mul(strides[d]))
	}
	return position
}

// copied returns the result of an op that only fills, transposes or broadcasts, and nil for any other.
func copied(op linalg.Structured, s scope) Spans {
	body, maps := op.Generic().Body(), op.Maps()
	if len(op.Inits()) != 1 || body.First() != body.Last() {
		return nil
	}
	loops, ok := maps[len(maps)-1].Picked()
	yielded := body.Last().Operand(0)
	if !ok || len(loops) != len(op.LoopSizes()) || yielded.Block() != body || yielded.Index() >= len(op.Inputs()) {
		return nil
	}
	source := op.Inputs()[yielded.Index()]
	position, strides := positionOf(source, maps[yielded.Index()]), make([]int, len(loops))
	for d, loop := range loops {
		if strides[d], ok = position.Coef(loop); !ok {
			return nil
		}
	}
	return strided(s[source], position.Constant(), shapeOf(op.Inits()[0]), strides)
}

func (b *Function) newNest(op linalg.Structured, s scope, slot int) (*nest, error) {
	body, maps := op.Generic().Body(), op.Maps()
	n := &nest{Function: b, sizes: op.LoopSizes(), slot: slot, shape: shapeOf(op.Inits()[slot]), term: -1}
	n.bind(body.Args())
	for i, operand := range slices.Concat(op.Inputs(), op.Inits()) {
		if input := i < len(op.Inputs()); !input || body.Arg(i).IsUsed() {
			n.operands = append(n.operands, access{i, s[operand], positionOf(operand, maps[i]).Compile()})
		}
	}
	n.inputs = len(n.operands) - len(op.Inits())
	n.sortLoops(maps[len(op.Inputs())+slot])

	addition, term := sumOf(body.Last().Operand(slot), body.Arg(len(op.Inputs())+slot))
	if len(n.free) == 0 {
		addition = nil
	}
	n.flushes = addition != nil
	for inner := range body.Ops() {
		if inner == addition {
			n.define(inner.Result(0), Span{})
		} else if !inner.Has(ir.Terminator) {
			if err := n.add(inner, s); err != nil {
				return nil, err
			}
		}
	}
	n.yields = n.useAll(body.Last().Operands(), s)
	if addition != nil {
		n.term, n.elem = n.use(term, s), term.Type().(ir.FloatType)
		n.roundoff = b.roundoffOfSum(n.elem, op.Inputs())
	}
	return n, nil
}

func (n *nest) sortLoops(output affine.Map) {
	for _, e := range output.Results() {
		loop, plain := e.AsDim()
		if !plain || slices.Contains(n.fixes, loop) {
			loop = -1
		}
		n.fixes, n.meets = append(n.fixes, loop), append(n.meets, e.Compile())
	}
	for loop := range n.sizes {
		if !slices.Contains(n.fixes, loop) {
			n.free = append(n.free, loop)
		}
	}
}

// sumOf returns the addition and its term if yielded is accumulator + term, and nothing else depends on either.
func sumOf(yielded, accumulator *ir.Value) (*ir.Op, *ir.Value) {
	if op := yielded.Op(); op != nil && op.Def() == arith.AddFOp && yielded.HasOneUse() && accumulator.HasOneUse() {
		if i := slices.Index(op.Operands(), accumulator); i >= 0 {
			return op, op.Operand(1 - i)
		}
	}
	return nil, nil
}

func (b *Function) roundoffOfSum(elem ir.FloatType, inputs []*ir.Value) float64 {
	u := workingRoundoff(elem)
	if b.narrowSums {
		u = roundoff(elem)
	}
	wide := func(v *ir.Value) bool { t := ir.ElemOf(v.Type()); return !ir.IsFloat(t) || ir.Bits(t) > 8 }
	if len(inputs) > 1 && !slices.ContainsFunc(inputs, wide) {
		u = max(u, fp8Roundoff)
	}
	return u
}

// at runs the body at every point that writes the element at a position.
func (n *nest) at(position int) Span {
	point, index := make([]int, len(n.sizes)), make([]int, len(n.shape))
	for d, rest := len(index)-1, position; d >= 0; d-- {
		index[d], rest = rest%n.shape[d], rest/n.shape[d]
		if n.fixes[d] >= 0 {
			point[n.fixes[d]] = index[d]
		}
	}
	registers, inits := n.newRegisters(), n.operands[n.inputs:]
	for slot, init := range inits {
		if slot == n.slot {
			registers[init.register] = init.spans(position)
		} else {
			registers[init.register] = init.spans(init.position(point, nil))
		}
	}
	own := inits[n.slot].register
	var total sum
	total.add(registers[own])

	points, irregular := 0, slices.Contains(n.fixes, -1)
	carried := make([]Span, len(inits))
	for more := !slices.Contains(n.sizes, 0); more; more = n.advance(point) {
		if points++; points%(1<<12) == 0 && n.ctx.Err() != nil {
			break
		}
		if irregular && !n.writes(point, index) {
			continue
		}
		for _, in := range n.operands[:n.inputs] {
			registers[in.register] = in.spans(in.position(point, nil))
		}
		n.run(registers, point)
		if n.term >= 0 {
			total.add(registers[n.term])
			continue
		}
		for slot := range inits {
			carried[slot] = registers[n.yields[slot]]
		}
		copy(registers[inits[0].register:], carried)
	}
	n.work.Add(int64(points))
	if n.term >= 0 {
		return total.span(n.roundoff).storedAs(n.elem)
	}
	return registers[own]
}

func (n *nest) writes(point, index []int) bool {
	for d, loop := range n.fixes {
		if loop < 0 && n.meets[d](point, nil) != index[d] {
			return false
		}
	}
	return true
}

// advance steps the free loops, the last fastest, and reports whether there is another point.
func (n *nest) advance(point []int) bool {
	for _, loop := range slices.Backward(n.free) {
		if point[loop]++; point[loop] < n.sizes[loop] {
			return true
		}
		point[loop] = 0
	}
	return false
}
