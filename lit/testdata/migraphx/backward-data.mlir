// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// Stride 1 has one phase, and nothing to insert.
func.func @unit_stride(%dy: !migraphx.shaped<1x4x4x3xf32, 48x12x3x1>, %w: !migraphx.shaped<4x3x3x2xf32, 18x6x2x1>)
    -> !migraphx.shaped<1x6x5x3xf32, 90x15x3x1> {
  %dx = migraphx.backwards_data_convolution %dy, %w {dilation = [2, 1], group = 2 : i64, padding = [1, 0, 2, 1], perf_config = "v1:32,32,16", stride = [1, 1]}
    : <1x4x4x3xf32, 48x12x3x1>, <4x3x3x2xf32, 18x6x2x1> -> <1x6x5x3xf32, 90x15x3x1>
  return %dx : !migraphx.shaped<1x6x5x3xf32, 90x15x3x1>
}

// Even and odd results use other taps.
func.func @two_phases(%dy: !migraphx.shaped<1x4x4xf16, 16x4x1>, %w: !migraphx.shaped<4x3x3xf16, 9x3x1>)
    -> !migraphx.shaped<1x6x10xf16, 60x10x1> {
  %dx = migraphx.backwards_data_convolution %dy, %w {dilation = [3], group = 2 : i64, padding = [1, 2], stride = [2]}
    : <1x4x4xf16, 16x4x1>, <4x3x3xf16, 9x3x1> -> <1x6x10xf16, 60x10x1>
  return %dx : !migraphx.shaped<1x6x10xf16, 60x10x1>
}

// No product reaches the odd results.
func.func @phase_without_taps(%dy: !migraphx.shaped<1x2x3xf32, 6x3x1>, %w: !migraphx.shaped<2x2x2xf32, 4x2x1>)
    -> !migraphx.shaped<1x2x7xf32, 14x7x1> {
  %dx = migraphx.backwards_data_convolution %dy, %w {dilation = [2], group = 1 : i64, padding = [0, 0], stride = [2]}
    : <1x2x3xf32, 6x3x1>, <2x2x2xf32, 4x2x1> -> <1x2x7xf32, 14x7x1>
  return %dx : !migraphx.shaped<1x2x7xf32, 14x7x1>
}

// The forward convolution never read the last of 8 inputs.
func.func @output_padding(%dy: !migraphx.shaped<1x2x3xf32, 6x3x1>, %w: !migraphx.shaped<2x1x3xf32, 3x3x1>)
    -> !migraphx.shaped<1x1x8xf32, 8x8x1> {
  %dx = migraphx.backwards_data_convolution %dy, %w {convir.output_padding = [1], dilation = [1], group = 1 : i64, padding = [0, 0], stride = [2]}
    : <1x2x3xf32, 6x3x1>, <2x1x3xf32, 3x3x1> -> <1x1x8xf32, 8x8x1>
  return %dx : !migraphx.shaped<1x1x8xf32, 8x8x1>
}
