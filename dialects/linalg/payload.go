package linalg

import (
	"slices"

	"github.com/convir/convir/dialects/internal/elementwise"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// program is a payload of scalar arithmetic, compiled to steps on an array of registers.
type program struct {
	start    []ir.Scalar // the registers: the payload's arguments first, with constants in place
	counters []counter
	steps    []step
	yields   []int
}

type counter struct{ register, loop int }

type step struct {
	kernel   elementwise.Kernel
	operands [elementwise.MaxOperands]int
	result   int
}

// compile returns nil if the payload does more than compute with scalars.
func compile(f *eval.Frame, payload *ir.Block) *program {
	p := &program{}
	registers := map[*ir.Value]int{}
	register := func(v *ir.Value) int {
		if _, known := registers[v]; !known {
			registers[v], p.start = len(p.start), append(p.start, f.Get(v).Scalar)
		}
		return registers[v]
	}
	for _, arg := range payload.Args() {
		register(arg)
	}
	for op := range payload.Ops() {
		if op.Has(ir.Terminator) {
			for _, v := range op.Operands() {
				p.yields = append(p.yields, register(v))
			}
			break
		}
		if op.NumResults() != 1 || ir.Bits(op.Result(0).Type()) == 0 {
			return nil
		}
		result := register(op.Result(0))
		if constant, ok := ir.ConstantOf(op.Result(0)).(ir.ScalarAttr); ok {
			p.start[result] = constant.Value
		} else if index, ok := ir.As[Index](op); ok {
			p.counters = append(p.counters, counter{result, index.Loop()})
		} else if computer, ok := ir.As[elementwise.Computer](op); ok {
			s := step{kernel: computer.Kernel(), result: result}
			for i, v := range op.Operands() {
				s.operands[i] = register(v)
			}
			p.steps = append(p.steps, s)
		} else {
			return nil
		}
	}
	return p
}

func (p *program) registers() []ir.Scalar { return slices.Clone(p.start) }

// run computes yields from the arguments, which are in the first registers, at one point of the loops.
func (p *program) run(registers []ir.Scalar, point []int, yields []ir.Scalar) {
	for _, c := range p.counters {
		registers[c.register] = ir.IntScalar(int64(point[c.loop]))
	}
	for i := range p.steps {
		s := &p.steps[i]
		registers[s.result] = s.kernel(registers[s.operands[0]], registers[s.operands[1]], registers[s.operands[2]])
	}
	for i, r := range p.yields {
		yields[i] = registers[r]
	}
}

// interpret is run for a payload that did not compile.
func interpret(f *eval.Frame, payload *ir.Block, args []ir.Scalar, point []int, yields []ir.Scalar) error {
	for i, arg := range args {
		f.Set(payload.Arg(i), eval.Value{Scalar: arg})
	}
	for op := range payload.Ops() {
		if index, ok := ir.As[Index](op); ok {
			f.Set(op.Result(0), eval.Value{Scalar: ir.IntScalar(int64(point[index.Loop()]))})
		}
	}
	values, err := f.Run(payload)
	for i, v := range values {
		yields[i] = v.Scalar
	}
	return err
}
