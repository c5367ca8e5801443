package lowering

import (
	"cmp"
	"testing"

	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime/devices"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/dialects/migraphx/migraphxtest"
)

// The verifier must have a tolerance for whatever compiles, and never fail a sound kernel on its own random arguments.
func FuzzVerifier(f *testing.F) {
	for seed := range uint64(16) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		t.Parallel()
		draw := migraphxtest.DrawGraph
		if seed%2 == 0 {
			draw = migraphxtest.DrawLinalg
		}
		p, device := must(draw(seed))(t), must(devices.Open("cpu"))(t)
		defer device.Close()
		options := build.For(device.Info())
		options.Function = p.Name
		kernel := must(build.Load(t.Context(), device, p.Module, options))(t)
		defer kernel.Close()
		args := must(verify.RandomArgs(p.Module, kernel.Function, seed))(t)
		_, report, err := verify.Once(t.Context(), kernel, p.Module, options, args, verify.Thresholds{})
		if err = cmp.Or(err, report.Err()); err != nil {
			t.Fatalf("%v\nfrom\n%s", err, p.Text)
		}
	})
}
