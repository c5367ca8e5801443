package target

import (
	"slices"

	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

const amdTriple = "amdgcn-amd-amdhsa"

func amdTargets() []Target {
	var (
		everyCDNA = slices.Concat(mfma(2, ir.F32), mfma(8, ir.F16))
		cdna1     = slices.Concat(everyCDNA, mfma(4, ir.BF16), mfma(8, ir.I8))
		cdna2     = slices.Concat(everyCDNA, mfma(8, ir.BF16), mfma(8, ir.I8))
		cdna3     = slices.Concat(everyCDNA, mfma(8, ir.BF16), mfma(16, ir.I8, ir.F8E4M3FNUZ, ir.F8E5M2FNUZ))
		cdna4     = slices.Concat(mfma(2, ir.F32), mfma(16, ir.F16, ir.BF16, ir.F8E4M3FN, ir.F8E5M2), mfma(32, ir.I8))
		rdna3     = wmma11(ir.F16, ir.BF16, ir.I8)
		rdna4     = wmma12(ir.F16, ir.BF16, ir.I8, ir.F8E4M3FN, ir.F8E5M2)
	)
	row := func(name string, wave, units, ldsKiB, registers int, matrixT, vectorT, memoryT float64, matrix []Instruction) Target {
		return Target{
			Name: name, Vendor: AMD, Triple: amdTriple, CPU: name, Features: BufferLoads, Matrix: matrix,
			Wave: wave, Units: units, SharedBytes: ldsKiB << 10, Registers: registers, VectorBytes: 16, Banks: 32,
			MatrixFLOPs: matrixT * 1e12, VectorFLOPs: vectorT * 1e12, MemoryBytes: memoryT * 1e12,
		}
	}
	withDots := func(t Target) Target { t.Features |= DotProducts; return t }
	withDies := func(t Target, banks int) Target { t.Dies, t.Banks = 8, banks; return t }
	// The rates are nominal, in units of 10^12 a second. None was measured.
	return []Target{
		row("gfx900", 64, 64, 64, 256, 12, 12, 0.48, nil),
		withDots(row("gfx906", 64, 60, 64, 256, 26, 13, 1.0, nil)),
		row("gfx908", 64, 120, 64, 256, 185, 23, 1.2, cdna1),
		row("gfx90a", 64, 104, 64, 512, 181, 23, 1.6, cdna2),
		withDies(row("gfx942", 64, 304, 64, 512, 1307, 82, 5.3, cdna3), 32),
		withDies(row("gfx950", 64, 256, 160, 512, 2300, 72, 8.0, cdna4), 64),
		withDots(row("gfx1030", 32, 80, 64, 256, 46, 23, 0.51, nil)),
		row("gfx1100", 32, 96, 64, 256, 123, 31, 0.96, rdna3),
		row("gfx1101", 32, 60, 64, 256, 75, 19, 0.62, rdna3),
		row("gfx1102", 32, 32, 64, 256, 43, 11, 0.29, rdna3),
		row("gfx1150", 32, 16, 64, 256, 24, 6, 0.12, rdna3),
		row("gfx1151", 32, 40, 64, 256, 59, 15, 0.26, rdna3),
		row("gfx1200", 32, 32, 64, 256, 103, 13, 0.32, rdna4),
		row("gfx1201", 32, 64, 64, 256, 195, 24, 0.64, rdna4),
	}
}

// mfma returns, for each type, the 32x32xk instruction and its 16x16x2k twin.
func mfma(k int, elems ...ir.Type) []Instruction {
	var rows []Instruction
	for _, elem := range elems {
		for _, tile := range []int{32, 16} {
			groups, perLane := 64/tile, k/2
			operand := fragment(perLane, func(lane, e affine.Expr) (row, col affine.Expr) {
				return lane.Mod(tile), lane.FloorDiv(tile).Mul(perLane).Add(e)
			})
			result := fragment(tile*tile/64, func(lane, e affine.Expr) (row, col affine.Expr) {
				return interleave(lane.FloorDiv(tile), groups, e, 4), lane.Mod(tile)
			})
			rows = append(rows, Instruction{
				Family: MFMA, M: tile, N: tile, K: perLane * groups, Elem: elem, Acc: accumulatorFor(elem), A: operand, B: operand, D: result,
			})
		}
	}
	return rows
}

// wmma11 returns RDNA 3's instructions, in which both halves of the wave hold the whole of A and B.
func wmma11(elems ...ir.Type) []Instruction {
	operand := fragment(16, func(lane, e affine.Expr) (row, col affine.Expr) { return lane.Mod(16), e })
	var rows []Instruction
	for _, elem := range elems {
		rows = append(rows, wmma(elem, operand, 1))
	}
	return rows
}

// wmma12 returns RDNA 4's instructions.
func wmma12(elems ...ir.Type) []Instruction {
	var rows []Instruction
	for _, elem := range elems {
		operand := fragment(8, func(lane, e affine.Expr) (row, col affine.Expr) {
			return lane.Mod(16), interleave(lane.FloorDiv(16), 2, e, 8/ir.Bytes(elem))
		})
		rows = append(rows, wmma(elem, operand, 8))
	}
	return rows
}

func wmma(elem ir.Type, operand Fragment, resultRun int) Instruction {
	result := fragment(8, func(lane, e affine.Expr) (row, col affine.Expr) {
		return interleave(lane.FloorDiv(16), 2, e, resultRun), lane.Mod(16)
	})
	return Instruction{Family: WMMA, M: 16, N: 16, K: 16, Elem: elem, Acc: accumulatorFor(elem), A: operand, B: operand, D: result}
}
