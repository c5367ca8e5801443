// RUN: convir-opt %s --bufferize | mlir-opt-22 | convir-opt

func.func private @declared(tensor<2xf32>) -> tensor<2xf32>
func.func private @__constant_0()

func.func @scale(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %c = arith.constant dense<[1.0, 2.0, -3.0]> : tensor<3xf32>
  %y = linalg.mul ins(%x, %c : tensor<3xf32>, tensor<3xf32>) outs(%x : tensor<3xf32>) -> tensor<3xf32>
  return %y, %x : tensor<3xf32>, tensor<3xf32>
}

func.func @main(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %same = arith.constant dense<[1.0, 2.0, -3.0]> : tensor<3xf32>
  %r:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %same) -> (tensor<3xf32>, tensor<3xf32>) {
    %y:2 = func.call @scale(%a) : (tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
    %odd = arith.cmpi eq, %i, %c1 : index
    %z = scf.if %odd -> (tensor<3xf32>) {
      %sum = arith.addf %y#1, %b : tensor<3xf32>
      scf.yield %sum : tensor<3xf32>
    } else {
      scf.yield %b : tensor<3xf32>
    }
    scf.yield %z, %y#0 : tensor<3xf32>, tensor<3xf32>
  }
  return %r#0, %r#1, %x : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

module @inner {
  func.func @table() -> tensor<3xf32> {
    %c = arith.constant dense<[1.0, 2.0, -3.0]> : tensor<3xf32>
    return %c : tensor<3xf32>
  }
}
