package rocm

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
)

// onChips runs a test on a simulated chip with MFMA, and on one with WMMA.
func onChips(t *testing.T, test func(s shell, arch string)) {
	t.Parallel()
	for _, arch := range []string{"gfx908", "gfx1201"} {
		t.Run(arch, func(t *testing.T) { test(newShell(t, "DEVICE=sim:"+arch), arch) })
	}
}

// The output is one pixel, so the whole sum runs over the batch.
func TestHalfPrecisionWeightGradients(t *testing.T) {
	onChips(t, func(s shell, _ string) {
		s.run("convir run --device $DEVICE --verify convfp16 -n 400 -c 8 -H 7 -W 7 -k 32 -y 7 -x 7 -p 0 -q 0 -F 4", passed)
		s.run("convir run --device $DEVICE --verify convfp16 -n 400 -c 32 -H 1 -W 1 -k 128 -y 1 -x 1 -p 0 -q 0 -F 4", passed)
	})
}

func TestPaddedPointwiseBorderIsZero(t *testing.T) {
	onChips(t, func(s shell, _ string) {
		s.run("convir run --device $DEVICE --verify --output y.npy convfp16 -n 8 -c 32 -H 14 -W 14 -k 32 -y 1 -x 1 -p 1 -q 1 -F 1", passed)
		const side, elements = 16, 8 * 32 * 16 * 16
		file := s.read("y.npy")
		data, nonzero := file[len(file)-2*elements:], 0
		for i := range elements {
			if bits := binary.LittleEndian.Uint16(data[2*i:]); bits != 0 {
				if row, column := i/side%side, i%side; min(row, column) == 0 || max(row, column) == side-1 {
					s.Fatalf("element %d is on the border, but has the bits %#x", i, bits)
				}
				nonzero++
			}
		}
		if nonzero < elements/2 {
			s.Errorf("only %d of %d elements are not zero", nonzero, elements)
		}
	})
}

func TestSplitGemmsRepeatBitForBit(t *testing.T) {
	onChips(t, func(s shell, arch string) {
		for _, sizes := range []string{"-m 16 -n 32", "-m 64 -n 32", "-m 16 -n 16"} {
			s.run("convir gen --operation gemm -t bf16 -k 1024 -o gemm.mlir " + sizes)
			for _, parts := range []string{"1", "2", "4", "8"} {
				run := "convir run gemm.mlir --device $DEVICE --perf_config " + s.splitPlan("gemm.mlir", arch, parts)
				s.run(run+" --verify --output first.npy", passed)
				s.run(run + " --output again.npy")
				if !slices.Equal(s.read("first.npy"), s.read("again.npy")) {
					s.Errorf("%s: two runs of %s differ", sizes, run)
				}
			}
		}
	})
}

// Tuning verifies every plan, with no threshold flag.
func TestAttentionTunesAndVerifies(t *testing.T) {
	onChips(t, func(s shell, _ string) {
		for _, size := range [][3]int{{2, 18, 80}, {1, 36, 40}, {1, 9, 512}} {
			s.run(fmt.Sprintf("convir gen --operation attention -t f32 --transK -g %d -seq_len_q %d -seq_len_k %[2]d -head_dim_qk %d -head_dim_v %[3]d"+
				" | convir tune --device $DEVICE --candidates 2 --verify-all", size[0], size[1], size[2]), "<stdin>")
		}
	})
}
