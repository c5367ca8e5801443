package migraphxtest

import (
	"context"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Interpret runs the function once Module has been lowered to flat tensors or memrefs, and returns what Check takes.
func (p *Problem) Interpret(ctx context.Context) ([][]byte, error) {
	f := new(ir.Symbols).Lookup(p.Module.Op, ir.Symbol(p.Name))
	args := make([]eval.Value, len(p.Args))
	for i, flat := range p.Args {
		t := p.Inputs[i].Flat()
		x := eval.Stored(t, eval.Lazy(t, func(i int) ir.Scalar { return ir.Load(t.Elem(), flat, i) }).Values())
		if args[i].Tensor = x; f.Body().Arg(i).Type() != t {
			args[i] = eval.Value{Buffer: &eval.Buffer{Elem: x.Elem, Shape: x.Shape, Strides: []int{1}, Data: x.Values()}}
		}
	}
	values, err := eval.Call(ctx, f, args...)
	results := make([][]byte, len(values))
	for r, value := range values {
		x := value.Tensor
		if buffer := value.Buffer; buffer != nil {
			x = &eval.Tensor{Elem: buffer.Elem, Shape: buffer.Shape, At: func(i int) ir.Scalar { return buffer.Data[buffer.Offset+i*buffer.Strides[0]] }}
		}
		results[r] = make([]byte, x.Len()*ir.Bytes(x.Elem))
		for i, s := range x.Values() {
			ir.Store(x.Elem, results[r], i, s)
		}
	}
	return results, err
}
