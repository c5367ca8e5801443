package lower_test

import (
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/passes"
)

// Allocations stand in for time, which a busy machine would blur.
func TestFusedProducersAddLittleToThePlanSearch(t *testing.T) {
	allocations := func(producers int) float64 {
		return testing.AllocsPerRun(1, func() {
			pipeline := passes.Pipeline{tolinalg.Pass{}, togpu.Pass{Arch: "gfx942"}}
			if err := (passes.Manager{}).Run(t.Context(), depthwiseAfter(producers).Op, pipeline); err != nil {
				t.Fatal(err)
			}
		})
	}
	if bare, fused := allocations(0), allocations(12); fused > 1.5*bare {
		t.Errorf("lowering allocates %.0f times with fused producers, and %.0f times without", fused, bare)
	}
}

func depthwiseAfter(producers int) ir.Module {
	module := ir.NewModule(ir.Location{})
	image, filter := migraphx.Standard(ir.F16, 2, 8, 16, 16), migraphx.Standard(ir.F16, 8, 1, 3, 3)
	f := fn.NewFunc(ir.AtEnd(module.Body(), module.Loc), "main", ir.Function([]ir.Type{image, filter}, []ir.Type{image}))
	b, x := ir.AtEnd(f.Body(), f.Loc), f.Body().Arg(0)
	for range producers {
		x = migraphx.NewElementwise(b, migraphx.AddOp, x, f.Body().Arg(0))
	}
	fn.NewReturn(b, migraphx.NewConvolution(b, x, f.Body().Arg(1), migraphx.Window{PadLow: []int{1, 1}, PadHigh: []int{1, 1}, Group: 8}))
	return module
}
