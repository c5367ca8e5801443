// RUN: convir-opt %s --split-input-file --verify-diagnostics -o %t

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{stride must be at least 1, but is [0, 1]}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [0, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{dilation must be at least 1, but is [1, 0]}}
  %r = migraphx.convolution %a, %b {dilation = [1, 0], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{dilation must be at least 1, but is [-1, 2]}}
  %r = migraphx.convolution %a, %b {dilation = [-1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{padding must be at least 0, but is [1, 0, -2, 3]}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, -2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{padding needs 4 entries, 2 for each spatial dimension, but has 2}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{stride needs 2 entries, 1 for each spatial dimension, but has 3}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{needs the attribute 'stride', a list of integers}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2.0, 1.0]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{needs the attribute 'group', an integer}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{group must be at least 1, but is 0}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 0 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{4 input channels do not divide into 3 groups}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 3 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{6 output channels do not divide into 4 groups}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 4 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{filter has 2 input channels, but 4 channels in 1 group(s) need 4}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 1 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{padding_mode must be 0 (explicit), but is 2}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], padding_mode = 2, stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{attribute 'perf_config' must be a string}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], perf_config = 3, stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{result has shape [1, 6, 4, 9], but the operands and attributes give [1, 6, 5, 9]}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x4x9xf32, 216x36x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{result has shape [1, 6, 5, 10], but the operands and attributes give [1, 6, 5, 9]}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x10xf32, 300x50x10x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{filter spans 13 elements of spatial dimension 0, but the padded input has only 12}}
  %r = migraphx.convolution %a, %b {dilation = [6, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4xf32, 4x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{at least one spatial dimension, but has rank 2}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4xf32, 4x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3xf32, 6x3x1>) {
  // expected-error @+1 {{operands must have one rank, but have 4 and 3}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3xf32, 6x3x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf64, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{operands must have elements of f32, f16, bf16, f8E4M3FN, f8E5M2, f8E4M3FNUZ, f8E5M2FNUZ, not f64}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf64, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xui8, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xsi8, 12x6x2x1>) {
  // expected-error @+1 {{not ui8}}
  %r = migraphx.quant_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xui8, 288x72x8x1>, <6x2x3x2xsi8, 12x6x2x1> -> <1x6x5x9xsi32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<?x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{operand #0: type <?x4x9x8xf32, 288x72x8x1> has a dynamic shape}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <?x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<0x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{is empty; every size must be at least 1}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <0x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{dilation must be at most 2147483647}}
  %r = migraphx.convolution %a, %b {dilation = [9223372036854775807, 1], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{sizes overflow}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [2000000000, 2000000000, 2000000000, 2000000000], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 0x4611686018427387904x8x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{its strides span more than 2^48 elements}}
  %r = migraphx.convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 0x4611686018427387904x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{result has shape [1, 4, 9, 8], but the operands and attributes give [1, 4, 8, 8]}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x6x5x9xf32, 270x45x9x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x4x9x8xf32, 288x72x8x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>, %b: !migraphx.shaped<4x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{filter has 4 input channels in dimension 0, but the input has 6}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x6x5x9xf32, 270x45x9x1>, <4x2x3x2xf32, 12x6x2x1> -> <1x4x8x8xf32, 256x64x8x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{6 input channels do not divide into 4 groups}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 2], group = 4 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x6x5x9xf32, 270x45x9x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x4x8x8xf32, 256x64x8x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{padding of 6 and 5 leaves nothing of the 11 elements of spatial dimension 0}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [6, 0, 5, 0], stride = [2, 1]} : <1x6x5x9xf32, 270x45x9x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x4x8x8xf32, 256x64x8x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>, %b: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>) {
  // expected-error @+1 {{convir.output_padding [0, 1] must be below the stride [2, 1]}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], convir.output_padding = [0, 1], stride = [2, 1]} : <1x6x5x9xf32, 270x45x9x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x4x8x8xf32, 256x64x8x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>) {
  // expected-error @+1 {{gradient has shape [1, 6, 5, 9], but convolving the input with a filter of shape [6, 2, 3, 3] gives [1, 6, 5, 7]}}
  %r = convir.backwards_weight_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <1x6x5x9xf32, 270x45x9x1> -> <6x2x3x3xf32, 18x9x3x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %b: !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>) {
  // expected-error @+1 {{result must have the operands' rank 4, but has 3}}
  %r = convir.backwards_weight_convolution %a, %b {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], stride = [2, 1]} : <1x4x9x8xf32, 288x72x8x1>, <1x6x5x9xf32, 270x45x9x1> -> <6x2x3xf32, 6x3x1>
  return
}
