// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// f16 is summed in f32.
func.func @sum(%x: !migraphx.shaped<2x3x4xf16, 12x4x1>)
    -> !migraphx.shaped<1x3x1xf16, 3x1x1> {
  %y = migraphx.reduce_sum %x {axes = [2, 0]} : <2x3x4xf16, 12x4x1> -> <1x3x1xf16, 3x1x1>
  return %y : !migraphx.shaped<1x3x1xf16, 3x1x1>
}

func.func @sum_of_bytes(%x: !migraphx.shaped<2x4xsi8, 4x1>)
    -> !migraphx.shaped<2x1xsi8, 1x1> {
  %y = migraphx.reduce_sum %x {axes = [1]} : <2x4xsi8, 4x1> -> <2x1xsi8, 1x1>
  return %y : !migraphx.shaped<2x1xsi8, 1x1>
}

func.func @max(%x: !migraphx.shaped<2x4xui8, 4x1>)
    -> !migraphx.shaped<2x1xui8, 1x1> {
  %y = migraphx.reduce_max %x {axes = [-1]} : <2x4xui8, 4x1> -> <2x1xui8, 1x1>
  return %y : !migraphx.shaped<2x1xui8, 1x1>
}

func.func @max_of_all(%x: !migraphx.shaped<2x4xf16, 4x1>)
    -> !migraphx.shaped<1x1xf16, 1x1> {
  %y = migraphx.reduce_max %x {axes = [0, 1]} : <2x4xf16, 4x1> -> <1x1xf16, 1x1>
  return %y : !migraphx.shaped<1x1xf16, 1x1>
}

func.func @mean(%x: !migraphx.shaped<2x4xf32, 4x1>)
    -> !migraphx.shaped<1x4xf32, 4x1> {
  %y = migraphx.reduce_mean %x {axes = [0]} : <2x4xf32, 4x1> -> <1x4xf32, 4x1>
  return %y : !migraphx.shaped<1x4xf32, 4x1>
}

func.func @mean_of_bytes(%x: !migraphx.shaped<2x4xsi8, 4x1>)
    -> !migraphx.shaped<2x1xsi8, 1x1> {
  %y = migraphx.reduce_mean %x {axes = [1]} : <2x4xsi8, 4x1> -> <2x1xsi8, 1x1>
  return %y : !migraphx.shaped<2x1xsi8, 1x1>
}

func.func @softmax(%x: !migraphx.shaped<2x3x4xf16, 12x4x1>)
    -> !migraphx.shaped<2x3x4xf16, 12x4x1> {
  %y = migraphx.softmax %x {axis = 1 : i64} : <2x3x4xf16, 12x4x1> -> <2x3x4xf16, 12x4x1>
  return %y : !migraphx.shaped<2x3x4xf16, 12x4x1>
}
