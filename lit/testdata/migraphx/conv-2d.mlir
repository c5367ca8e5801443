// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg
// RUN: convir-opt %s --migraphx-to-linalg --linalg-generalize-named-ops | FileCheck-22 %s
// CHECK: (d0, d1, d5, d3 * 2 + d6, d4 + d7 * 2)
// CHECK: (d0, d1, d5, d3 + d6 * 2, d4 * 3 + d7)

// Padding is top, left, bottom, right.
func.func @grouped(%x: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %w: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>)
    -> !migraphx.shaped<1x6x5x9xf32, 270x45x9x1> {
  %y = migraphx.convolution %x, %w {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], perf_config = "v1:64,64,32", stride = [2, 1]}
    : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return %y : !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>
}

// f16 operands with an f32 result need no rounding.
func.func @channels_last(%x: !migraphx.shaped<2x6x5x7xf16, 210x1x42x6>, %w: !migraphx.shaped<9x2x2x3xf16, 12x1x6x2>)
    -> !migraphx.shaped<2x9x4x3xf32, 108x1x27x9> {
  %y = migraphx.convolution %x, %w {dilation = [2, 1], group = 3 : i64, padding = [0, 1, 1, 2], stride = [1, 3]}
    : <2x6x5x7xf16, 210x1x42x6>, <9x2x2x3xf16, 12x1x6x2> -> <2x9x4x3xf32, 108x1x27x9>
  return %y : !migraphx.shaped<2x9x4x3xf32, 108x1x27x9>
}

func.func @fp8(%x: !migraphx.shaped<1x2x4x4xf8E4M3FN, 32x16x4x1>, %w: !migraphx.shaped<2x1x2x2xf8E5M2, 4x4x2x1>)
    -> !migraphx.shaped<1x2x2x2xf32, 8x4x2x1> {
  %y = migraphx.quant_convolution %x, %w {dilation = [2, 1], group = 2 : i64, padding = [1, 0, 0, 1], stride = [2, 2]}
    : <1x2x4x4xf8E4M3FN, 32x16x4x1>, <2x1x2x2xf8E5M2, 4x4x2x1> -> <1x2x2x2xf32, 8x4x2x1>
  return %y : !migraphx.shaped<1x2x2x2xf32, 8x4x2x1>
}
