package bounds

import (
	"math"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
)

// step is an op of arith or math, taken from numbers to spans. It knows no op's
// formula: it tries the op's own kernel wherever an extreme can lie.
type step struct {
	kernel   func(x, y, z ir.Scalar) ir.Scalar
	operands []operand
	result   int // register

	float  bool
	elem   ir.FloatType
	margin func(x float64) float64 // the error of a device's approximation, or nil
	// leastNormal is set on a widening whose subnormal operands may count as zero.
	leastNormal float64
}

type operand struct {
	register int
	float    bool
}

func newStep(op *ir.Op, register func(*ir.Value) int) (step, error) {
	result := op.Result(0)
	s := step{result: register(result)}
	if s.elem, s.float = ir.ElemOf(result.Type()).(ir.FloatType); s.float && op.Def() != arith.BitcastOp {
		s.margin = marginOf(op.Name(), workingRoundoff(s.elem))
		// Rounding is this package's business, so take the kernel that does none.
		defer result.SetType(result.Type())
		result.SetType(ir.F64)
	}
	kernel, ok := arith.Kernel(op)
	if !ok {
		return s, unknown(op)
	}
	s.kernel = kernel
	for _, v := range op.Operands() {
		s.operands = append(s.operands, operand{register(v), ir.IsFloat(ir.ElemOf(v.Type()))})
	}
	return s, nil
}

// marginOf returns how far from the exact result x a device's version of an op may be, beyond its last rounding.
func marginOf(name string, u float64) func(x float64) float64 {
	switch name {
	case "arith.divf", "math.sqrt", "math.rsqrt":
		return func(x float64) float64 { return 8 * u * math.Abs(x) }
	case "math.exp", "math.exp2", "math.powf": // the rounding of the exponent is magnified
		return func(x float64) float64 {
			return 8 * u * math.Abs(x) * (1 + math.Abs(math.Logb(max(math.Abs(x), 0x1p-1000)))/2)
		}
	case "math.log", "math.log2", "math.tanh", "math.erf": // near their zeros the error is absolute
		return func(x float64) float64 { return 8 * u * (1 + math.Abs(x)) }
	case "arith.addf", "arith.subf", "arith.mulf", "math.fma":
		if u == roundoff(ir.F64) { // float64 cannot show its own rounding
			return func(x float64) float64 { return 2 * u * math.Abs(x) }
		}
	}
	return nil
}

func (s *step) run(registers []Span, _ []int) {
	var in [3]Span
	exact := true
	for i, o := range s.operands {
		in[i] = registers[o.register]
		exact = exact && in[i].isPoint()
	}
	out := exactly(s.kernel(in[0].Low, in[1].Low, in[2].Low))
	if !exact {
		var storage [3][mostProbes]ir.Scalar
		xs, ys, zs := s.probes(storage[0][:0], in, 0), s.probes(storage[1][:0], in, 1), s.probes(storage[2][:0], in, 2)
		for _, x := range xs {
			for _, y := range ys {
				for _, z := range zs {
					out = out.including(s.float, s.kernel(x, y, z))
				}
			}
		}
	}
	if s.margin != nil {
		out = out.widened(s.margin)
	}
	if s.float {
		out = out.storedAs(s.elem).flushed(s.leastNormal)
	}
	registers[s.result] = out
}

const mostProbes = 6

// probes appends the values of operand i at which the result may be least or greatest: its
// ends, zero (for abs and division), and where it meets the other operand (for equality).
func (s *step) probes(probes []ir.Scalar, in [3]Span, i int) []ir.Scalar {
	span := in[i]
	if span.isPoint() {
		return append(probes, span.Low)
	}
	probes = append(probes, span.Low, span.High)
	var t ir.Type = ir.I64
	if s.operands[i].float {
		t = ir.F64
	}
	if span.Holds(t, 0) {
		probes = append(probes, 0)
		if s.operands[i].float && span.Low.Float() < 0 {
			probes = append(probes, ir.FloatScalar(math.Copysign(0, -1)))
		}
	}
	if len(s.operands) == 2 && !s.float && span.Holds(t, in[1-i].Low) {
		probes = append(probes, in[1-i].Low)
	}
	if s.operands[i].float && span == anything() {
		probes = append(probes, ir.FloatScalar(math.NaN()))
	}
	return probes
}
