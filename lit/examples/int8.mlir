// A quantized 1-D layer: int8 products summed in i32, scaled for each channel, and quantized again.
func.func @main(%signal: !migraphx.shaped<1x16x40xsi8, 640x40x1>,
                %filter: !migraphx.shaped<8x16x3xsi8, 48x3x1>,
                %channel_scales: !migraphx.shaped<8xf32, 1>,
                %output_scale: !migraphx.shaped<1xf32, 1>) -> !migraphx.shaped<1x8x40xsi8, 320x40x1> {
  %sum = migraphx.quant_convolution %signal, %filter {dilation = [2], group = 1 : i64, padding = [4, 0], stride = [1]}
       : <1x16x40xsi8, 640x40x1>, <8x16x3xsi8, 48x3x1> -> <1x8x40xsi32, 320x40x1>
  %scales = migraphx.broadcast %channel_scales {axis = 1 : i64, out_lens = [1, 8, 40]} : <8xf32, 1> -> <1x8x40xf32, 0x1x0>
  %real = migraphx.dequantizelinear %sum, %scales : <1x8x40xsi32, 320x40x1>, <1x8x40xf32, 0x1x0> -> <1x8x40xf32, 320x40x1>
  %scale = migraphx.multibroadcast %output_scale {out_lens = [1, 8, 40]} : <1xf32, 1> -> <1x8x40xf32, 0x0x0>
  %y = migraphx.quantizelinear %real, %scale : <1x8x40xf32, 320x40x1>, <1x8x40xf32, 0x0x0> -> <1x8x40xsi8, 320x40x1>
  return %y : !migraphx.shaped<1x8x40xsi8, 320x40x1>
}
