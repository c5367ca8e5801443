package migraphxtest

import (
	"context"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/eval"
)

// Interpret runs the function once Module has been lowered to tensors or memrefs, and returns what Check takes.
func (p *Problem) Interpret(ctx context.Context) ([][]byte, error) {
	f := new(ir.Symbols).Lookup(p.Module.Op, ir.Symbol(p.Name))
	args := make([]eval.Value, len(p.Args))
	for i, flat := range p.Args {
		t := f.Body().Arg(i).Type().(ir.Shaped)
		x := eval.Stored(t, eval.Lazy(t, func(i int) ir.Scalar { return ir.Load(t.Elem(), flat, i) }).Values())
		args[i].Tensor = x
		if _, inMemory := t.(ir.MemRefType); inMemory {
			args[i] = eval.Value{Buffer: &eval.Buffer{Elem: x.Elem, Shape: x.Shape, Strides: eval.RowMajor(x.Shape), Data: x.Values()}}
		}
	}
	values, err := eval.Call(ctx, f, args...)
	results := make([][]byte, len(values))
	for r, value := range values {
		x := value.Tensor
		if buffer := value.Buffer; buffer != nil {
			x = &eval.Tensor{Elem: buffer.Elem, Shape: buffer.Shape, At: func(i int) ir.Scalar {
				return buffer.Data[buffer.Offset+eval.Offset(i, buffer.Shape, buffer.Strides)]
			}}
		}
		results[r] = make([]byte, x.Len()*ir.Bytes(x.Elem))
		for i, s := range x.Values() {
			ir.Store(x.Elem, results[r], i, s)
		}
	}
	return results, err
}
