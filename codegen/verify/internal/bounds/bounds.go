// Package bounds works out, for each element that a linalg function returns,
// the span of values that a sound kernel may give. It interprets the function
// on spans in place of numbers, lazily, so a sample costs only what it needs.
package bounds

import (
	"context"
	"sync/atomic"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/mhal"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Spans gives the span of the element at a row-major position. A scalar has position 0. It is safe for concurrent use.
type Spans func(position int) Span

// Function is the spans of one call's results.
type Function struct {
	Results []Spans
	// TotalWork is the number of times that linalg bodies run when every element is computed.
	TotalWork float64
	// LongestSum is the most terms that a float sum has.
	LongestSum int

	ctx        context.Context
	narrowSums bool
	symbols    ir.Symbols
	work       atomic.Int64
}

// Of returns the spans of what f gives for args. Nobody else may be using f's module. Sums are
// held to f32's accuracy, unless narrowSums lets those that f keeps in a narrower type have that type's.
func Of(ctx context.Context, f *ir.Op, args []eval.Value, narrowSums bool) (*Function, error) {
	spans := make([]Spans, len(args))
	for i, arg := range args {
		if spans[i] = uniform(exactly(arg.Scalar)); arg.Tensor != nil {
			spans[i] = func(position int) Span { return exactly(arg.Tensor.At(position)) }
		}
	}
	b := &Function{ctx: ctx, narrowSums: narrowSums}
	var err error
	b.Results, err = b.call(f, spans, 0)
	return b, err
}

// Work returns the number of times that linalg bodies ran during do.
func (b *Function) Work(do func()) int {
	before := b.work.Load()
	do()
	return int(b.work.Load() - before)
}

func uniform(s Span) Spans { return func(int) Span { return s } }

func unknown(op *ir.Op) error {
	return op.Errorf("has no rule for its rounding error, so the function cannot be verified")
}

// scope holds the values of one call.
type scope map[*ir.Value]Spans

func (s scope) all(values []*ir.Value) []Spans {
	spans := make([]Spans, len(values))
	for i, v := range values {
		spans[i] = s[v]
	}
	return spans
}

func (b *Function) call(f *ir.Op, args []Spans, depth int) ([]Spans, error) {
	if f.Body() == nil || depth > eval.MaxCallDepth {
		return nil, f.Errorf("has no body, or calls itself")
	}
	return b.block(f.Body(), args, scope{}, depth)
}

// block returns what a block yields for these arguments.
func (b *Function) block(block *ir.Block, args []Spans, s scope, depth int) ([]Spans, error) {
	for i, arg := range args {
		s[block.Arg(i)] = arg
	}
	for op := range block.Ops() {
		if op.Has(ir.Terminator) {
			break
		}
		results, err := b.op(op, s, depth)
		if err == nil {
			err = b.ctx.Err()
		}
		if err != nil {
			return nil, err
		}
		for i, spans := range results {
			s[op.Result(op.NumResults()-len(results)+i)] = spans // a launch's token comes first
		}
	}
	return s.all(block.Last().Operands()), b.ctx.Err()
}

func (b *Function) op(op *ir.Op, s scope, depth int) ([]Spans, error) {
	one := func(spans Spans) ([]Spans, error) { return []Spans{spans}, nil }
	switch value := op.Attr("value").(type) {
	case ir.ScalarAttr:
		return one(uniform(exactly(value.Value)))
	case ir.DenseAttr:
		return one(func(position int) Span { return exactly(value.At(position)) })
	}
	switch view := op.Def().View(op).(type) {
	case fn.Call:
		return b.call(b.symbols.Lookup(op, view.Callee()), s.all(op.Operands()), depth+1)
	case mhal.Launch:
		return b.call(b.symbols.Lookup(op, view.Callee()), s.all(view.Args()), depth+1)
	case mhal.Await:
		return nil, nil
	case scf.If:
		return b.branch(view, s, depth)
	case scf.For:
		return b.loop(view, s, depth)
	case linalg.Structured:
		return b.structured(view, s)
	case tensor.Empty:
		return one(uniform(Span{}))
	case tensor.Cast, tensor.CollapseShape, tensor.ExpandShape, tensor.Splat:
		return one(s[op.Operand(0)])
	case tensor.ExtractSlice:
		return one(extract(s[view.Source()], shapeOf(view.Source()), view.Window()))
	case tensor.InsertSlice:
		return one(insert(s[view.Source()], s[view.Dest()], shapeOf(view.Dest()), view.Window()))
	case tensor.Concat:
		whole := uniform(Span{})
		for i, w := range view.Windows() {
			whole = insert(s[op.Operand(i)], whole, shapeOf(op.Result(0)), w)
		}
		return one(whole)
	case tensor.Pad:
		border := s[view.Value()]
		if value, ok := view.Constant(); ok {
			border = uniform(exactly(value))
		}
		if border == nil {
			return nil, unknown(op)
		}
		return one(insert(s[view.Source()], border, shapeOf(op.Result(0)), view.Window()))
	}
	return loose(op, s)
}

// loose handles an op of arith or math that stands outside any linalg op.
func loose(op *ir.Op, s scope) ([]Spans, error) {
	if op.NumResults() != 1 {
		return nil, unknown(op)
	}
	var p program
	p.bind(op.Operands())
	if err := p.add(op, s); err != nil {
		return nil, err
	}
	operands, values := s.all(op.Operands()), op.Operands()
	return []Spans{remember(func(position int) Span {
		registers := p.newRegisters()
		for i, operand := range operands {
			registers[p.register[values[i]]] = operand(position)
		}
		p.run(registers, nil)
		return registers[p.register[op.Result(0)]]
	})}, nil
}

func shapeOf(v *ir.Value) []int { return ir.ShapeOf(v.Type()) }
