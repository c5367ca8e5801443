// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// An op that linalg has a name for keeps it, unless an operand repeats.
func.func @floats(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<1x4xf32, 4x1>)
    -> !migraphx.shaped<2x4xf32, 4x1> {
  %0 = migraphx.add %a, %a : <2x4xf32, 4x1>, <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  %1 = migraphx.mul %0, %b : <2x4xf32, 4x1>, <1x4xf32, 4x1> -> <2x4xf32, 4x1>
  %2 = migraphx.relu %1 : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  %3 = migraphx.sqrt %2 : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return %3 : !migraphx.shaped<2x4xf32, 4x1>
}

// Narrow floats are computed in f32.
func.func @narrow(%a: !migraphx.shaped<2x4xf16, 4x1>)
    -> !migraphx.shaped<2x4xf16, 4x1> {
  %0 = migraphx.sigmoid %a : <2x4xf16, 4x1> -> <2x4xf16, 4x1>
  return %0 : !migraphx.shaped<2x4xf16, 4x1>
}

// Tensors are signless, so the ops carry the sign.
func.func @unsigned(%a: !migraphx.shaped<2x4xui8, 4x1>, %b: !migraphx.shaped<2x4xui8, 4x1>)
    -> !migraphx.shaped<2x4xf32, 4x1> {
  %0 = migraphx.div %a, %b : <2x4xui8, 4x1>, <2x4xui8, 4x1> -> <2x4xui8, 4x1>
  %1 = migraphx.greater %0, %b : <2x4xui8, 4x1>, <2x4xui8, 4x1> -> <2x4xui8, 4x1>
  %2 = migraphx.clip %a, %1, %b : <2x4xui8, 4x1>, <2x4xui8, 4x1>, <2x4xui8, 4x1> -> <2x4xui8, 4x1>
  %3 = migraphx.convert %2 {target_type = 2 : i64} : <2x4xui8, 4x1> to <2x4xf32, 4x1>
  return %3 : !migraphx.shaped<2x4xf32, 4x1>
}

// Any condition but 0 is true.
func.func @choose(%c: !migraphx.shaped<2x4xsi8, 4x1>, %a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<2x4xf32, 4x1>)
    -> !migraphx.shaped<2x4xf32, 4x1> {
  %0 = migraphx.where %c, %a, %b : <2x4xsi8, 4x1>, <2x4xf32, 4x1>, <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return %0 : !migraphx.shaped<2x4xf32, 4x1>
}

func.func @saturate(%a: !migraphx.shaped<2x4xf32, 4x1>)
    -> (!migraphx.shaped<2x4xsi8, 4x1>, !migraphx.shaped<2x4xsi32, 4x1>) {
  %0 = migraphx.convert %a : <2x4xf32, 4x1> to <2x4xsi8, 4x1>
  %1 = migraphx.convert %a : <2x4xf32, 4x1> to <2x4xsi32, 4x1>
  return %0, %1 : !migraphx.shaped<2x4xsi8, 4x1>, !migraphx.shaped<2x4xsi32, 4x1>
}
