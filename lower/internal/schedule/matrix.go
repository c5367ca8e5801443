package schedule

import (
	"github.com/convir/convir/dialects/amdgpu"
	"github.com/convir/convir/dialects/arith"
	"github.com/convir/convir/dialects/convir"
	"github.com/convir/convir/dialects/nvgpu"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/internal/kernel"
	"github.com/convir/convir/lower/target"
)

// Instructions returns the ways in which a wave can multiply the problem's factors, the best first.
// An instruction's Elem may be wider than the factors': an fp8 format that the
// matrix units lack goes through f16, which holds it exactly, and FMA is in the sum's type.
func (p *Problem) Instructions() []target.Instruction {
	choices := p.Target.Instructions(p.Elem())
	if f, ok := p.Elem().(ir.FloatType); ok && len(choices) == 0 && ir.Bits(f) == 8 && f != ir.F8E8M0FNU {
		choices = p.Target.Instructions(ir.F16)
	}
	if len(choices) == 0 {
		return []target.Instruction{p.Target.OuterProduct(p.Sum())}
	}
	return choices
}

// SuitsMatrixUnits reports whether the target has them for the factors, and both sides would fill a fair part of a fragment.
func (p *Problem) SuitsMatrixUnits() bool {
	const leastSide = 4
	family := p.Instructions()[0].Family
	return family != target.FMA && family != target.Dot && min(p.M.Len(), p.N.Len()) >= leastSide
}

// Rate returns the FLOPs a second that the whole target reaches with an instruction.
func Rate(t target.Target, in target.Instruction) float64 {
	switch {
	case in.Family == target.FMA:
		return t.VectorFLOPs
	case in.Family == target.Dot:
		return t.VectorFLOPs * 4 / float64(ir.Bytes(in.Elem))
	case in.Elem == ir.F32:
		return t.MatrixFLOPs / 8
	case in.Family == target.MMASync && t.Has(target.TensorCopy):
		return 0.7 * t.MatrixFLOPs // only warpgroups reach the full rate
	}
	return t.MatrixFLOPs
}

// Multiply returns a*b + acc for fragments of an instruction.
func Multiply(k *kernel.Builder, in target.Instruction, a, b, acc *ir.Value) *ir.Value {
	n := kernel.Len(a) / max(in.Repeats, 1)
	if n == kernel.Len(a) {
		return multiplyOnce(k, in, a, b, acc)
	}
	for start := 0; start < kernel.Len(a); start += n {
		acc = multiplyOnce(k, in, k.Slice(a, start, n), k.Slice(b, start, n), acc)
	}
	return acc
}

func multiplyOnce(k *kernel.Builder, in target.Instruction, a, b, acc *ir.Value) *ir.Value {
	switch in.Family {
	case target.MFMA:
		return amdgpu.MFMA(k.Builder, a, b, acc)
	case target.WMMA:
		return amdgpu.WMMA(k.Builder, a, b, acc)
	case target.MMASync:
		return nvgpu.MMASync(k.Builder, a, b, acc)
	case target.Dot:
		return convir.LaneDot(k.Builder, a, b, acc)
	}
	return k.MulAdd(
		k.Pick(a, in.D.Len, func(i int) int { return i / in.B.Len }),
		k.Pick(b, in.D.Len, func(i int) int { return i % in.B.Len }), acc)
}

// Accumulates returns a wgmma's flag to add to its sums. Straight-line code should
// start without it, since ptxas would zero the sums between the instructions, and wait there.
func Accumulates(k *kernel.Builder, adds bool) *ir.Value {
	if adds {
		return k.Once(arith.Int(k.Builder, ir.I1, 1))
	}
	return k.Once(arith.Int(k.Builder, ir.I1, 0))
}
