package lower_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/lower/togpu"
	"github.com/convir/convir/lower/tolinalg"
	"github.com/convir/convir/lower/toloops"
	"github.com/convir/convir/passes"
)

// BenchmarkChain lowers one function of many convolutions. Time per convolution should not grow with their number.
func BenchmarkChain(b *testing.B) {
	for _, to := range []struct {
		stage    string
		pipeline passes.Pipeline
	}{
		{"linalg", passes.Pipeline{tolinalg.Pass{}}},
		{"loops", passes.Pipeline{tolinalg.Pass{}, toloops.Bufferize{}, toloops.Loops{}}},
		{"gpu", passes.Pipeline{tolinalg.Pass{}, togpu.Pass{Arch: "gfx942"}}},
	} {
		for _, count := range []int{10, 100, 1000} {
			b.Run(fmt.Sprintf("to=%s/convs=%d", to.stage, count), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					module := chain(count)
					b.StartTimer()
					if err := (passes.Manager{SkipVerify: true}).Run(b.Context(), module.Op, to.pipeline); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func chain(count int) ir.Module {
	module := ir.NewModule(ir.Location{})
	image, filter := migraphx.Standard(ir.F16, 2, 8, 16, 16), migraphx.Standard(ir.F16, 8, 4, 3, 3).InOrder(0, 2, 3, 1)
	inputs := append([]ir.Type{image}, slices.Repeat([]ir.Type{filter}, count)...)
	f := fn.NewFunc(ir.AtEnd(module.Body(), module.Loc), "main", ir.Function(inputs, []ir.Type{image}))
	b, x := ir.AtEnd(f.Body(), f.Loc), f.Body().Arg(0)
	for _, w := range f.Body().Args()[1:] {
		x = migraphx.NewConvolution(b, x, w, migraphx.Window{PadLow: []int{1, 1}, PadHigh: []int{1, 1}, Group: 2})
	}
	fn.NewReturn(b, x)
	return module
}
