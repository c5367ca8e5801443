package amd

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/ir"
	"github.com/convir/convir/ir/affine"
)

// distantImages convolves two small images. It takes the factors' type, the result's, the op, and the two tensors' batch strides.
const distantImages = `
func.func @main(%%x: !migraphx.shaped<2x32x4x4x%[1]s, %[4]dx1x128x32>, %%w: !migraphx.shaped<32x32x3x3x%[1]s, 288x1x96x32>) -> !migraphx.shaped<2x32x4x4x%[2]s, %[5]dx1x128x32> {
  %%y = migraphx.%[3]s %%x, %%w {dilation = [1, 1], group = 1 : i64, padding = [1, 1, 1, 1], stride = [1, 1]}
    : <2x32x4x4x%[1]s, %[4]dx1x128x32>, <32x32x3x3x%[1]s, 288x1x96x32> -> <2x32x4x4x%[2]s, %[5]dx1x128x32>
  return %%y : !migraphx.shaped<2x32x4x4x%[2]s, %[5]dx1x128x32>
}`

// Buffer instructions reach 2 GiB, and so do 32-bit indices of bytes. A stride puts the second image on either side of that.
func TestOffsetsAround2GiB(t *testing.T) {
	const image = 512
	for _, c := range []struct {
		name, arch, elem, result, op string
		inputStride, resultStride    int
	}{
		{"just below", "gfx942", "f16", "f16", "convolution", 1<<30 - 2*image, image},
		{"input", "gfx942", "f16", "f16", "convolution", 1<<30 + image, image},
		{"64-bit indices", "gfx1201", "i8", "i32", "quant_convolution", 1<<31 + image, image},
		{"result", "gfx1100", "f16", "f32", "convolution", image, 1<<29 + image},
	} {
		device := open(t, c.arch)
		near := load(t, device, parse(t, fmt.Sprintf(distantImages, c.elem, c.result, c.op, image, image)), build.Plain)
		args := smallIntegers(t, near)
		want := must(near.Run(t.Context(), args...))(t)[0]

		m := parse(t, fmt.Sprintf(distantImages, c.elem, c.result, c.op, c.inputStride, c.resultStride))
		buffers := allocate(t, load(t, device, m, "")).Buffers
		if err := errors.Join(eachImage(args[0], buffers[0], c.inputStride, device.Write), device.Write(buffers[1], args[1].Data)); err != nil {
			t.Fatal(err)
		}
		for _, plan := range firstOfEachSchedule(t, m, c.arch) {
			t.Run(c.name+"/"+plan, func(t *testing.T) {
				kernel, got := load(t, device, m, plan), must(array.New(want.Tensor))(t)
				call := runtime.Call{Function: kernel.Function, Buffers: buffers, Workspace: must(device.Alloc(kernel.Function.Workspace))(t)}
				if err := errors.Join(
					eachImage(got, buffers[2], c.resultStride, device.Write),
					kernel.Launch(t.Context(), call),
					eachImage(got, buffers[2], c.resultStride, func(p runtime.Pointer, data []byte) error { return device.Read(data, p) }),
				); err != nil {
					t.Fatal(err)
				}
				compare(t, got, want, 0)
			})
		}
	}
}

// The position in the padded image starts at -1 and moves in step with the filter's byte offset, which tempts LLVM to derive one from the other.
func TestOffsetsDoNotWrapAround(t *testing.T) {
	const dilated = `
func.func @main(%x: !migraphx.shaped<2x4x3xf16, 12x3x1>, %w: !migraphx.shaped<5x4x3xf16, 12x3x1>) -> !migraphx.shaped<2x5x1xf16, 5x1x1> {
  %y = migraphx.convolution %x, %w {dilation = [2], group = 1 : i64, padding = [1, 1], stride = [1]}
    : <2x4x3xf16, 12x3x1>, <5x4x3xf16, 12x3x1> -> <2x5x1xf16, 5x1x1>
  return %y : !migraphx.shaped<2x5x1xf16, 5x1x1>
}`
	verifyOnce(t, parse(t, dilated), build.Options{Arch: "gfx950", PerfConfig: build.Plain})
}

// eachImage calls move with each of a's two images, and its place in a buffer where they lie a stride apart.
func eachImage(a array.Array, buffer runtime.Pointer, stride int, move func(runtime.Pointer, []byte) error) error {
	half := len(a.Data) / 2
	return errors.Join(move(buffer, a.Data[:half]), move(buffer+runtime.Pointer(stride*ir.Bytes(a.Elem)), a.Data[half:]))
}

// smallIntegers returns arguments whose sums are exact.
func smallIntegers(t *testing.T, kernel *build.Kernel) []array.Array {
	random := rand.New(rand.NewPCG(1, 2))
	var args []array.Array
	for _, tensor := range kernel.Function.Args {
		values := make([]int, affine.Product(tensor.Shape))
		for i := range values {
			values[i] = random.IntN(5) - 2
		}
		args = append(args, must(array.Of(tensor, values))(t))
	}
	return args
}

func firstOfEachSchedule(t *testing.T, m ir.Module, arch string) []string {
	var plans []string
	seen := map[string]bool{}
	for _, plan := range must(build.Problems(t.Context(), m, build.Options{Arch: arch}))(t)[0].Candidates {
		if schedule, _, _ := strings.Cut(plan, ":"); !seen[schedule] {
			plans, seen[schedule] = append(plans, plan), true
		}
	}
	return plans
}
