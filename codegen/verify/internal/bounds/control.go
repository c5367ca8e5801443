package bounds

import (
	"cmp"
	"iter"
	"slices"

	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/ir"
)

// chosen returns the span of a value that is one of two, under a condition that rounding may leave open.
func chosen(t ir.Type, condition, then, otherwise Span) Span {
	switch float := ir.IsFloat(ir.ElemOf(t)); {
	case !condition.isPoint():
		return then.including(float, otherwise.Low).including(float, otherwise.High)
	case condition.Low != 0:
		return then
	}
	return otherwise
}

// counters yields the values of a loop's counter.
func counters(lower, upper, step Span) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for i := lower.Low.Int(); i < upper.Low.Int() && step.Low.Int() > 0 && yield(exactly(ir.IntScalar(i))); i += step.Low.Int() {
		}
	}
}

// branch gives the results of an scf.if that stands outside any linalg op.
func (b *Function) branch(op scf.If, s scope, depth int) ([]Spans, error) {
	if op.NumResults() == 0 {
		return nil, nil
	}
	results, err := b.block(op.Regions()[0].Entry(), nil, s, depth)
	if err != nil {
		return nil, err
	}
	otherwise, err := b.block(op.Regions()[1].Entry(), nil, s, depth)
	condition := s[op.Operand(0)](0)
	for i := range otherwise {
		then := results[i]
		results[i] = func(position int) Span {
			return chosen(op.Result(i).Type(), condition, then(position), otherwise[i](position))
		}
	}
	return results, err
}

// loop gives the results of an scf.for that stands outside any linalg op.
func (b *Function) loop(op scf.For, s scope, depth int) (carried []Spans, err error) {
	carried = s.all(op.Inits())
	for i := range counters(s[op.Lower()](0), s[op.Upper()](0), s[op.Step()](0)) {
		if carried, err = b.block(op.Body(), append([]Spans{uniform(i)}, carried...), s, depth); err != nil {
			return nil, err
		}
	}
	return carried, nil
}

// region compiles a block within the program. Running it gives what the block yields for those arguments.
func (p *program) region(b *ir.Block, outside scope) (func(registers []Span, point []int, args ...Span) []Span, error) {
	outer := p.code
	defer func() { p.code = outer }()
	p.code = nil
	first := len(p.initial)
	p.bind(b.Args())
	for op := b.First(); op != b.Last(); op = op.Next() {
		if err := p.add(op, outside); err != nil {
			return nil, err
		}
	}
	inner, yields := program{code: p.code}, p.useAll(b.Last().Operands(), outside)
	return func(registers []Span, point []int, args ...Span) []Span {
		copy(registers[first:], args)
		inner.run(registers, point)
		return read(registers, yields)
	}, nil
}

func read(registers []Span, which []int) []Span {
	spans := make([]Span, len(which))
	for i, register := range which {
		spans[i] = registers[register]
	}
	return spans
}

func (p *program) addBranch(op scf.If, outside scope) error {
	if op.NumResults() == 0 {
		return nil
	}
	then, badThen := p.region(op.Regions()[0].Entry(), outside)
	otherwise, badOtherwise := p.region(op.Regions()[1].Entry(), outside)
	condition, types := p.use(op.Operand(0), outside), ir.TypesOf(op.Results())
	first := len(p.initial)
	p.bind(op.Results())
	p.code = append(p.code, func(registers []Span, point []int) {
		a, b := then(registers, point), otherwise(registers, point)
		for i, t := range types {
			registers[first+i] = chosen(t, registers[condition], a[i], b[i])
		}
	})
	return cmp.Or(badThen, badOtherwise)
}

func (p *program) addLoop(op scf.For, outside scope) error {
	body, err := p.region(op.Body(), outside)
	bounds, inits := p.useAll([]*ir.Value{op.Lower(), op.Upper(), op.Step()}, outside), p.useAll(op.Inits(), outside)
	first := len(p.initial)
	p.bind(op.Results())
	p.code = append(p.code, func(registers []Span, point []int) {
		carried := read(registers, inits)
		for i := range counters(registers[bounds[0]], registers[bounds[1]], registers[bounds[2]]) {
			carried = body(registers, point, slices.Insert(carried, 0, i)...)
		}
		copy(registers[first:], carried)
	})
	return err
}
