package amd

import (
	"strings"
	"testing"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/runtime/sim"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/ir"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func open(t *testing.T, arch string) runtime.Device {
	device := must(sim.Open(arch))(t)
	t.Cleanup(func() { device.Close() })
	return device
}

// load builds a module under a plan, or under the default if that is empty.
func load(t *testing.T, device runtime.Device, m ir.Module, plan string) *build.Kernel {
	t.Helper()
	options := build.For(device.Info())
	options.PerfConfig = plan
	return must(build.Load(t.Context(), device, m, options))(t)
}

func parse(t *testing.T, text string) ir.Module {
	t.Helper()
	return must(convir.Parse(t.Name(), []byte(text)))(t)
}

// verifyOnce runs a module on random arguments, and compares its results with the reference.
func verifyOnce(t *testing.T, m ir.Module, options build.Options) {
	t.Helper()
	kernel := load(t, open(t, options.Arch), m, options.PerfConfig)
	_, report, err := verify.Once(t.Context(), kernel, m, options, must(verify.RandomArgs(m, kernel.Function, 1))(t), verify.Thresholds{})
	if err := must(report, err)(t).Err(); err != nil {
		t.Error(err)
	}
}

func assembly(t *testing.T, m ir.Module, options build.Options) string {
	t.Helper()
	var text strings.Builder
	if err := codegen.WriteAssembly(t.Context(), &text, must(build.Kernels(t.Context(), m, options))(t), codegen.Options{}); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// allocate returns a call on fresh buffers.
func allocate(t *testing.T, kernel *build.Kernel) runtime.Call {
	call := runtime.Call{Function: kernel.Function, Workspace: must(kernel.Device.Alloc(kernel.Function.Workspace))(t)}
	for i := range kernel.Function.NumBuffers() {
		call.Buffers = append(call.Buffers, must(kernel.Device.Alloc(kernel.Function.Buffer(i).Bytes()))(t))
	}
	return call
}
