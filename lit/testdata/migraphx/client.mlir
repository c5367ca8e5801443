// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// What MIGraphX sends: the filter first, its own operators' fields, and the current names for a kernel's attributes.
func.func @mlir_convolution_add_convert_quantizelinear(%bias: !migraphx.shaped<2xf16, 1>, %w: !migraphx.shaped<2x3x1xf16, 3x1x1>,
    %x: !migraphx.shaped<1x3x4xf16, 12x1x3>) -> (!migraphx.shaped<1x2x4xsi8, 8x1x2>, !migraphx.shaped<1x2x4xf16, 8x1x2> {rock.prefill = 0.0 : f16})
    attributes {rock.arch = "gfx942:sramecc+:xnack-", rock.enable_splitk_for_tuning, rock.kernel = "mixr", rock.num_chiplets = 0 : i64, rock.num_cu = 0 : i64} {
  %one = migraphx.literal(dense<2.500000e-01> : tensor<1xf32>) : <1xf32, 0>
  %0 = migraphx.convolution %x, %w {dilation = [1], group = 1, kernelId = 0 : i64, padding = [0, 0], padding_mode = 0 : i64, stride = [1]}
    : <1x3x4xf16, 12x1x3>, <2x3x1xf16, 3x1x1> -> <1x2x4xf16, 8x1x2>
  %1 = migraphx.broadcast %bias {axis = 1 : i64, out_dyn_dims = [], out_lens = [1 : i64, 2 : i64, 4 : i64]} : <2xf16, 1> -> <1x2x4xf16, 0x1x0>
  %2 = migraphx.add %0, %1 : !migraphx.shaped<1x2x4xf16, 8x1x2>, <1x2x4xf16, 0x1x0> -> <1x2x4xf16, 8x1x2>
  %3 = migraphx.convert %2 {target_type = 2 : i64} : <1x2x4xf16, 8x1x2> to <1x2x4xf32, 8x1x2>
  %4 = migraphx.multibroadcast %one {out_dyn_dims = [], out_lens = [1, 2, 4]} : <1xf32, 0> -> <1x2x4xf32, 0x0x0>
  %5 = migraphx.quantizelinear %3, %4 {out_type = 5 : i64} : <1x2x4xf32, 8x1x2>, <1x2x4xf32, 0x0x0> -> <1x2x4xsi8, 8x1x2>
  func.return %5, %2 : !migraphx.shaped<1x2x4xsi8, 8x1x2>, !migraphx.shaped<1x2x4xf16, 8x1x2>
}

// The earlier names, the call-like form, an unnamed result, and bytes that are unsigned only by an attribute.
func.func @earlier(%x: !migraphx.shaped<1x2x3xi8, 6x3x1> {func.read_access}, %w: !migraphx.shaped<1x2x1xf32, 2x1x1> {func.read_access})
    -> (!migraphx.shaped<1x1x3xf32, 3x3x1> {func.write_access}) attributes {arch = "amdgcn-amd-amdhsa:gfx90a", kernel, num_cu = 110 : i64} {
  migraphx.neg %x : <1x2x3xi8, 6x3x1> -> <1x2x3xi8, 6x3x1>
  %0 = migraphx.convert %x {zeroExtend} : <1x2x3xi8, 6x3x1> to <1x2x3xf32, 6x3x1>
  %1 = migraphx.convolution(%0, %w) {dilation = [1], group = 1 : i64, padding = [0, 0], stride = [1]}
    : (!migraphx.shaped<1x2x3xf32, 6x3x1>, !migraphx.shaped<1x2x1xf32, 2x1x1>) -> !migraphx.shaped<1x1x3xf32, 3x3x1>
  return %1 : !migraphx.shaped<1x1x3xf32, 3x3x1>
}

func.func @scalars(%a: !migraphx.shaped<f32>, %b: !migraphx.shaped<1xf32, 0>) -> !migraphx.shaped<f32> {
  %0 = migraphx.reshape %b {dims = []} : <1xf32, 0> -> <f32>
  %1 = migraphx.sub %a, %0 : <f32>, <f32> -> <f32>
  return %1 : !migraphx.shaped<f32>
}
