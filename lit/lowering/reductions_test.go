package lowering

import (
	"fmt"
	"strings"
	"testing"

	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/asm"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
)

// Random graphs are too small for a reduction to be shared among many lanes, or among blocks.
func TestLongReductions(t *testing.T) {
	t.Parallel()
	si32 := ir.IntType{Bits: 32, Sign: ir.Signed}
	for name, c := range map[string]struct {
		op      string
		in, out migraphx.Shaped
		folds   int // kernels
	}{
		"rows of a softmax":         {"softmax %x {axis = 1}", migraphx.Standard(ir.F16, 5, 3000), migraphx.Standard(ir.F16, 5, 3000), 2},
		"ragged rows":               {"reduce_max %x {axes = [1]}", migraphx.Standard(si32, 37, 77), migraphx.Standard(si32, 37, 1), 1},
		"rows with gaps":            {"reduce_sum %x {axes = [0, 2]}", migraphx.Strided(ir.F32, []int{9, 3, 24}, []int{96, 32, 1}), migraphx.Standard(ir.F32, 1, 3, 1), 1},
		"columns, in parts":         {"reduce_max %x {axes = [0]}", migraphx.Standard(ir.F32, 555, 70), migraphx.Standard(ir.F32, 1, 70), 2},
		"one output, in parts":      {"reduce_mean %x {axes = [0, 1]}", migraphx.Standard(ir.BF16, 7, 4801), migraphx.Standard(ir.BF16, 1, 1), 2},
		"short rows, a thread each": {"reduce_sum %x {axes = [1]}", migraphx.Standard(ir.F32, 50, 3), migraphx.Standard(ir.F32, 50, 1), 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			module := parseText(t, name, fmt.Sprintf("func.func @main(%%x: %[2]v) -> %[3]v {\n%%y = migraphx.%[1]s : %[2]v -> %[3]v\nreturn %%y : %[3]v\n}", c.op, c.in, c.out))
			// Negative terms show a lane that starts from zero and not from the least number.
			p := must(migraphxtest.New(function(module, "main"), func(_, i int, elem ir.Type) ir.Scalar {
				n := -64 - i*i%1009
				if ir.IsFloat(elem) {
					return ir.FloatScalar(float64(n / 64))
				}
				return ir.IntScalar(int64(n))
			}))(t)
			kernels := asm.String(lowered(t, p, tolinalg.Pass{}, togpu.Pass{Arch: "gfx942"}).Module.Op)
			if got := strings.Count(kernels, `convir.plan = "fold"`); got != c.folds {
				t.Errorf("%d kernels share their reductions, want %d", got, c.folds)
			}
			if strings.HasPrefix(c.op, "softmax") {
				p.Slack = 2e-3 // one step of f16, at the size of these results
			}
			checkKernels(t, p)
		})
	}
}
