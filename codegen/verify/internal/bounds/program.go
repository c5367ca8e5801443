package bounds

import (
	"slices"

	"github.com/convir/convir/dialects/affine"
	"github.com/convir/convir/dialects/linalg"
	"github.com/convir/convir/dialects/scf"
	"github.com/convir/convir/dialects/tensor"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// program is scalar code, ready to run on spans. Each value has a register.
type program struct {
	register map[*ir.Value]int
	initial  []Span // of each register; constants and values from outside keep theirs
	code     []func(registers []Span, point []int)
	// flushes says that f16 subnormals may count as zero, as they do on some matrix units.
	flushes bool
}

// bind gives registers to values that the caller will set.
func (p *program) bind(values []*ir.Value) {
	for _, v := range values {
		p.define(v, Span{})
	}
}

func (p *program) define(v *ir.Value, initial Span) int {
	if p.register == nil {
		p.register = map[*ir.Value]int{}
	}
	p.register[v], p.initial = len(p.initial), append(p.initial, initial)
	return p.register[v]
}

// use returns the register of a scalar, which may come from outside the program.
func (p *program) use(v *ir.Value, outside scope) int {
	if register, ok := p.register[v]; ok {
		return register
	}
	return p.define(v, outside[v](0))
}

func (p *program) useAll(values []*ir.Value, outside scope) []int {
	registers := make([]int, len(values))
	for i, v := range values {
		registers[i] = p.use(v, outside)
	}
	return registers
}

func (p *program) add(op *ir.Op, outside scope) error {
	switch view := op.Def().View(op).(type) {
	case scf.If:
		return p.addBranch(view, outside)
	case scf.For:
		return p.addLoop(view, outside)
	}
	if op.NumResults() != 1 {
		return unknown(op)
	}
	if constant, ok := ir.ConstantOf(op.Result(0)).(ir.ScalarAttr); ok {
		p.define(op.Result(0), exactly(constant.Value))
		return nil
	}
	result := p.define(op.Result(0), Span{})
	var code func(registers []Span, point []int)
	switch view := op.Def().View(op).(type) {
	case linalg.Index:
		loop := view.Loop()
		code = func(registers []Span, point []int) { registers[result] = exactly(ir.IntScalar(int64(point[loop]))) }
	case affine.Apply:
		m, operands := view.Map(), p.useAll(op.Operands(), outside)
		apply := m.Results()[0].Compile()
		code = func(registers []Span, _ []int) {
			values := integers(registers, operands)
			registers[result] = exactly(ir.IntScalar(int64(apply(values[:m.NumDims], values[m.NumDims:]))))
		}
	case tensor.Extract:
		source, shape, subscripts := outside[view.Source()], shapeOf(view.Source()), p.useAll(view.Subscripts(), outside)
		if source == nil {
			return unknown(op)
		}
		strides := eval.RowMajor(shape)
		code = func(registers []Span, _ []int) {
			position := 0
			for d, i := range integers(registers, subscripts) {
				position += min(max(i, 0), shape[d]-1) * strides[d]
			}
			registers[result] = source(position)
		}
	default:
		s, err := newStep(op, func(v *ir.Value) int { return p.use(v, outside) })
		if err != nil {
			return err
		}
		if p.flushes && op.Name() == "arith.extf" && op.Operand(0).Type() == ir.F16 {
			s.leastNormal = 0x1p-14
		}
		code = s.run
	}
	p.code = append(p.code, code)
	return nil
}

func integers(registers []Span, which []int) []int {
	values := make([]int, len(which))
	for i, register := range which {
		values[i] = int(registers[register].Low.Int())
	}
	return values
}

func (p *program) newRegisters() []Span { return slices.Clone(p.initial) }

func (p *program) run(registers []Span, point []int) {
	for _, code := range p.code {
		code(registers, point)
	}
}
