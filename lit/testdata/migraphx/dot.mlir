// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

func.func @plain(%a: !migraphx.shaped<3x4xf16, 4x1>, %b: !migraphx.shaped<4x5xf16, 1x4>)
    -> !migraphx.shaped<3x5xf16, 5x1> {
  %c = migraphx.dot %a, %b {perf_config = "v1:16,16,16"} : <3x4xf16, 4x1>, <4x5xf16, 1x4> -> <3x5xf16, 5x1>
  return %c : !migraphx.shaped<3x5xf16, 5x1>
}

func.func @batched(%a: !migraphx.shaped<2x2x3x4xf32, 24x12x4x1>, %b: !migraphx.shaped<2x2x4x2xf32, 16x8x2x1>)
    -> !migraphx.shaped<2x2x3x2xf32, 12x6x2x1> {
  %c = migraphx.dot %a, %b : <2x2x3x4xf32, 24x12x4x1>, <2x2x4x2xf32, 16x8x2x1> -> <2x2x3x2xf32, 12x6x2x1>
  return %c : !migraphx.shaped<2x2x3x2xf32, 12x6x2x1>
}

// One matrix serves the whole batch.
func.func @shared(%a: !migraphx.shaped<2x3x4xsi8, 12x4x1>, %b: !migraphx.shaped<4x5xsi8, 5x1>)
    -> !migraphx.shaped<2x3x5xsi32, 15x5x1> {
  %c = migraphx.quant_dot %a, %b : <2x3x4xsi8, 12x4x1>, <4x5xsi8, 5x1> -> <2x3x5xsi32, 15x5x1>
  return %c : !migraphx.shaped<2x3x5xsi32, 15x5x1>
}

func.func @scaled(%a: !migraphx.shaped<2x4xf4E2M1FN, 4x1>, %b: !migraphx.shaped<4x3xf4E2M1FN, 3x1>, %sa: !migraphx.shaped<2x4xf8E8M0FNU, 4x1>, %sb: !migraphx.shaped<4x3xf32, 3x1>)
    -> !migraphx.shaped<2x3xf32, 3x1> {
  %c = migraphx.quant_dot %a scaled by %sa, %b scaled by %sb
    : <2x4xf4E2M1FN, 4x1> scaled by !migraphx.shaped<2x4xf8E8M0FNU, 4x1>, <4x3xf4E2M1FN, 3x1> scaled by !migraphx.shaped<4x3xf32, 3x1> -> <2x3xf32, 3x1>
  return %c : !migraphx.shaped<2x3xf32, 3x1>
}
