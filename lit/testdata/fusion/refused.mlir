// RUN: convir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --linalg-to-gpu=arch=gfx942 -o %t

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{cannot become part of a kernel}}
  %y = "other.op"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{has memref<4xf32> in its signature}}
func.func @f(%x: memref<4xf32>) {
  return
}

// -----

// expected-error @+1 {{is called more than 64 levels deep}}
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @f(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{has no body to compile}}
func.func private @elsewhere(tensor<4xf32>) -> tensor<4xf32>

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @elsewhere(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xf32>, %n: i32) -> tensor<4xf32> {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs constant bounds}}
  %y = scf.for %i = %one to %n step %one iter_args(%a = %x) -> (tensor<4xf32>) : i32 {
    scf.yield %a : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant 1 : index
  %many = arith.constant 1000000 : index
  // expected-error @+1 {{takes more than 1024 steps}}
  %y = scf.for %i = %one to %many step %one iter_args(%a = %x) -> (tensor<4xf32>) {
    scf.yield %a : tensor<4xf32>
  }
  return %y : tensor<4xf32>
}
