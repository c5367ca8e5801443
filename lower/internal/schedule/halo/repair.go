package halo

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// mayNeedRepair reports whether a zero of the filter can meet a NaN or an infinity that is none of an output's business.
func (l *layout) mayNeedRepair() bool { return l.multipliesStrangers() && ir.IsFloat(l.in.Elem) }

// repair stages the thread's sums again, term by term, if any of them is NaN.
//
// Zero times a finite stranger adds nothing, and zero times any other is NaN. So
// a sum that is a number is right, and only images that hold NaN or Inf pay for more than the test.
func (b *block) repair(fragments []*ir.Value) {
	k := b.k
	total := fragments[0]
	for _, fragment := range fragments[1:] {
		total = arith.Add(k.Builder, total, fragment)
	}
	probe := k.Extract(total, 0)
	for i := 1; i < kernel.Len(total); i++ {
		probe = arith.Add(k.Builder, probe, k.Extract(total, i))
	}
	k.Branch(arith.CompareFloats(k.Builder, arith.Unordered, probe, probe), func() {
		k.For(b.sumsPerThread(), nil, func(i affine.Expr, _ []*ir.Value) []*ir.Value {
			channel, number := b.sumAt(i.FloorDiv(b.in.D.Len), i.Mod(b.in.D.Len))
			pixel, isOutput := b.locate(number)
			k.If(isOutput.and(channel, b.output.live), func() { b.stage(channel, number, b.plainSum(b.point(b.waveG, channel, pixel))) })
			return nil
		})
	}, nil)
}

func (b *block) plainSum(at []affine.Expr) *ir.Value {
	k, terms := b.k, b.Problem.K
	return k.For(terms.Len(), []*ir.Value{k.Zeros(b.Sum(), 1)}, func(i affine.Expr, sum []*ir.Value) []*ir.Value {
		term := b.Points(terms.Spread(at, i), 1)
		x, y := k.Eval(term.Factor(b.A), 1), k.Eval(term.Factor(b.B), 1)
		return []*ir.Value{k.MulAdd(k.Convert(x, b.Sum()), k.Convert(y, b.Sum()), sum[0])}
	})[0]
}
