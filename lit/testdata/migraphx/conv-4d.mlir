// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// Four spatial dimensions take the same path as one.
func.func @four(%x: !migraphx.shaped<1x4x3x4x3x5xf32, 720x180x60x15x5x1>, %w: !migraphx.shaped<2x2x2x2x1x2xf32, 16x8x4x2x2x1>)
    -> !migraphx.shaped<1x2x2x2x4x2xf32, 64x32x16x8x2x1> {
  %y = migraphx.convolution %x, %w {dilation = [1, 2, 1, 2], group = 2 : i64, padding = [1, 0, 0, 1, 0, 0, 1, 0], stride = [2, 1, 1, 3]}
    : <1x4x3x4x3x5xf32, 720x180x60x15x5x1>, <2x2x2x2x1x2xf32, 16x8x4x2x2x1> -> <1x2x2x2x4x2xf32, 64x32x16x8x2x1>
  return %y : !migraphx.shaped<1x2x2x2x4x2xf32, 64x32x16x8x2x1>
}
