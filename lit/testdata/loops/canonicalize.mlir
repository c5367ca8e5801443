// RUN: convir-opt %s --canonicalize | mlir-opt-22 | convir-opt

func.func @main(%x: tensor<2x3x4xf32>)
    -> (tensor<2x3x4xf32>, tensor<6x4xf32>, tensor<4x6xf32>, tensor<2xf32>, tensor<2x3x4xf32>, tensor<3x4x2xf32>, tensor<2x3x4xf32>) {
  %flat = tensor.collapse_shape %x [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %undone = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : tensor<24xf32> into tensor<2x3x4xf32>
  %joined = tensor.expand_shape %flat [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  %kept = tensor.expand_shape %flat [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>

  %plane = tensor.extract_slice %x[1, 0, 1] [1, 3, 2] [1, 1, 2] : tensor<2x3x4xf32> to tensor<3x2xf32>
  %line = tensor.extract_slice %plane[0, 1] [2, 1] [2, 1] : tensor<3x2xf32> to tensor<2xf32>
  %back = tensor.insert_slice %plane into %x[1, 0, 1] [1, 3, 2] [1, 1, 2] : tensor<3x2xf32> into tensor<2x3x4xf32>

  %e0 = tensor.empty() : tensor<3x2x4xf32>
  %e1 = tensor.empty() : tensor<3x4x2xf32>
  %e2 = tensor.empty() : tensor<2x3x4xf32>
  %t0 = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%e0 : tensor<3x2x4xf32>) permutation = [1, 0, 2]
  %t1 = linalg.transpose ins(%t0 : tensor<3x2x4xf32>) outs(%e1 : tensor<3x4x2xf32>) permutation = [0, 2, 1]
  %t2 = linalg.transpose ins(%t1 : tensor<3x4x2xf32>) outs(%e2 : tensor<2x3x4xf32>) permutation = [2, 0, 1]
  %dead = linalg.exp ins(%t2 : tensor<2x3x4xf32>) outs(%e2 : tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %undone, %joined, %kept, %line, %back, %t1, %t2
      : tensor<2x3x4xf32>, tensor<6x4xf32>, tensor<4x6xf32>, tensor<2xf32>, tensor<2x3x4xf32>, tensor<3x4x2xf32>, tensor<2x3x4xf32>
}

// An op on memrefs has no results, and is not dead for that.
func.func @writes(%m: memref<4xf32>, %v: f32) {
  linalg.fill ins(%v : f32) outs(%m : memref<4xf32>)
  return
}

func.func @identities(%n: i32, %i: index, %h: f16) -> (i32, i32, index, f16, f16) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : index
  %sum = arith.addi %c0, %n : i32
  %product = arith.muli %sum, %c1 : i32
  %less = arith.subi %c0, %n : i32
  %k = affine.apply affine_map<(a, b) -> (a + b floordiv 2 - 2)>(%i, %c5)
  %wide = arith.extf %h : f16 to f32
  %narrow = arith.truncf %wide : f32 to f16
  // -0 + 0 is +0, so this stays.
  %zero = arith.constant 0.0 : f16
  %plus = arith.addf %h, %zero : f16
  return %product, %less, %k, %narrow, %plus : i32, i32, index, f16, f16
}
