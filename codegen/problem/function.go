package problem

import (
	"slices"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

// function builds the body of a problem. Its signature follows from the arguments that the body asks for.
type function struct{ *ir.Builder }

// build returns the verified module whose one function returns what body builds, unless the problem is invalid.
func build(at ir.Location, invalid error, body func(function) *ir.Value) (ir.Module, error) {
	if invalid != nil {
		return ir.Module{}, at.Errorf("%v", invalid)
	}
	module := ir.NewModule(at)
	main := fn.NewFunc(ir.AtEnd(module.Body(), at), "main", ir.Function(nil, nil))
	b := ir.AtEnd(main.Body(), at)
	result := body(function{b})
	fn.NewReturn(b, result)
	main.SetType(ir.Function(ir.TypesOf(main.Body().Args()), []ir.Type{result.Type()}))
	return module, ir.Verify(module.Op)
}

func (f function) arg(t migraphx.Shaped) *ir.Value { return f.Block().AddArg(t) }

func (f function) reshape(x *ir.Value, shape ...int) *ir.Value {
	if slices.Equal(migraphx.TypeOf(x).Shape(), shape) {
		return x
	}
	return migraphx.NewReshape(f.Builder, x, shape...)
}

func (f function) convert(x *ir.Value, elem ir.Type) *ir.Value {
	if ir.ElemOf(x.Type()) == elem {
		return x
	}
	return migraphx.NewConvert(f.Builder, x, elem)
}

// storeAs makes x, which was just built, a result of type t.
func (f function) storeAs(x *ir.Value, t migraphx.Shaped) *ir.Value {
	x = f.reshape(x, t.Shape()...)
	x.SetType(t)
	return x
}

func (f function) dot(a, b *ir.Value, elem ir.Type, perfConfig string) *ir.Value {
	if isQuantized(ir.ElemOf(a.Type())) {
		return f.finishSum(migraphx.NewQuantDot(f.Builder, a, b), elem, perfConfig)
	}
	return f.finishSum(migraphx.NewDot(f.Builder, a, b), elem, perfConfig)
}

// finishSum gives a new contraction its plan, and returns its result as elem.
func (f function) finishSum(sum *ir.Value, elem ir.Type, perfConfig string) *ir.Value {
	if perfConfig != "" {
		sum.Op().SetAttr(migraphx.PerfConfig, ir.StringAttr(perfConfig))
	}
	// A wide result is rounded once, by the op itself. The quant_ ops have one result type each.
	if !isQuantized(ir.ElemOf(sum.Op().Operand(0).Type())) && !isQuantized(elem) {
		sum.SetType(migraphx.TypeOf(sum).WithElem(elem))
	}
	return f.convert(sum, elem)
}

// biasReLU adds a new argument along the channels of x, and clamps the sum at zero.
func (f function) biasReLU(x *ir.Value) *ir.Value {
	const axis = 1
	t := migraphx.TypeOf(x)
	bias := migraphx.NewBroadcast(f.Builder, f.arg(migraphx.Standard(t.Elem(), t.Shape()[axis])), axis, t.Shape()...)
	return migraphx.NewElementwise(f.Builder, migraphx.ReluOp, migraphx.NewElementwise(f.Builder, migraphx.AddOp, x, bias))
}
