// A 3-D convolution gets its harness, and both copies go to linalg.
// RUN: convir gen -fut conv_3d -arch gfx950 --clone-harness %s \
// RUN:   | convir driver --host-pipeline=migraphx-linalg,highlevel --kernel-pipeline=migraphx-linalg,highlevel
func.func @conv_3d(%bias: !migraphx.shaped<2x4x2x2x2xf32, 0x1x0x0x0>, %x: !migraphx.shaped<2x3x5x5x5xf32, 375x125x25x5x1>, %w: !migraphx.shaped<4x3x2x2x2xf32, 24x8x4x2x1>) -> !migraphx.shaped<2x4x2x2x2xf32, 32x8x4x2x1> {
  %c = migraphx.convolution %x, %w {dilation = [2, 2, 2], group = 1 : i64, padding = [0, 0, 0, 0, 0, 0], padding_mode = 0 : i64, stride = [2, 2, 2]} : <2x3x5x5x5xf32, 375x125x25x5x1>, <4x3x2x2x2xf32, 24x8x4x2x1> -> <2x4x2x2x2xf32, 32x8x4x2x1>
  %y = migraphx.add %c, %bias : <2x4x2x2x2xf32, 32x8x4x2x1>, <2x4x2x2x2xf32, 0x1x0x0x0> -> <2x4x2x2x2xf32, 32x8x4x2x1>
  return %y : !migraphx.shaped<2x4x2x2x2xf32, 32x8x4x2x1>
}
