// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

func.func @callee(%a: !migraphx.shaped<2x4xf32, 0x1>, %b: !migraphx.shaped<2x4xf32, 1x2>)
    -> (!migraphx.shaped<2x4xf32, 5x1>, !migraphx.shaped<2x4xf32, 1x2>) {
  %0 = migraphx.sub %a, %b : <2x4xf32, 0x1>, <2x4xf32, 1x2> -> <2x4xf32, 5x1>
  return %0, %b : !migraphx.shaped<2x4xf32, 5x1>, !migraphx.shaped<2x4xf32, 1x2>
}

// Arrays are written to their layout for a call, a broadcast included, and read back after it.
func.func @caller(%a: !migraphx.shaped<4xf32, 1>, %b: !migraphx.shaped<2x4xf32, 4x1>)
    -> !migraphx.shaped<2x4xf32, 4x1> {
  %0 = migraphx.multibroadcast %a {out_lens = [2, 4]} : <4xf32, 1> -> <2x4xf32, 0x1>
  %1 = migraphx.abs %b : <2x4xf32, 4x1> -> <2x4xf32, 1x2>
  %2:2 = call @callee(%0, %1) : (!migraphx.shaped<2x4xf32, 0x1>, !migraphx.shaped<2x4xf32, 1x2>)
    -> (!migraphx.shaped<2x4xf32, 5x1>, !migraphx.shaped<2x4xf32, 1x2>)
  %3 = migraphx.mul %2#0, %2#1 : <2x4xf32, 5x1>, <2x4xf32, 1x2> -> <2x4xf32, 4x1>
  return %3 : !migraphx.shaped<2x4xf32, 4x1>
}

func.func private @declared(!migraphx.shaped<2x4xui8, 4x1>, index) -> !migraphx.shaped<2x4xf32, 4x1>
