// A half-precision layer with its bias and ReLU, which become one kernel.
// Sizes are always in the order NCHW. A stride of 1 on the channels makes the layout NHWC.
func.func @main(%image: !migraphx.shaped<1x32x8x8xf16, 2048x1x256x32>,
                %filter: !migraphx.shaped<32x32x3x3xf16, 288x1x96x32>,
                %bias: !migraphx.shaped<32xf16, 1>) -> !migraphx.shaped<1x32x8x8xf16, 2048x1x256x32> {
  %sum = migraphx.convolution %image, %filter {dilation = [1, 1], group = 1 : i64, padding = [1, 1, 1, 1], stride = [1, 1]}
       : <1x32x8x8xf16, 2048x1x256x32>, <32x32x3x3xf16, 288x1x96x32> -> <1x32x8x8xf16, 2048x1x256x32>
  %spread = migraphx.broadcast %bias {axis = 1 : i64, out_lens = [1, 32, 8, 8]} : <32xf16, 1> -> <1x32x8x8xf16, 0x1x0x0>
  %biased = migraphx.add %sum, %spread : <1x32x8x8xf16, 2048x1x256x32>, <1x32x8x8xf16, 0x1x0x0> -> <1x32x8x8xf16, 2048x1x256x32>
  %y = migraphx.relu %biased : <1x32x8x8xf16, 2048x1x256x32> -> <1x32x8x8xf16, 2048x1x256x32>
  return %y : !migraphx.shaped<1x32x8x8xf16, 2048x1x256x32>
}
