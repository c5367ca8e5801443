package interp

import (
	"context"
	"slices"
	"testing"

	"github.com/convir/convir/codegen/runtime"
	. "github.com/convir/convir/codegen/runtime/internal/devicetest"
	"github.com/convir/convir/ir"
)

func TestMemory(t *testing.T) { Memory(t, Must(Open(0))) }

func tensor(elem ir.Type, length int, shape, strides []int) runtime.Tensor {
	return runtime.Tensor{Elem: elem, Shape: shape, Strides: strides, Len: length}
}

// run calls @main on one argument, and returns the whole buffer of its result, in which gaps hold 0.
func run(ctx context.Context, t *testing.T, text string, in, out runtime.Tensor, values []float64) ([]float64, error) {
	device := Keep(t, Must(Open(3)))
	f := runtime.Function{Name: "main", Args: []runtime.Tensor{in}, Results: []runtime.Tensor{out}}
	module, err := device.Load(&runtime.Program{Arch: Arch, Code: []byte(text), Functions: []runtime.Function{f}})
	if err != nil {
		return nil, err
	}
	input, output := make([]byte, in.Bytes()), make([]byte, out.Bytes())
	for i, value := range values {
		ir.Store(in.Elem, input, i, ir.FloatScalar(value))
	}
	x, y := Must(device.Alloc(len(input))), Must(device.Alloc(len(output)))
	OK(t, device.Write(x, input))
	OK(t, device.Write(y, output))
	if err := module.Launch(ctx, runtime.Call{Function: &f, Buffers: []runtime.Pointer{x, y}}); err != nil {
		return nil, err
	}
	OK(t, device.Read(output, y))
	got := make([]float64, out.Len)
	for i := range got {
		got[i] = ir.Load(out.Elem, output, i).Number(out.Elem)
	}
	return got, nil
}

const doubleFlat = `func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = arith.addf %x, %x : tensor<4xf32>
  return %y : tensor<4xf32>
}`

func TestStages(t *testing.T) {
	transposed := tensor(ir.F32, 4, []int{2, 2}, []int{1, 2})
	ramp, doubled := make([]float64, 1000), make([]float64, 1000)
	for i := range ramp {
		ramp[i], doubled[i] = float64(i), float64(2*i)
	}
	for _, c := range []struct {
		name, text   string
		in, out      runtime.Tensor
		values, want []float64
	}{{
		"shaped types go by their strides, and round at the end",
		`module { module @inner { func.func @main(%x: !migraphx.shaped<2x2xf16, 1x2>) -> !migraphx.shaped<2x2xf16, 3x1> {
		  %y = migraphx.mul %x, %x : <2x2xf16, 1x2>, <2x2xf16, 1x2> -> <2x2xf16, 3x1>
		  return %y : !migraphx.shaped<2x2xf16, 3x1>
		} } }`,
		tensor(ir.F16, 4, []int{2, 2}, []int{1, 2}), tensor(ir.F16, 5, []int{2, 2}, []int{3, 1}),
		[]float64{1, 2, 3, 47}, []float64{1, 9, 0, 4, 2208},
	}, {
		"a flat tensor is the buffer", doubleFlat, transposed, transposed, []float64{1, 2, 3, 4}, []float64{2, 4, 6, 8},
	}, {
		"a memref result is a parameter",
		`func.func @main(%x: memref<4xf32>, %y: memref<4xf32> {convir.result}) {
		  %c1 = arith.constant 1 : index
		  %c2 = arith.constant 2 : index
		  %v = memref.load %x[%c1] : memref<4xf32>
		  memref.store %v, %y[%c2] : memref<4xf32>
		  return
		}`,
		transposed, transposed, []float64{1, 2, 3, 4}, []float64{0, 0, 2, 0},
	}, {
		"a memref result is returned",
		`func.func @main(%x: memref<4xf32>) -> memref<4xf32> { return %x : memref<4xf32> }`,
		transposed, transposed, []float64{1, 2, 3, 4}, []float64{1, 2, 3, 4},
	}, {
		"scalars",
		`func.func @main(%x: f32) -> i32 {
		  %y = arith.fptosi %x : f32 to i32
		  return %y : i32
		}`,
		tensor(ir.F32, 1, nil, nil), tensor(ir.I32, 1, nil, nil), []float64{-7.5}, []float64{-7},
	}, {
		"many chunks",
		`func.func @main(%x: tensor<10x100xf32>) -> tensor<10x100xf32> {
		  %y = arith.addf %x, %x : tensor<10x100xf32>
		  return %y : tensor<10x100xf32>
		}`,
		tensor(ir.F32, 1000, []int{10, 100}, []int{100, 1}), tensor(ir.F32, 1000, []int{10, 100}, []int{100, 1}), ramp, doubled,
	}} {
		if got, err := run(t.Context(), t, c.text, c.in, c.out, c.values); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", c.name, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	four := tensor(ir.F32, 4, []int{4}, []int{1})
	for want, text := range map[string]string{
		"<program>:1:":               "func.func @main(",
		`defines no function "main"`: "func.func private @main()",
		"takes 0 arguments":          "func.func @main() { return }",
		"returns 0 results":          "func.func @main(%x: tensor<4xf32>) { return }",
		"which is no tensor<5xf32>":  "func.func @main(%x: tensor<5xf32>) { return }",
		"which is no tensor<4xf64>":  "func.func @main(%x: tensor<4xf64>) { return }",
	} {
		_, err := run(t.Context(), t, text, four, four, nil)
		Fails(t, err, want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := run(cancelled, t, doubleFlat, four, four, nil)
	Fails(t, err, "canceled")
}
