// RUN: convir-opt %s --bufferize --convert-linalg-to-loops | mlir-opt-22 | convir-opt

func.func @main(%x: tensor<3x4xf32>, %w: tensor<2xf32>, %s: tensor<f32>)
    -> (tensor<3xf32>, tensor<3xi32>, tensor<7xf32>, tensor<4x3xf32>, tensor<f32>) {
  // Two results that depend on each other: the greatest of each row, and where it is.
  %low = arith.constant dense<0xFF800000> : tensor<3xf32>
  %none = arith.constant dense<-1> : tensor<3xi32>
  %best:2 = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%x : tensor<3x4xf32>) outs(%low, %none : tensor<3xf32>, tensor<3xi32>) {
  ^bb0(%e: f32, %max: f32, %at: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %better = arith.cmpf ogt, %e, %max : f32
    %m = arith.select %better, %e, %max : f32
    %a = arith.select %better, %here, %at : i32
    linalg.yield %m, %a : f32, i32
  } -> (tensor<3xf32>, tensor<3xi32>)

  // A scatter, with a scalar input.
  %v = tensor.extract %s[] : tensor<f32>
  %zeros = arith.constant dense<0.0> : tensor<7xf32>
  %spread = linalg.generic {
    indexing_maps = [affine_map<(i, t) -> (i)>, affine_map<(i, t) -> (t)>, affine_map<(i, t) -> ()>, affine_map<(i, t) -> (i * 2 + t * 2)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%best#0, %w, %v : tensor<3xf32>, tensor<2xf32>, f32) outs(%zeros : tensor<7xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %sum: f32):
    %f = math.fma %a, %b, %c : f32
    %r = arith.addf %sum, %f : f32
    linalg.yield %r : f32
  } -> tensor<7xf32>

  // A gather.
  %empty = tensor.empty() : tensor<4x3xf32>
  %turned = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<4x3xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = affine.apply affine_map<(i) -> (3 - i)>(%i)
    %e = tensor.extract %x[%j, %k] : tensor<3x4xf32>
    linalg.yield %e : f32
  } -> tensor<4x3xf32>

  %total = linalg.reduce { arith.subf } ins(%turned : tensor<4x3xf32>) outs(%s : tensor<f32>) dimensions = [0, 1]
  %square = linalg.square ins(%total : tensor<f32>) outs(%s : tensor<f32>) -> tensor<f32>
  return %best#0, %best#1, %spread, %turned, %square : tensor<3xf32>, tensor<3xi32>, tensor<7xf32>, tensor<4x3xf32>, tensor<f32>
}
