package kernel

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/vector"
	"github.com/convir/convir/ir"
)

// Len returns the number of elements in a vector.
func Len(v *ir.Value) int { return v.Type().(ir.VectorType).Len() }

// Zeros returns a vector of n zeros.
func (k *Builder) Zeros(elem ir.Type, n int) *ir.Value {
	return k.Once(arith.Zero(k.Builder, ir.Vector(elem, n)))
}

// Splat returns n copies of a scalar.
func (k *Builder) Splat(scalar *ir.Value, n int) *ir.Value {
	return k.Op(vector.BroadcastOp, ir.Vector(scalar.Type(), n), scalar)
}

// Extract returns element i of a vector, as a scalar.
func (k *Builder) Extract(v *ir.Value, i int) *ir.Value {
	if op := v.Op(); op != nil && op.Def() == vector.FromElementsOp {
		return op.Operand(i)
	}
	return k.Once(vector.Extract(k.Builder, v, i))
}

// Pack returns the vector of these scalars.
func (k *Builder) Pack(scalars ...*ir.Value) *ir.Value {
	return k.Op(vector.FromElementsOp, ir.Vector(scalars[0].Type(), len(scalars)), scalars...)
}

// Pick returns the vector of n elements whose i-th is v[from(i)].
func (k *Builder) Pick(v *ir.Value, n int, from func(i int) int) *ir.Value {
	mask, same := make([]int, n), n == Len(v)
	for i := range mask {
		mask[i] = from(i)
		same = same && mask[i] == i
	}
	if same {
		return v
	}
	return k.Once(vector.Shuffle(k.Builder, v, v, mask...))
}

// Mix returns the vector of n elements whose i-th is element from(i) of u followed by v.
func (k *Builder) Mix(u, v *ir.Value, n int, from func(i int) int) *ir.Value {
	mask := make([]int, n)
	for i := range mask {
		mask[i] = from(i)
	}
	return k.Once(vector.Shuffle(k.Builder, u, v, mask...))
}

// ZeroPadded returns v followed by zeros, n elements in all.
func (k *Builder) ZeroPadded(v *ir.Value, n int) *ir.Value {
	if Len(v) == n {
		return v
	}
	return k.Mix(v, k.Zeros(ir.ElemOf(v.Type()), Len(v)), n, func(i int) int { return min(i, Len(v)) })
}

// Slice returns n elements of v from start on.
func (k *Builder) Slice(v *ir.Value, start, n int) *ir.Value {
	return k.Pick(v, n, func(i int) int { return start + i })
}

// Concat joins vectors end to end.
func (k *Builder) Concat(parts ...*ir.Value) *ir.Value {
	if len(parts) == 1 {
		return parts[0]
	}
	if Len(parts[0]) == 1 && Len(parts[len(parts)-1]) == 1 || len(parts)&(len(parts)-1) != 0 {
		var scalars []*ir.Value
		for _, part := range parts {
			for i := range Len(part) {
				scalars = append(scalars, k.Extract(part, i))
			}
		}
		return k.Pack(scalars...)
	}
	low, high := k.Concat(parts[:len(parts)/2]...), k.Concat(parts[len(parts)/2:]...)
	mask := make([]int, Len(low)+Len(high))
	for i := range mask {
		mask[i] = i
	}
	return k.Once(vector.Shuffle(k.Builder, low, high, mask...))
}

// Column returns the vector made of element i of each row: one row of the transpose.
func (k *Builder) Column(rows []*ir.Value, i int) *ir.Value {
	scalars := make([]*ir.Value, len(rows))
	for r, row := range rows {
		scalars[r] = k.Extract(row, i)
	}
	return k.Pack(scalars...)
}

// MulAdd returns a*b + c on vectors of one type, fused for floats.
func (k *Builder) MulAdd(a, b, c *ir.Value) *ir.Value {
	if ir.IsFloat(ir.ElemOf(c.Type())) {
		return k.Value(vector.FMAOp, c.Type(), nil, a, b, c)
	}
	return arith.Add(k.Builder, c, arith.Mul(k.Builder, a, b))
}

// Convert returns a vector in a wider or narrower element type. Integers are signed.
func (k *Builder) Convert(v *ir.Value, to ir.Type) *ir.Value {
	if converted := arith.Convert(k.Builder, v, ir.ElemOf(v.Type()), to); converted != v {
		return k.Once(converted)
	}
	return v
}
