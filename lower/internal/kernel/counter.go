package kernel

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// Count is like For, but runs body for n numbers from first on, which stay below the product of radices.
// The loop keeps the number as digits, slowest first, so taking it apart again costs no division.
func (k *Builder) Count(first affine.Expr, n int, radices []int, carried []*ir.Value, body LoopBody) []*ir.Value {
	radices = slices.DeleteFunc(slices.Clone(radices), func(radix int) bool { return radix == 1 })
	if n <= 1 || len(radices) <= 1 {
		return k.For(n, carried, func(i affine.Expr, carried []*ir.Value) []*ir.Value { return body(first.Add(i), carried) })
	}
	var start []*ir.Value
	for _, digit := range affine.Delinearize(first, radices) {
		start = append(start, k.Index(digit))
	}
	count := len(radices)
	return k.For(n, slices.Concat(start, carried), func(_ affine.Expr, carried []*ir.Value) []*ir.Value {
		digits := make([]affine.Expr, count)
		for d := range digits {
			digits[d] = k.Variable(carried[d], radices[d])
		}
		next := body(affine.Linearize(digits, radices), carried[count:])
		return slices.Concat(k.increment(carried[:count], radices), next)
	})[count:]
}

// increment returns the digits of the next number.
func (k *Builder) increment(digits []*ir.Value, radices []int) []*ir.Value {
	next := slices.Clone(digits)
	last := len(digits) - 1
	next[last] = k.indexOp(arith.AddIOp, digits[last], 1)
	for d := last; d > 0; d-- {
		var carries *ir.Value
		next[d], carries = k.wrap(next[d], radices[d])
		next[d-1] = k.Op(arith.SelectOp, ir.Index, carries, k.indexOp(arith.AddIOp, digits[d-1], 1), digits[d-1])
	}
	return next
}

// wrap turns an index that has reached n into 0, and says whether it did.
func (k *Builder) wrap(index *ir.Value, n int) (wrapped, reached *ir.Value) {
	reached = k.Once(arith.CompareInts(k.Builder, arith.EQ, index, k.Index(affine.Const(n))))
	return k.Op(arith.SelectOp, ir.Index, reached, k.Index(affine.Const(0)), index), reached
}

// Next returns the index after e among n that form a ring.
func (k *Builder) Next(e affine.Expr, n int) affine.Expr {
	if e.IsConst() || n&(n-1) == 0 {
		return k.Opaque(e.Plus(1).Mod(n))
	}
	next, _ := k.wrap(k.Index(e.Plus(1)), n)
	return k.Variable(next, n)
}
