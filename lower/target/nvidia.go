package target

import (
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

func nvidiaTargets() []Target {
	var (
		ampere = mmaSync(ir.F16, ir.BF16, ir.I8)
		ada    = mmaSync(ir.F16, ir.BF16, ir.I8, ir.F8E4M3FN, ir.F8E5M2)
	)
	row := func(name, cpu string, units, sharedKiB int, matrixT, vectorT, memoryT float64, matrix []Instruction, extra Feature) Target {
		return Target{
			Name: name, Vendor: NVIDIA, Triple: "nvptx64-nvidia-cuda", CPU: cpu, Attrs: "+ptx84",
			Features: AsyncCopy | LoadMatrix | extra, Matrix: matrix,
			Wave: 32, Units: units, SharedBytes: sharedKiB << 10, Registers: 255, VectorBytes: 16, Banks: 32,
			MatrixFLOPs: matrixT * 1e12, VectorFLOPs: vectorT * 1e12, MemoryBytes: memoryT * 1e12,
		}
	}
	// Rates are in units of 10^12 a second: what an H100 sustains for sm_90, nominal for the rest.
	return []Target{
		row("sm_80", "sm_80", 108, 163, 312, 19, 1.9, ampere, 0),
		row("sm_86", "sm_86", 84, 99, 150, 37, 0.7, ampere, 0),
		row("sm_89", "sm_89", 128, 99, 165, 82, 1.0, ada, 0),
		row("sm_90", "sm_90a", 132, 227, 800, 60, 3.0, ada, TensorCopy|EarlyLaunch),
	}
}

// mmaSync returns the m16n8 instruction that takes 32 bytes of k, for each type.
func mmaSync(elems ...ir.Type) []Instruction {
	result := fragment(4, func(lane, e affine.Expr) (row, col affine.Expr) {
		return lane.FloorDiv(4).Add(e.FloorDiv(2).Mul(8)), lane.Mod(4).Mul(2).Add(e.Mod(2))
	})
	var rows []Instruction
	for _, elem := range elems {
		word := 4 / ir.Bytes(elem) // elements in one register
		a := fragment(4*word, func(lane, e affine.Expr) (row, col affine.Expr) {
			return lane.FloorDiv(4).Add(e.FloorDiv(word).Mod(2).Mul(8)),
				e.FloorDiv(2*word).Mul(4*word).Add(lane.Mod(4).Mul(word), e.Mod(word))
		})
		b := fragment(2*word, func(lane, e affine.Expr) (row, col affine.Expr) {
			return lane.FloorDiv(4), interleave(lane.Mod(4), 4, e, word)
		})
		rows = append(rows, Instruction{Family: MMASync, M: 16, N: 8, K: 8 * word, Elem: elem, Acc: accumulatorFor(elem), A: a, B: b, D: result})
	}
	return rows
}
