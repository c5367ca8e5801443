// Package migraphxtest makes problems with known answers, for testing passes and devices.
//
//	p, err := migraphxtest.Draw(seed, migraphxtest.Options{})
//	results := compileAndRun(p.Module, p.Args)
//	err = p.Check(results)
package migraphxtest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/ir/eval"
)

// Problem is a function on migraphx arrays or on tensors, with arguments and the results that its formulas give.
type Problem struct {
	// Module holds the function. It is the caller's to lower: the problem does not look at it again.
	Module ir.Module
	Name   string // of the function
	Text   string // the module as it first was

	Inputs, Outputs []migraphx.Shaped
	Args            [][]byte // flat and little-endian, as a kernel takes them

	// Slack is how far a float may be off: that many times its type's epsilon, times its magnitude plus 2.
	Slack float64

	want  [][]ir.Scalar
	slips []float64 // how far each result may be off besides
}

// Fill gives element i of a flat argument.
type Fill func(arg, i int, elem ir.Type) ir.Scalar

func (fill Fill) flat(arg int, t migraphx.Shaped) []byte {
	flat := make([]byte, t.FlatLen()*ir.Bytes(t.Elem()))
	for i := range t.FlatLen() {
		ir.Store(t.Elem(), flat, i, fill(arg, i, t.Elem()))
	}
	return flat
}

// Quarters returns seeded random values: integers of int8's range, and multiples of 1/4 from -1 to 1.
// Sums of their products are exact in f32, in any order.
func Quarters(seed uint64) Fill {
	return func(arg, i int, elem ir.Type) ir.Scalar {
		random := rand.New(rand.NewPCG(seed+uint64(i)*0x9E3779B97F4A7C15, uint64(arg)))
		if ir.IsFloat(elem) {
			return ir.FloatScalar(float64(random.IntN(9)-4) / 4)
		}
		return ir.IntScalar(random.Int64N(256) - 128)
	}
}

// newMain starts a module with one function. Add arguments to its body, and then call finish.
func newMain() (fn.Func, *ir.Builder) {
	module := ir.NewModule(ir.Location{})
	f := fn.NewFunc(ir.AtEnd(module.Body(), module.Loc), "main", ir.Function(nil, nil))
	return f, ir.AtEnd(f.Body(), f.Loc)
}

func finish(f fn.Func, b *ir.Builder, results ...*ir.Value) error {
	fn.NewReturn(b, results...)
	f.SetType(ir.Function(ir.TypesOf(f.Body().Args()), ir.TypesOf(results)))
	return ir.Verify(f.Parent())
}

// New evaluates f, a function of a verified module.
func New(f fn.Func, fill Fill) (*Problem, error) {
	module := f.Op
	for module.Parent() != nil {
		module = module.Parent()
	}
	p := &Problem{Module: ir.Module{Op: module}, Name: f.SymbolName(), Text: asm.String(module)}
	var args []eval.Value
	for arg, v := range f.Body().Args() {
		t := asArray(v.Type())
		flat := fill.flat(arg, t)
		p.Inputs, p.Args = append(p.Inputs, t), append(p.Args, flat)
		args = append(args, eval.Value{Tensor: eval.Stored(t, Logical(t, flat))})
	}
	results, err := eval.Call(context.Background(), f.Op, args...)
	for i, result := range results {
		p.Outputs, p.want = append(p.Outputs, asArray(f.Type().Results()[i])), append(p.want, result.Tensor.Values())
	}
	p.slips = make([]float64, len(results))
	return p, err
}

func asArray(t ir.Type) migraphx.Shaped {
	if array, ok := t.(migraphx.Shaped); ok {
		return array
	}
	return migraphx.Standard(ir.ElemOf(t), ir.ShapeOf(t)...)
}

// Logical returns the elements of a flat array of type t, in row-major order.
func Logical(t migraphx.Shaped, flat []byte) []ir.Scalar {
	shape, strides := t.Shape(), t.Strides()
	return eval.Lazy(t, func(i int) ir.Scalar { return ir.Load(t.Elem(), flat, eval.Offset(i, shape, strides)) }).Values()
}

// Check compares flat results with the formulas'. Gaps between elements may hold anything.
func (p *Problem) Check(results [][]byte) error {
	if len(results) != len(p.Outputs) {
		return fmt.Errorf("got %d results, want %d, from\n%s", len(results), len(p.Outputs), p.Text)
	}
	for r, t := range p.Outputs {
		if want := t.FlatLen() * ir.Bytes(t.Elem()); len(results[r]) != want {
			return fmt.Errorf("result #%d has %d bytes, want %d, from\n%s", r, len(results[r]), want, p.Text)
		}
		for i, got := range Logical(t, results[r]) {
			if want := ir.Fit(t.Elem(), p.want[r][i]); !p.agree(t.Elem(), got, want, p.slips[r]) {
				return fmt.Errorf("element %d of result #%d is %s, want %s, from\n%s",
					i, r, ir.FormatScalar(t.Elem(), got), ir.FormatScalar(t.Elem(), want), p.Text)
			}
		}
	}
	return nil
}

func (p *Problem) agree(elem ir.Type, got, want ir.Scalar, slip float64) bool {
	float, ok := elem.(ir.FloatType)
	if !ok {
		return got == want
	}
	g, w := got.Float(), want.Float()
	if math.IsNaN(w) || math.IsInf(w, 0) {
		return g == w || math.IsNaN(g) && math.IsNaN(w)
	}
	return math.Abs(g-w) <= slip+p.Slack*epsilon(float)*(math.Abs(w)+2)
}
