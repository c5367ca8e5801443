package kernel

import (
	"slices"

	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/gpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/fuse"
	"github.com/convir/convir/lower/target"
)

// Variable lets an index value that lies in [0, extent) appear in expressions.
func (k *Builder) Variable(v *ir.Value, extent int) affine.Expr {
	dim := slices.Index(k.variables, v)
	if dim < 0 {
		dim, k.variables = len(k.variables), append(k.variables, v)
	}
	return affine.Loop(dim, extent)
}

// BlockID returns the number of the block.
func (k *Builder) BlockID() affine.Expr {
	return k.Variable(k.Once(gpu.BlockID(k.Builder, gpu.X)), k.kernel.Blocks)
}

// ThreadID returns the number of the thread within its block.
func (k *Builder) ThreadID() affine.Expr {
	return k.Variable(k.Once(gpu.ThreadID(k.Builder, gpu.X)), k.kernel.Threads)
}

// Threads returns the number of threads in a block.
func (k *Builder) Threads() int { return k.kernel.Threads }

// Lane returns the number of the thread within its wave.
func (k *Builder) Lane() affine.Expr { return k.Opaque(k.ThreadID().Mod(k.Target.Wave)) }

// Wave returns the number of the wave within its block, in a form that the back end knows to be the same for all lanes.
func (k *Builder) Wave() affine.Expr {
	waves := k.Threads() / k.Target.Wave
	if waves == 1 {
		return affine.Const(0)
	}
	return k.Variable(k.Op(convir.UniformOp, ir.Index, k.Index(k.ThreadID().FloorDiv(k.Target.Wave))), waves)
}

// Opaque returns a variable equal to the non-negative e. Expressions made from it stay small, and e is computed once.
func (k *Builder) Opaque(e affine.Expr) affine.Expr {
	if e.IsConst() {
		return e
	}
	_, hi, _ := e.Range()
	return k.Variable(k.Index(e), hi+1)
}

// Min returns the lesser of a non-negative e and n.
func (k *Builder) Min(e affine.Expr, n int) affine.Expr {
	if e.Within(n + 1) {
		return e
	}
	// LLVM sees through a constant that poses as a variable, and may then measure a buffer offset from a negative sum.
	if lo, _, known := e.Range(); known && lo >= n && (e.IsConst() || k.Target.Has(target.BufferLoads)) {
		return affine.Const(n)
	}
	return k.Variable(k.indexOp(arith.MinUIOp, k.Index(e), n), n+1)
}

// Clamp returns the number from 0 to n that is nearest to e.
func (k *Builder) Clamp(e affine.Expr, n int) affine.Expr {
	switch lo, hi, _ := e.Range(); {
	case hi <= 0:
		return affine.Const(0)
	case lo >= n:
		return affine.Const(n)
	case lo < 0:
		e = k.Variable(k.indexOp(arith.MaxSIOp, k.Index(e), 0), hi+1)
	}
	return k.Min(e, n)
}

// Xor returns the exclusive or of two indices below limit, a power of two.
func (k *Builder) Xor(a, b affine.Expr, limit int) affine.Expr {
	return k.Variable(k.Op(arith.XOrIOp, ir.Index, k.Index(a), k.Index(b)), limit)
}

// Index computes e. Terms are summed loop by loop, so that each partial sum
// stands outside the loops it does not need, and the constant comes last, where
// it can become an instruction's offset.
func (k *Builder) Index(e affine.Expr) *ir.Value {
	magnitude := max(e.Constant(), -e.Constant())
	byDepth := make([]*ir.Value, len(k.scopes))
	for _, t := range e.Terms() {
		lo, hi, _ := t.Expr().Range()
		magnitude += max(hi, -lo)
		term := k.atom(t.Atom)
		if t.Coef != 1 {
			term = k.indexOp(arith.MulIOp, term, t.Coef)
		}
		depth := k.depth(term)
		byDepth[depth] = k.join(arith.AddIOp, byDepth[depth], term)
	}
	k.widest = max(k.widest, magnitude)
	var sum *ir.Value
	for _, part := range byDepth {
		sum = k.join(arith.AddIOp, sum, part)
	}
	if sum == nil || e.Constant() != 0 {
		return k.join(arith.AddIOp, sum, k.Once(arith.Index(k.Builder, e.Constant())))
	}
	return sum
}

func (k *Builder) atom(a affine.Atom) *ir.Value {
	if a.Kind == affine.KindDim {
		return k.variables[a.Pos]
	}
	// Unsigned division is the cheaper, so a dividend that can be negative is lifted by a multiple of the divisor.
	lo, _, _ := a.Dividend().Range()
	lift := max(affine.CeilDiv(-lo, a.Divisor), 0)
	dividend := k.Index(a.Dividend().Plus(lift * a.Divisor))
	if a.Kind == affine.KindMod {
		return k.indexOp(arith.RemUIOp, dividend, a.Divisor)
	}
	quotient := k.indexOp(arith.DivUIOp, dividend, a.Divisor)
	if lift > 0 {
		return k.indexOp(arith.SubIOp, quotient, lift)
	}
	return quotient
}

func (k *Builder) indexOp(def *ir.OpDef, x *ir.Value, n int) *ir.Value {
	return k.Op(def, ir.Index, x, k.Index(affine.Const(n)))
}

// join combines two values, either of which may be missing.
func (k *Builder) join(def *ir.OpDef, a, b *ir.Value) *ir.Value {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	return k.Op(def, a.Type(), a, b)
}

// Below is the bound 0 <= e < size, as a list that further bounds can be appended to.
func Below(e affine.Expr, size int) []fuse.Bound { return []fuse.Bound{{Index: e, Size: size}} }

// Holds returns whether all bounds hold, or nil if they always do.
func (k *Builder) Holds(bounds ...fuse.Bound) *ir.Value {
	var tests []*ir.Value
	for _, b := range bounds {
		for a, ok := b.Index.AsAtom(); ok && a.Kind == affine.KindFloorDiv; a, ok = b.Index.AsAtom() {
			b = fuse.Bound{Index: a.Dividend(), Size: b.Size * a.Divisor}
		}
		if lo, hi, _ := b.Index.Range(); hi < 0 || lo >= b.Size {
			return k.Once(arith.Int(k.Builder, ir.I1, 0))
		}
		if !b.Index.Within(b.Size) {
			// A negative index is a huge unsigned one, so one comparison tests both ends.
			test := k.Once(arith.CompareInts(k.Builder, arith.ULT, k.Index(b.Index), k.Index(affine.Const(b.Size))))
			if !slices.Contains(tests, test) {
				tests = append(tests, test)
			}
		}
	}
	slices.SortStableFunc(tests, func(a, b *ir.Value) int { return k.depth(a) - k.depth(b) })
	var all *ir.Value
	for _, test := range tests {
		all = k.join(arith.AndIOp, all, test)
	}
	return all
}
