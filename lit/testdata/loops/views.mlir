// RUN: convir-opt %s --bufferize | mlir-opt-22 | convir-opt
// RUN: convir-opt %s --bufferize --convert-linalg-to-loops | mlir-opt-22 -o %t

func.func @main(%x: tensor<4x6xf32>, %s: tensor<f32>) -> (tensor<4x6xf32>, tensor<2xf32>, tensor<5xf32>, tensor<4x6xf32>, tensor<6x4xf32>) {
  %v = tensor.extract %s[] : tensor<f32>
  %all = tensor.splat %v : tensor<4x6xf32>
  %even = tensor.extract_slice %x[0, 0] [2, 3] [2, 2] : tensor<4x6xf32> to tensor<2x3xf32>
  %phase = tensor.insert_slice %even into %all[1, 1] [2, 3] [2, 2] : tensor<2x3xf32> into tensor<4x6xf32>
  %row = tensor.extract_slice %even[1, 0] [1, 2] [1, 2] : tensor<2x3xf32> to tensor<2xf32>
  %both = tensor.insert_slice %row into %phase[0, 4] [2, 1] [3, 1] : tensor<2xf32> into tensor<4x6xf32>

  // The border wraps around; inside it, the subscript would be out of bounds.
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %wrapped = tensor.pad %row low[0] high[3] {
  ^bb0(%i: index):
    %k = arith.subi %i, %c2 : index
    %j = arith.remsi %k, %c2 : index
    %e = tensor.extract %row[%j] : tensor<2xf32>
    tensor.yield %e : f32
  } : tensor<2xf32> to tensor<5xf32>

  %greater = arith.cmpf ogt, %x, %all : tensor<4x6xf32>
  %picked = arith.select %greater, %x, %both : tensor<4x6xi1>, tensor<4x6xf32>
  %cast = tensor.cast %picked : tensor<4x6xf32> to tensor<4x6xf32>
  %empty = tensor.empty() : tensor<6x4xf32>
  %t = linalg.transpose ins(%cast : tensor<4x6xf32>) outs(%empty : tensor<6x4xf32>) permutation = [1, 0]
  return %both, %row, %wrapped, %all, %t : tensor<4x6xf32>, tensor<2xf32>, tensor<5xf32>, tensor<4x6xf32>, tensor<6x4xf32>
}
