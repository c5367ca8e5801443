// A 3x3 convolution from 8 channels to 16, in two groups, with a stride of 2 and a border of zeros.
// A type gives the sizes, then the strides: these arrays are NCHW.
func.func @main(%image: !migraphx.shaped<1x8x12x12xf32, 1152x144x12x1>,
                %filter: !migraphx.shaped<16x4x3x3xf32, 36x9x3x1>) -> !migraphx.shaped<1x16x6x6xf32, 576x36x6x1> {
  %y = migraphx.convolution %image, %filter {dilation = [1, 1], group = 2 : i64, padding = [1, 1, 1, 1], stride = [2, 2]}
     : <1x8x12x12xf32, 1152x144x12x1>, <16x4x3x3xf32, 36x9x3x1> -> <1x16x6x6xf32, 576x36x6x1>
  return %y : !migraphx.shaped<1x16x6x6xf32, 576x36x6x1>
}
