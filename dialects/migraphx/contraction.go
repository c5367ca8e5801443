package migraphx

import (
	"errors"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// PerfConfig is the attribute that holds a contraction's tuning parameters. It has no effect on meaning.
const PerfConfig = "perf_config"

// The element types of contractions.
var (
	wideFloats   = []ir.Type{ir.F32, ir.F16, ir.BF16}
	fp8s         = []ir.Type{ir.F8E4M3FN, ir.F8E5M2, ir.F8E4M3FNUZ, ir.F8E5M2FNUZ}
	quantInputs  = append([]ir.Type{ir.I8, si8}, fp8s...)
	quantResults = []ir.Type{ir.I32, si32, ir.F32}
)

// contraction is what the views of convolutions and dots share.
type contraction struct {
	node
	inputs, results []ir.Type // the element types that it allows
}

// Accumulator returns the type that the sums are kept in: i32 for integers, else f32.
func (op contraction) Accumulator() ir.Type {
	if ir.IsFloat(op.In(0).elem) || ir.IsFloat(op.In(1).elem) {
		return ir.F32
	}
	return ir.I32
}

func (op contraction) check() error {
	if _, ok := op.Attr(PerfConfig).(ir.StringAttr); !ok && op.Attr(PerfConfig) != nil {
		return errors.New("attribute 'perf_config' must be a string")
	}
	if err := elemAmong("operands", op.inputs, op.Operand(0), op.Operand(1)); err != nil {
		return err
	}
	return elemAmong("result", op.results, op.Result(0))
}

// sums returns the result whose elements are sum(i). Sums of products of bytes are exact in float64.
func (op contraction) sums(a, b *eval.Tensor, sum func(i int) float64) *eval.Tensor {
	elem := op.Out().elem
	integers := !ir.IsFloat(a.Elem) && !ir.IsFloat(b.Elem)
	return op.result(func(i int) ir.Scalar {
		if integers {
			return fromNumber(elem, float64(int32(int64(sum(i)))))
		}
		return fromNumber(elem, sum(i))
	})
}

// widened returns the result type of a quantized contraction of x.
func widened(x *ir.Value) ir.Type {
	switch elem := TypeOf(x).elem; {
	case ir.IsFloat(elem):
		return ir.F32
	case elem == ir.I8:
		return ir.I32
	}
	return si32
}

// numbers returns the reader of t's elements as float64.
func numbers(t *eval.Tensor) func(i int) float64 {
	if ir.IsFloat(t.Elem) {
		return func(i int) float64 { return t.At(i).Float() }
	}
	return func(i int) float64 { return t.At(i).Number(t.Elem) }
}

// innerProducts returns the function that multiplies n elements of a, stepA apart from position i,
// with n of b, stepB apart from j, and adds them up. The runs must tile their arrays.
func innerProducts(n int, a *eval.Tensor, stepA int, b *eval.Tensor, stepB int) func(i, j int) float64 {
	const shortestKept, longestKept = 8, memoWords / 16
	if n < shortestKept || n > longestKept {
		x, y := numbers(a), numbers(b)
		return func(i, j int) (sum float64) {
			for k := range n {
				sum += x(i+k*stepA) * y(j+k*stepB)
			}
			return sum
		}
	}
	runA, runB := runs(a, n, stepA), runs(b, n, stepB)
	return func(i, j int) (sum float64) {
		x, y := runA(i), runB(j)
		for k := range x {
			sum += x[k] * y[k]
		}
		return sum
	}
}

// runs returns the reader of the n elements of t that lie step apart from a start. It remembers them.
func runs(t *eval.Tensor, n, step int) func(start int) []float64 {
	at := numbers(t)
	run := memoize(t.Len()/n, n, func(number int) []float64 {
		values, start := make([]float64, n), number/step*step*n+number%step
		for k := range values {
			values[k] = at(start + k*step)
		}
		return values
	})
	return func(start int) []float64 { return run(start/(step*n)*step + start%step) }
}
