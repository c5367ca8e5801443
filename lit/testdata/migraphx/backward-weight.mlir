// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// The loops are group, output channel, input channel and taps; images and pixels are summed.
func.func @grouped(%x: !migraphx.shaped<2x4x9x8xf16, 288x72x8x1>, %dy: !migraphx.shaped<2x6x5x9xf16, 270x45x9x1>)
    -> !migraphx.shaped<6x2x3x2xf16, 12x6x2x1> {
  %dw = convir.backwards_weight_convolution %x, %dy {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]}
    : <2x4x9x8xf16, 288x72x8x1>, <2x6x5x9xf16, 270x45x9x1> -> <6x2x3x2xf16, 12x6x2x1>
  return %dw : !migraphx.shaped<6x2x3x2xf16, 12x6x2x1>
}
