package verify

import (
	"slices"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/internal/parallel"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
)

type interval struct{ low, high float64 }

// RandomArgs returns seeded arguments for fn: floats in [-1, 1], integers in int8's range, and
// positive quantization scales. m is where fn came from; without one, no argument is known to be a scale.
func RandomArgs(m ir.Module, fn *runtime.Function, seed uint64) ([]array.Array, error) {
	var source *ir.Op
	if m.Op != nil {
		entry, err := build.Entry(m, fn.Name)
		if err != nil {
			return nil, err
		}
		source = entry.Op
	}
	args := make([]array.Array, len(fn.Args))
	for i, t := range fn.Args {
		var err error
		if args[i], err = array.New(t); err != nil {
			return nil, err
		}
		values := rangeOf(t.Elem)
		if source != nil && ir.IsFloat(t.Elem) && t.Elem != ir.F8E8M0FNU {
			if scale, ok := scaleRange(source.Body().Arg(i), &ir.Symbols{}, map[*ir.Value]bool{}); ok {
				values = scale
			}
		}
		args[i].Randomize(seed<<16+uint64(i), values.low, values.high)
	}
	return args, nil
}

// signsOf returns args with each float replaced by 1 or -1. Sums of their products are exact, however long.
func signsOf(args []array.Array) ([]array.Array, error) {
	signs := slices.Clone(args)
	for i, a := range args {
		if !ir.IsFloat(a.Elem) {
			continue
		}
		var err error
		if signs[i], err = array.New(a.Tensor); err != nil {
			return nil, err
		}
		read, size := reader(a.Elem), ir.Bytes(a.Elem)
		plus, minus := make([]byte, size), make([]byte, size)
		ir.Store(a.Elem, plus, 0, ir.FloatScalar(1))
		ir.Store(a.Elem, minus, 0, ir.FloatScalar(-1))
		parallel.Chunks(a.Len, scanChunk, func(from, to int) {
			for offset := from; offset < to; offset++ {
				sign := plus
				if read(a.Data, offset) < 0 {
					sign = minus
				}
				copy(signs[i].Data[offset*size:], sign)
			}
		})
	}
	return signs, nil
}

func rangeOf(elem ir.Type) interval {
	t, integer := elem.(ir.IntType)
	half := float64(int(1) << (min(ir.Bits(elem), 8) - 1))
	switch {
	case elem == ir.F8E8M0FNU:
		return interval{0.25, 2}
	case !integer:
		return interval{-1, 1}
	case t == ir.I1 || t.Sign == ir.Unsigned:
		return interval{0, min(2*half-1, 127)}
	}
	return interval{-half, half - 1}
}

// scaleRange follows v through views and calls. If it ends as a quantization scale, it returns
// a range for it under which a dequantized int8 sum, quantized again, does not always saturate.
func scaleRange(v *ir.Value, symbols *ir.Symbols, seen map[*ir.Value]bool) (interval, bool) {
	if seen[v] {
		return interval{}, false
	}
	seen[v] = true
	for use := range v.Uses() {
		op := use.Owner()
		var next *ir.Value
		switch callee, calls := op.Attr("callee").(ir.SymbolAttr); {
		case op.Name() == "migraphx.quantizelinear" && use.Index() == 1:
			return interval{1.0 / 16, 1}, true
		case op.Name() == "migraphx.dequantizelinear" && use.Index() == 1 && ir.Bits(ir.ElemOf(op.Operand(0).Type())) > 8:
			return interval{1e-4, 1e-3}, true
		case op.Name() == "migraphx.dequantizelinear" && use.Index() == 1, op.Name() == "migraphx.quant_dot" && use.Index() > 1:
			return interval{1.0 / 256, 1.0 / 16}, true
		case calls:
			if body := symbols.Lookup(op, callee).Body(); body != nil && body.NumArgs() == op.NumOperands() {
				next = body.Arg(use.Index())
			}
		case op.NumOperands() == 1 && op.NumResults() == 1:
			next = op.Result(0)
		}
		if next != nil {
			if scale, ok := scaleRange(next, symbols, seen); ok {
				return scale, true
			}
		}
	}
	return interval{}, false
}
