// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// Each axis has its own stride, dilation and padding.
func.func @grouped(%x: !migraphx.shaped<1x4x5x6x7xbf16, 840x210x42x7x1>, %w: !migraphx.shaped<6x2x2x3x2xbf16, 24x12x6x2x1>)
    -> !migraphx.shaped<1x6x3x3x3xbf16, 162x27x9x3x1> {
  %y = migraphx.convolution %x, %w {dilation = [3, 1, 2], group = 2 : i64, padding = [1, 0, 2, 0, 1, 1], stride = [1, 2, 3]}
    : <1x4x5x6x7xbf16, 840x210x42x7x1>, <6x2x2x3x2xbf16, 24x12x6x2x1> -> <1x6x3x3x3xbf16, 162x27x9x3x1>
  return %y : !migraphx.shaped<1x6x3x3x3xbf16, 162x27x9x3x1>
}
