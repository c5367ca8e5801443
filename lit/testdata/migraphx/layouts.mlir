// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

func.func @transposed(%x: !migraphx.shaped<2x3x4xf32, 3x1x6>)
    -> !migraphx.shaped<2x3x4xf32, 1x8x2> {
  %y = migraphx.neg %x : <2x3x4xf32, 3x1x6> -> <2x3x4xf32, 1x8x2>
  return %y : !migraphx.shaped<2x3x4xf32, 1x8x2>
}

// The flat length includes the last gap.
func.func @gaps(%x: !migraphx.shaped<2x3xf32, 5x1>)
    -> !migraphx.shaped<2x3xf32, 1x4> {
  %y = migraphx.neg %x : <2x3xf32, 5x1> -> <2x3xf32, 1x4>
  return %y : !migraphx.shaped<2x3xf32, 1x4>
}

func.func @broadcast(%x: !migraphx.shaped<2x3x4x2xf32, 0x1x0x3>)
    -> !migraphx.shaped<2x3x4x2xf32, 24x8x2x1> {
  %y = migraphx.neg %x : <2x3x4x2xf32, 0x1x0x3> -> <2x3x4x2xf32, 24x8x2x1>
  return %y : !migraphx.shaped<2x3x4x2xf32, 24x8x2x1>
}

func.func @one_value(%x: !migraphx.shaped<2x3xf32, 0x0>)
    -> !migraphx.shaped<2x3xf32, 3x1> {
  %y = migraphx.neg %x : <2x3xf32, 0x0> -> <2x3xf32, 3x1>
  return %y : !migraphx.shaped<2x3xf32, 3x1>
}

func.func @rank_zero(%x: !migraphx.shaped<f32>)
    -> !migraphx.shaped<f32> {
  %y = migraphx.neg %x : <f32> -> <f32>
  return %y : !migraphx.shaped<f32>
}

// No dense array has these strides, so generics copy through them.
func.func @irregular(%x: !migraphx.shaped<2x3xf32, 12x4>)
    -> !migraphx.shaped<2x3xf32, 7x2> {
  %y = migraphx.neg %x : <2x3xf32, 12x4> -> <2x3xf32, 7x2>
  return %y : !migraphx.shaped<2x3xf32, 7x2>
}

func.func @overlapping(%x: !migraphx.shaped<4x3xf32, 1x1>)
    -> !migraphx.shaped<4x3xf32, 3x1> {
  %y = migraphx.neg %x : <4x3xf32, 1x1> -> <4x3xf32, 3x1>
  return %y : !migraphx.shaped<4x3xf32, 3x1>
}

// What comes in flat goes out flat.
func.func @unchanged(%x: !migraphx.shaped<2x3xsi8, 1x2>)
    -> !migraphx.shaped<2x3xsi8, 1x2> {
  return %x : !migraphx.shaped<2x3xsi8, 1x2>
}
