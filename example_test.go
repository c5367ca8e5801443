package convir_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/convir/convir"
	"github.com/convir/convir/codegen/array"
	"github.com/convir/convir/codegen/build"
	"github.com/convir/convir/codegen/runtime"
	"github.com/convir/convir/codegen/verify"
	"github.com/convir/convir/dialects/fn"
	"github.com/convir/convir/dialects/migraphx"
	"github.com/convir/convir/ir"
)

const source = `
func.func @main(%x: !migraphx.shaped<1x1x4xf32, 4x4x1>, %w: !migraphx.shaped<1x1x2xf32, 2x2x1>) -> !migraphx.shaped<1x1x3xf32, 3x3x1> {
  %y = migraphx.convolution %x, %w {dilation = [1], group = 1 : i64, padding = [0, 0], stride = [1]}
     : <1x1x4xf32, 4x4x1>, <1x1x2xf32, 2x2x1> -> <1x1x3xf32, 3x3x1>
  return %y : !migraphx.shaped<1x1x3xf32, 3x3x1>
}`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// Parse, compile and run, on the best device at hand.
func Example() {
	ctx := context.Background()
	module := must(convir.Parse("conv.mlir", []byte(source)))
	device := must(convir.Open(ctx, ""))
	defer device.Close()
	kernel := must(convir.Load(ctx, device, module, convir.Options{}))
	defer kernel.Close()
	x := must(array.Of(kernel.Function.Args[0], []float32{1, 2, 3, 4}))
	w := must(array.Of(kernel.Function.Args[1], []float32{10, 1}))
	fmt.Println(array.Values[float32](must(kernel.Run(ctx, x, w))[0]))
	// Output: [12 23 34]
}

// Build a convolution with no text, and compile it for a GPU that need not be there.
func Example_build() {
	var nowhere ir.Location
	module := ir.NewModule(nowhere)
	image, filter := migraphx.Standard(ir.F16, 1, 16, 28, 28), migraphx.Standard(ir.F16, 32, 16, 3, 3)
	result := migraphx.Standard(ir.F16, 1, 32, 14, 14)
	layer := fn.NewFunc(ir.AtEnd(module.Body(), nowhere), "layer", ir.Function([]ir.Type{image, filter}, []ir.Type{result}))

	b := ir.AtEnd(layer.Body(), nowhere)
	window := migraphx.Window{Stride: []int{2, 2}, Dilation: []int{1, 1}, PadLow: []int{1, 1}, PadHigh: []int{1, 1}, Group: 1}
	y := migraphx.NewConvolution(b, layer.Body().Arg(0), layer.Body().Arg(1), window)
	fn.NewReturn(b, migraphx.NewElementwise(b, migraphx.ReluOp, y))

	program := must(convir.Compile(context.Background(), module, convir.Options{Arch: "gfx942"}))
	fmt.Printf("%s for %s gives %v, from code that begins %q\n", program.Functions[0].Name, program.Arch, program.Functions[0].Results[0].Shape, program.Code[:4])
	// Output: layer for gfx942 gives [1 32 14 14], from code that begins "\x7fELF"
}

// Launch on memory and a stream that the caller owns. Here the memory comes from the
// device; an address from hipMalloc or cudaMalloc, as a runtime.Pointer, serves as well.
func Example_launch() {
	ctx := context.Background()
	device := must(convir.Open(ctx, ""))
	defer device.Close()
	kernel := must(convir.Load(ctx, device, must(convir.Parse("conv.mlir", []byte(source))), convir.Options{}))
	defer kernel.Close()
	f := kernel.Function
	x, w, y := must(device.Alloc(f.Args[0].Bytes())), must(device.Alloc(f.Args[1].Bytes())), must(device.Alloc(f.Results[0].Bytes()))
	check(device.Write(x, must(array.Of(f.Args[0], []int{1, 2, 3, 4})).Data))
	check(device.Write(w, must(array.Of(f.Args[1], []int{-1, 2})).Data))

	var stream runtime.Stream // or a hipStream_t or CUstream of the caller's
	check(kernel.Launch(ctx, runtime.Call{Function: f, Buffers: []runtime.Pointer{x, w, y}, Workspace: must(device.Alloc(f.Workspace)), Stream: stream}))
	check(device.Wait(stream))

	result := must(array.New(f.Results[0]))
	check(device.Read(result.Data, y))
	fmt.Println(array.Values[int](result))
	// Output: [3 4 5]
}

// Verify an AMD kernel, on the simulator.
func Example_verify() {
	ctx := context.Background()
	module := must(convir.Parse("int8.mlir", must(os.ReadFile("lit/examples/int8.mlir"))))
	device := must(convir.Open(ctx, "sim:gfx942"))
	defer device.Close()
	kernel := must(convir.Load(ctx, device, module, convir.Options{}))
	defer kernel.Close()
	args := must(verify.RandomArgs(module, kernel.Function, 1))
	_, report, err := verify.Once(ctx, kernel, module, build.For(device.Info()), args, verify.Thresholds{})
	check(err)
	fmt.Println(report[0], report[0].Coverage())
	// Output: [1 1 1] all 320 elements compared with the float64 reference
}

// An error about the input has its place.
func ExampleParse() {
	_, err := convir.Parse("bad.mlir", []byte("func.func @f() {\n  return %nothing : f32\n}"))
	if diagnostic, ok := errors.AsType[*ir.Diagnostic](err); ok {
		fmt.Println(diagnostic.Loc.Line, diagnostic.Loc.Col)
	}
	// Output: 2 10
}
