package halo

import (
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
	"github.com/convir/convir/lower/internal/kernel"
)

// mayNeedRepair reports whether a zero of the filter can meet a NaN or an infinity that is none of an output's business.
func (l *layout) mayNeedRepair() bool { return l.multipliesStrangers() && ir.IsFloat(l.in.Elem) }

// repair stages the thread's sums again, term by term, unless all are finite.
//
// Zero times a finite stranger adds nothing, and any other makes the sum NaN. So
// a finite sum is right, and only images that hold NaN or Inf pay for more than the test.
func (s staging) repair(fragments []*ir.Value) {
	k, probe := s.k, s.probe(fragments)
	k.Branch(arith.CompareFloats(k.Builder, arith.Unordered, probe, arith.Apply(k.Builder, arith.SubFOp, probe, probe)), func() {
		k.For(s.sumsPerThread(), nil, func(i affine.Expr, _ []*ir.Value) []*ir.Value {
			channel, number := s.sumAt(i.FloorDiv(s.in.D.Len), i.Mod(s.in.D.Len))
			pixel, isOutput := s.locate(s.waveN, number)
			k.If(isOutput.and(channel, s.output.live), func() { s.put(channel, number, s.plainSum(s.point(s.waveG, channel, pixel))) })
			return nil
		})
	}, nil)
}

// probe adds up one sum for each of the thread's outputs: a NaN or an infinity among the pixels leaves no channel finite.
func (b *block) probe(fragments []*ir.Value) *ir.Value {
	k, seen := b.k, map[affine.Expr]bool{}
	zero := k.Once(arith.Zero(k.Builder, b.Sum()))
	totals := []*ir.Value{zero, zero, zero, zero} // short chains, to be added side by side
	for i, fragment := range fragments {
		for element := range kernel.Len(fragment) {
			_, number := b.sumAt(affine.Const(i), affine.Const(element))
			if seen[number] {
				continue
			}
			sum := k.Extract(fragment, element)
			if counts := k.Holds(kernel.Below(number, b.waveNumbers())...); counts != nil { // the rest read memory that nothing wrote
				sum = arith.Select(k.Builder, counts, sum, zero)
			}
			totals, seen[number] = append(totals[1:], arith.Add(k.Builder, totals[0], sum)), true
		}
	}
	return arith.Add(k.Builder, arith.Add(k.Builder, totals[0], totals[1]), arith.Add(k.Builder, totals[2], totals[3]))
}

func (b *block) plainSum(at []affine.Expr) *ir.Value {
	k, terms := b.k, b.Problem.K
	return k.For(terms.Len(), []*ir.Value{k.Zeros(b.Sum(), 1)}, func(i affine.Expr, sum []*ir.Value) []*ir.Value {
		term := b.Points(terms.Spread(at, i), 1)
		x, y := k.Eval(term.Factor(b.A), 1), k.Eval(term.Factor(b.B), 1)
		return []*ir.Value{k.MulAdd(k.Convert(x, b.Sum()), k.Convert(y, b.Sum()), sum[0])}
	})[0]
}
