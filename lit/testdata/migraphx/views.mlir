// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

func.func @move(%x: !migraphx.shaped<2x3x4xf32, 12x4x1>)
    -> !migraphx.shaped<3x5xf32, 5x1> {
  %0 = migraphx.transpose %x {permutation = [2, 0, 1]} : <2x3x4xf32, 12x4x1> -> <4x2x3xf32, 1x12x4>
  %1 = migraphx.reshape %0 {dims = [4, -1]} : <4x2x3xf32, 1x12x4> -> <4x6xf32, 6x1>
  %2 = migraphx.reshape %1 {dims = [3, 8]} : <4x6xf32, 6x1> -> <3x8xf32, 8x1>
  %3 = migraphx.slice %2 {axes = [1], ends = [7], starts = [2]} : <3x8xf32, 8x1> -> <3x5xf32, 5x1>
  return %3 : !migraphx.shaped<3x5xf32, 5x1>
}

// The first multibroadcast aligns on the right. The second cannot, and goes by its strides of 0.
func.func @repeat(%a: !migraphx.shaped<3x1xf32, 1x1>, %b: !migraphx.shaped<3xf32, 1>)
    -> !migraphx.shaped<2x3x4xf32, 12x4x1> {
  %0 = migraphx.multibroadcast %a {out_dyn_dims = [], out_lens = [2, 3, 4]} : <3x1xf32, 1x1> -> <2x3x4xf32, 0x1x0>
  %1 = migraphx.multibroadcast %b {out_lens = [2, 3, 4]} : <3xf32, 1> -> <2x3x4xf32, 0x1x0>
  %2 = migraphx.broadcast %b {axis = 1 : i64, out_lens = [2, 3, 4]} : <3xf32, 1> -> <2x3x4xf32, 0x1x0>
  %3 = migraphx.clip %0, %1, %2 : <2x3x4xf32, 0x1x0>, <2x3x4xf32, 0x1x0>, <2x3x4xf32, 0x1x0> -> <2x3x4xf32, 12x4x1>
  return %3 : !migraphx.shaped<2x3x4xf32, 12x4x1>
}

// A single value is made again at full size.
func.func @literals()
    -> !migraphx.shaped<2xui8, 1> {
  %0 = migraphx.literal(dense<[200, 3]> : tensor<2xui8>) : <2xui8, 1>
  %1 = migraphx.literal(dense<-1> : tensor<1xi8>) : <1xui8, 0>
  %2 = migraphx.multibroadcast %1 {out_lens = [2]} : <1xui8, 0> -> <2xui8, 0>
  %3 = migraphx.sub %2, %0 : <2xui8, 0>, <2xui8, 1> -> <2xui8, 1>
  return %3 : !migraphx.shaped<2xui8, 1>
}

func.func @bridges(%x: !migraphx.shaped<2x3xsi8, 1x2>)
    -> !migraphx.shaped<2x3xui8, 3x1> {
  %t = migraphx.mlir.as.logical.shape %x : <2x3xsi8, 1x2> to tensor<2x3xi8>
  %u = arith.addi %t, %t : tensor<2x3xi8>
  %y = migraphx.mlir.as.underlying.shape %u : tensor<2x3xi8> to <2x3xui8, 3x1>
  return %y : !migraphx.shaped<2x3xui8, 3x1>
}
