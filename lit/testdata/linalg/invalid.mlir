// RUN: convir-opt %s --split-input-file --verify-diagnostics -o %t

func.func @f(%x: tensor<2x3xf32>, %y: tensor<4x5xf32>, %z: tensor<2x5xf32>) {
  // expected-error @+1 {{dimension 0 of operand #1 has size 4, but its loop d2 takes 3 steps}}
  %r = linalg.matmul ins(%x, %y : tensor<2x3xf32>, tensor<4x5xf32>) outs(%z : tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>, %y: tensor<3xf32>, %z: tensor<2x5xf32>) {
  // expected-error @+1 {{needs operand #1 to have rank 2 but it is tensor<3xf32>}}
  %r = linalg.matmul ins(%x, %y : tensor<2x3xf32>, tensor<3xf32>) outs(%z : tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%x: tensor<?x2xf32>, %y: tensor<2x2xf32>) {
  // expected-error @+1 {{has the dynamic shape tensor<?x2xf32>; only static shapes are supported}}
  %r = linalg.matmul ins(%x, %y : tensor<?x2xf32>, tensor<2x2xf32>) outs(%x : tensor<?x2xf32>) -> tensor<?x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>, %z: memref<2x2xf32>) {
  // expected-error @+1 {{works on tensors or on memrefs, but has both}}
  linalg.matmul ins(%x, %x : tensor<2x2xf32>, tensor<2x2xf32>) outs(%z : memref<2x2xf32>)
  return
}

// -----

func.func @f(%x: tensor<1x6x2xf32>, %w: tensor<3x2x4xf32>, %z: tensor<1x3x4xf32>) {
  // expected-error @+1 {{dimension 1 of operand #0 has size 6, but its subscript d1 * 2 + d3 runs from 0 to 6}}
  %r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
      ins(%x, %w : tensor<1x6x2xf32>, tensor<3x2x4xf32>) outs(%z : tensor<1x3x4xf32>) -> tensor<1x3x4xf32>
  return
}

// -----

func.func @f(%x: tensor<1x6x2xf32>, %w: tensor<3xf32>, %z: tensor<1x3x2xf32>) {
  // expected-error @+1 {{needs dilations from 1 to 2^62 but has [0]}}
  %r = linalg.pooling_nwc_max {dilations = dense<0> : tensor<1xi64>}
      ins(%x, %w : tensor<1x6x2xf32>, tensor<3xf32>) outs(%z : tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xi8>, %z: tensor<2x2xi32>) {
  // expected-error @+1 {{needs 4 input(s) and 1 init but has 2 and 1}}
  %r = linalg.quantized_matmul ins(%x, %x : tensor<2x2xi8>, tensor<2x2xi8>) outs(%z : tensor<2x2xi32>) -> tensor<2x2xi32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{indexing map #0 is (d0, d1) -> (d0 + d1), but each subscript must be a loop of its own}}
  %r = linalg.contract indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>]
      ins(%x, %x : tensor<2xf32>, tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs indexing_maps to list affine maps but has none}}
  %r = linalg.contract ins(%x, %x : tensor<2xf32>, tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: f16, %z: tensor<2xf32>) {
  // expected-error @+1 {{cannot fill tensor<2xf32> with a value of type f16}}
  %r = linalg.fill ins(%x : f16) outs(%z : tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{needs a permutation of 2 dimensions but has [1 1]}}
  %r = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %outside: f32) {
  // expected-error @+1 {{has a payload that is not the one its name implies}}
  %r = "linalg.sub"(%x, %x, %x) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: f32, %b: f32, %c: f32):
    %d = arith.addf %a, %b : f32
    linalg.yield %d : f32
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %outside: f32) {
  // expected-error @+1 {{has a payload that is not the one its name implies}}
  %r = "linalg.sub"(%x, %x, %x) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: f32, %b: f32, %c: f32):
    %d = arith.subf %b, %a : f32
    linalg.yield %d : f32
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %outside: f32) {
  // expected-error @+1 {{has a payload that is not the one its name implies}}
  %r = "linalg.sub"(%x, %x, %x) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: f32, %b: f32, %c: f32):
    %d = arith.subf %a, %outside : f32
    linalg.yield %d : f32
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %outside: f32) {
  // expected-error @+1 {{has a payload that is not the one its name implies}}
  %r = "linalg.sub"(%x, %x, %x) <{operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: f32, %b: f32, %c: f32):
    %d = arith.subf %a, %b : f32
    %e = arith.negf %d : f32
    linalg.yield %d : f32
  }) : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a payload that takes [f32], an element of each operand, but it takes [f16]}}
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<2xf32>) {
  ^bb0(%a: f16):
    %zero = arith.constant 0.0 : f32
    linalg.yield %zero : f32
  } -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{has a dynamic offset or size; only numbers, and constants from 0 up, are supported}}
  %r = tensor.extract_slice %x[%i] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{takes 2 elements from offset 1 in steps of 3, but dimension 0 of tensor<4xf32> has 4}}
  %r = tensor.extract_slice %x[1] [2] [3] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<6xf32>) {
  // expected-error @+1 {{group [0 1] of tensor<2x4xf32> has 8 elements, but dimension 0 of tensor<6xf32> has 6}}
  %r = tensor.expand_shape %x [[0, 1]] output_shape [2, 4] : tensor<6xf32> into tensor<2x4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %zero: f32) {
  // expected-error @+1 {{pads tensor<4xf32> by [1] and [1], which does not make tensor<5xf32>}}
  %r = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has operands whose sizes in dimension 1 do not add up to 7}}
  %r = tensor.concat dim(1) %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x7xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{operand #0 is tensor<2x3xf32>, which differs from tensor<4x6xf32> in more than dimension 0}}
  %r = tensor.concat dim(0) %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x6xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{needs a dim below the rank of tensor<2x3xf32>}}
  %r = tensor.concat dim(2) %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs 2 input(s) and 1 init but has 1 and 1}}
  %r = linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs a kind that has a named op, such as #linalg.elementwise_kind<add>, but has none}}
  %r = linalg.elementwise ins(%x : tensor<2xf32>) outs(%x : tensor<2xf32>) -> tensor<2xf32>
  return
}
