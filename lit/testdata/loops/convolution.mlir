// RUN: convir-opt %s --bufferize
// RUN: convir-opt %s --bufferize --convert-linalg-to-loops -o %t
// RUN: mlir-opt-22 %t | convir-opt

// Two groups, asymmetric padding, stride 2 and dilation 3.
func.func @main(%x: tensor<28xf32>, %w: tensor<24xf32>) -> tensor<24xf32> {
  %x3 = tensor.expand_shape %x [[0, 1, 2]] output_shape [1, 4, 7] : tensor<28xf32> into tensor<1x4x7xf32>
  %zero = arith.constant 0.0 : f32
  %p = tensor.pad %x3 low[0, 0, 1] high[0, 0, 2] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<1x4x7xf32> to tensor<1x4x10xf32>
  %xg = tensor.expand_shape %p [[0], [1, 2], [3]] output_shape [1, 2, 2, 10] : tensor<1x4x10xf32> into tensor<1x2x2x10xf32>
  %wg = tensor.expand_shape %w [[0, 1, 2, 3]] output_shape [2, 3, 2, 2] : tensor<24xf32> into tensor<2x3x2x2xf32>
  %init = arith.constant dense<0.0> : tensor<1x2x3x4xf32>
  %c = linalg.generic {
    indexing_maps = [affine_map<(n, g, k, o, c, t) -> (n, g, c, o * 2 + t * 3)>,
                     affine_map<(n, g, k, o, c, t) -> (g, k, c, t)>,
                     affine_map<(n, g, k, o, c, t) -> (n, g, k, o)>],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]
  } ins(%xg, %wg : tensor<1x2x2x10xf32>, tensor<2x3x2x2xf32>) outs(%init : tensor<1x2x3x4xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %m = arith.mulf %a, %b : f32
    %s = arith.addf %sum, %m : f32
    linalg.yield %s : f32
  } -> tensor<1x2x3x4xf32>
  %y = tensor.collapse_shape %c [[0, 1, 2, 3]] : tensor<1x2x3x4xf32> into tensor<24xf32>
  return %y : tensor<24xf32>
}
