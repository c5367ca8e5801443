// Linalg as another front end really writes it: MLIR's own lowering of TOSA.
// RUN: mlir-opt-22 %s -o %t \
// RUN:   "--pass-pipeline=builtin.module(func.func(tosa-optional-decompositions,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,cse))"
// RUN: convir run %t -fut quantized --device sim:gfx942 --verify
// RUN: convir run %t -fut pooled --device cpu --verify
// RUN: convir run %t -fut transposed --device cpu --verify

func.func @quantized(%x: tensor<1x7x7x8xi8>, %w: tensor<16x3x3x8xi8>, %bias: tensor<16xi32>) -> tensor<1x4x4x16xi32> {
  %x0 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w0 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %bias, %x0, %w0 {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (tensor<1x7x7x8xi8>, tensor<16x3x3x8xi8>, tensor<16xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x16xi32>
  return %y : tensor<1x4x4x16xi32>
}

func.func @pooled(%x: tensor<2x7x7x8xf32>) -> tensor<2x4x4x16xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %max = tosa.max_pool2d %x {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>}
      : (tensor<2x7x7x8xf32>) -> tensor<2x4x4x8xf32>
  %mean = tosa.avg_pool2d %x, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>}
      : (tensor<2x7x7x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x4x8xf32>
  %y = tosa.concat %max, %mean {axis = 3 : i32} : (tensor<2x4x4x8xf32>, tensor<2x4x4x8xf32>) -> tensor<2x4x4x16xf32>
  return %y : tensor<2x4x4x16xf32>
}

// Its pads take their sizes from constants.
func.func @transposed(%x: tensor<1x4x4x8xf32>, %w: tensor<6x3x3x8xf32>, %bias: tensor<6xf32>) -> tensor<1x9x9x6xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.transpose_conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x4x4x8xf32>, tensor<6x3x3x8xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x9x9x6xf32>
  return %y : tensor<1x9x9x6xf32>
}
