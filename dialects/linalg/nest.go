package linalg

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/internal/shapes"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Nest builds a linalg.generic from named loops, so that the code reads like the formula.
// Loops nest in the order in which they are declared. The zero Nest has none yet.
//
//	var nest linalg.Nest
//	n, k, out := nest.Parallel(), nest.Parallel(), nest.Parallels(rank)
//	c, tap := nest.Reduction(), nest.Reductions(rank)
//	in := out.Scale(stride).Add(tap.Scale(dilation))
//	y := nest.MulAdd(b, linalg.At(x, n, c, in), linalg.At(w, k, c, tap), linalg.At(zeros, n, k, out))
type Nest struct{ iterators []Iterator }

// Subscripts is a run of subscripts, in terms of the loops of a Nest.
type Subscripts []affine.Expr

// Parallel declares a parallel loop.
func (n *Nest) Parallel() Subscripts { return n.Parallels(1) }

// Reduction declares a reduction loop.
func (n *Nest) Reduction() Subscripts { return n.Reductions(1) }

// Parallels declares count parallel loops.
func (n *Nest) Parallels(count int) Subscripts { return n.declare(Parallel, count) }

// Reductions declares count reduction loops.
func (n *Nest) Reductions(count int) Subscripts { return n.declare(Reduction, count) }

func (n *Nest) declare(it Iterator, count int) Subscripts {
	loops := make(Subscripts, count)
	for i := range loops {
		loops[i], n.iterators = affine.Dim(len(n.iterators)), append(n.iterators, it)
	}
	return loops
}

// Scale multiplies each subscript by its factor.
func (s Subscripts) Scale(factors []int) Subscripts {
	return s.each(func(i int) affine.Expr { return s[i].Mul(factors[i]) })
}

// Shift adds its offset to each subscript.
func (s Subscripts) Shift(offsets []int) Subscripts {
	return s.each(func(i int) affine.Expr { return s[i].Plus(offsets[i]) })
}

// Add adds subscripts pairwise.
func (s Subscripts) Add(other Subscripts) Subscripts {
	return s.each(func(i int) affine.Expr { return s[i].Add(other[i]) })
}

// Sub subtracts subscripts pairwise.
func (s Subscripts) Sub(other Subscripts) Subscripts {
	return s.each(func(i int) affine.Expr { return s[i].Sub(other[i]) })
}

func (s Subscripts) each(f func(i int) affine.Expr) Subscripts {
	result := make(Subscripts, len(s))
	for i := range result {
		result[i] = f(i)
	}
	return result
}

// Access is an operand with its subscripts.
type Access struct {
	Value      *ir.Value
	Subscripts Subscripts
	// Unsigned tells MulAdd how to widen the operand's integers.
	Unsigned bool
}

// At returns the access v[subscripts...].
func At(v *ir.Value, subscripts ...Subscripts) Access {
	return Access{Value: v, Subscripts: slices.Concat(subscripts...)}
}

// Generic adds the op that sets init to payload(inputs..., init) at each step.
// It returns the result, or nil if init is a memref.
func (n *Nest) Generic(b *ir.Builder, inputs []Access, init Access, payload func(b *ir.Builder, args []*ir.Value) *ir.Value) *ir.Value {
	var operands []*ir.Value
	var maps []affine.Map
	for _, a := range append(slices.Clip(inputs), init) {
		operands, maps = append(operands, a.Value), append(maps, affine.NewMap(len(n.iterators), 0, a.Subscripts...))
	}
	return resultOf(NewGeneric(b, operands[:len(inputs)], operands[len(inputs):], maps, n.iterators, single(payload)).Op)
}

// MulAdd adds the op that does sum += x * y at each step, with x and y first converted to the elements of sum.
func (n *Nest) MulAdd(b *ir.Builder, x, y, sum Access) *ir.Value {
	return n.Generic(b, []Access{x, y}, sum, func(b *ir.Builder, args []*ir.Value) *ir.Value {
		return mulAdd(b, args, x.Unsigned, y.Unsigned)
	})
}

// Pointwise adds the linalg.generic that sets each element of init to payload(inputs..., init) at the same place.
// An input is of init's shape, or a scalar. It returns the result, or nil if init is a memref.
func Pointwise(b *ir.Builder, inputs []*ir.Value, init *ir.Value, payload func(b *ir.Builder, args []*ir.Value) *ir.Value) *ir.Value {
	nest := pointwiseLoops(append(slices.Clip(inputs), init))
	return resultOf(NewGeneric(b, inputs, []*ir.Value{init}, nest.maps, nest.iterators, single(payload)).Op)
}

func single(payload func(b *ir.Builder, args []*ir.Value) *ir.Value) Payload {
	return func(b *ir.Builder, args []*ir.Value) []*ir.Value { return []*ir.Value{payload(b, args)} }
}

func resultOf(op *ir.Op) *ir.Value {
	if op.NumResults() == 0 {
		return nil
	}
	return op.Result(0)
}

func mulAdd(b *ir.Builder, args []*ir.Value, xUnsigned, yUnsigned bool) *ir.Value {
	sum := args[2]
	x, y := convert(b, args[0], sum.Type(), xUnsigned), convert(b, args[1], sum.Type(), yUnsigned)
	return arith.Add(b, sum, arith.Mul(b, x, y))
}

// convert casts x to the type to, reading integers on both sides as signed or as unsigned.
func convert(b *ir.Builder, x *ir.Value, to ir.Type, unsigned bool) *ir.Value {
	if x.Type() == to {
		return x
	}
	withSign := func(t ir.Type) ir.Type {
		it, ok := t.(ir.IntType)
		if !ok {
			return t
		}
		if it.Sign = ir.Signed; unsigned {
			it.Sign = ir.Unsigned
		}
		return it
	}
	return arith.Convert(b, x, withSign(shapes.Elem(x)), withSign(to))
}
