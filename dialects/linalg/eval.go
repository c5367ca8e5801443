package linalg

import (
	"fmt"
	"slices"

	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/ir/eval"
)

// Eval runs the loops in their order, rounding as the payload does. Where each element of
// a tensor result has a reduction to itself, it is computed only when it is asked for.
func (op structured) Eval(f *eval.Frame) error {
	e := evaluation{op: op, frame: f, maps: op.Maps(), sizes: op.LoopSizes(), inputs: op.numInputs(), program: compile(f, op.Body())}
	if inner, ok := e.innerLoops(); ok && e.program != nil && !op.HasEffects() {
		return e.onDemand(inner)
	}
	return e.inOrder()
}

type evaluation struct {
	op      structured
	frame   *eval.Frame
	maps    []affine.Map
	sizes   []int
	inputs  int
	program *program
}

// cursor finds an operand's element at a point of the loops.
type cursor struct {
	offset func(point, _ []int) int
	at     func(offset int) ir.Scalar
}

func (c cursor) read(point []int) ir.Scalar { return c.at(c.offset(point, nil)) }

func (e *evaluation) cursors(operands []eval.Value) []cursor {
	cursors := make([]cursor, len(operands))
	for i, v := range operands {
		var offset affine.Expr
		var strides []int
		switch {
		case v.Buffer != nil:
			offset, strides = affine.Const(v.Buffer.Offset), v.Buffer.Strides
			cursors[i].at = func(offset int) ir.Scalar { return v.Buffer.Data[offset] }
		case v.Tensor != nil:
			strides, cursors[i].at = eval.RowMajor(v.Tensor.Shape), v.Tensor.At
		default:
			cursors[i].at = func(int) ir.Scalar { return v.Scalar }
		}
		for d, subscript := range e.maps[i].Results() {
			offset = offset.Add(subscript.Mul(strides[d]))
		}
		cursors[i].offset = offset.Compile()
	}
	return cursors
}

// innerLoops returns the loops that subscript no init, if each of the others is a plain subscript of every init.
func (e *evaluation) innerLoops() ([]int, bool) {
	var outer []int
	for i, m := range e.maps[e.inputs:] {
		picked, ok := m.Picked()
		if slices.Sort(picked); !ok || i > 0 && !slices.Equal(picked, outer) {
			return nil, false
		}
		outer = picked
	}
	return slices.DeleteFunc(shapes.Iota(0, len(e.sizes)), func(loop int) bool { return slices.Contains(outer, loop) }), true
}

// count returns how many steps the loops take together, or reports that it is more than limit.
func (e *evaluation) count(loops []int, limit int) (int, error) {
	steps := 1.0
	for _, loop := range loops {
		steps *= float64(e.sizes[loop])
	}
	if steps > float64(limit) {
		return 0, fmt.Errorf("takes %g steps at a stretch, but the interpreter takes at most %d", steps, limit)
	}
	return int(steps), nil
}

// advance moves point one step through loops, of which the last is the fastest.
func (e *evaluation) advance(point, loops []int) {
	for i := len(loops) - 1; i >= 0; i-- {
		loop := loops[i]
		if point[loop]++; point[loop] < e.sizes[loop] {
			return
		}
		point[loop] = 0
	}
}

func (e *evaluation) onDemand(inner []int) error {
	steps, err := e.count(inner, eval.MaxElements)
	if err != nil {
		return err
	}
	cursors := e.cursors(e.frame.Operands(e.op.Op))
	inputs, inits := cursors[:e.inputs], cursors[e.inputs:]
	for r, result := range e.op.Results() {
		outer, _ := e.maps[e.inputs+r].Picked()
		element := func(position int) ir.Scalar {
			point, registers, sofar := make([]int, len(e.sizes)), e.program.registers(), make([]ir.Scalar, len(inits))
			for _, loop := range slices.Backward(outer) {
				point[loop], position = position%e.sizes[loop], position/e.sizes[loop]
			}
			for i, init := range inits {
				sofar[i] = init.read(point)
			}
			for range steps {
				for i, input := range inputs {
					registers[i] = input.read(point)
				}
				copy(registers[len(inputs):], sofar)
				e.program.run(registers, point, sofar)
				e.advance(point, inner)
			}
			return sofar[r]
		}
		e.frame.Set(result, eval.Value{Tensor: shapes.Remember(result.Type().(ir.Shaped), steps > 1, element)})
	}
	return nil
}

func (e *evaluation) inOrder() error {
	const maxSteps = 1 << 53
	loops := shapes.Iota(0, len(e.sizes))
	steps, err := e.count(loops, maxSteps)
	if err != nil {
		return err
	}
	operands := e.frame.Operands(e.op.Op)
	outputs := operands[e.inputs:]
	for i, result := range e.op.Results() {
		buffer, err := shapes.Hold(outputs[i].Tensor)
		if err != nil {
			return err
		}
		outputs[i] = eval.Value{Buffer: buffer}
		e.frame.Set(result, eval.Value{Tensor: eval.Stored(result.Type().(ir.Shaped), buffer.Data)})
	}
	cursors, point := e.cursors(operands), make([]int, len(loops))
	registers, yields := make([]ir.Scalar, len(operands)), make([]ir.Scalar, len(outputs))
	if e.program != nil {
		registers = e.program.registers()
	}
	idle := ir.NewBlock() // running it lets the frame notice that it was cancelled
	for range steps {
		for i, c := range cursors {
			registers[i] = c.read(point)
		}
		if e.program == nil {
			err = interpret(e.frame, e.op.Body(), registers, point, yields)
		} else {
			e.program.run(registers, point, yields)
			_, err = e.frame.Run(idle)
		}
		if err != nil {
			return err
		}
		for i, output := range outputs {
			output.Buffer.Data[cursors[e.inputs+i].offset(point, nil)] = yields[i]
		}
		e.advance(point, loops)
	}
	return nil
}
