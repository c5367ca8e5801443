// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// Two groups, stride 2, dilation 3, and more padding after than before.
func.func @grouped(%x: !migraphx.shaped<1x4x7xf32, 28x7x1>, %w: !migraphx.shaped<6x2x2xf32, 4x2x1>)
    -> !migraphx.shaped<1x6x4xf32, 24x4x1> {
  %y = migraphx.convolution %x, %w {dilation = [3], group = 2 : i64, padding = [1, 2], padding_mode = 0 : i64, stride = [2]}
    : <1x4x7xf32, 28x7x1>, <6x2x2xf32, 4x2x1> -> <1x6x4xf32, 24x4x1>
  return %y : !migraphx.shaped<1x6x4xf32, 24x4x1>
}

// Sums are kept in f32, and one generic rounds them. With no padding there is no pad.
func.func @half(%x: !migraphx.shaped<2x3x9xf16, 27x9x1>, %w: !migraphx.shaped<4x3x3xf16, 9x3x1>)
    -> !migraphx.shaped<2x4x3xf16, 12x3x1> {
  %y = migraphx.convolution %x, %w {dilation = [1], group = 1 : i64, padding = [0, 0], stride = [3]}
    : <2x3x9xf16, 27x9x1>, <4x3x3xf16, 9x3x1> -> <2x4x3xf16, 12x3x1>
  return %y : !migraphx.shaped<2x4x3xf16, 12x3x1>
}

// Bytes are summed in i32.
func.func @int8(%x: !migraphx.shaped<1x4x6xsi8, 24x6x1>, %w: !migraphx.shaped<4x2x3xsi8, 6x3x1>)
    -> !migraphx.shaped<1x4x3xsi32, 12x3x1> {
  %y = migraphx.quant_convolution %x, %w {dilation = [2], group = 2 : i64, padding = [2, 1], stride = [2]}
    : <1x4x6xsi8, 24x6x1>, <4x2x3xsi8, 6x3x1> -> <1x4x3xsi32, 12x3x1>
  return %y : !migraphx.shaped<1x4x3xsi32, 12x3x1>
}
