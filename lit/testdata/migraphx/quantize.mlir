// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

func.func @requantize(%q: !migraphx.shaped<2x4xsi32, 4x1>, %zero: !migraphx.shaped<1x1xui8, 1x1>)
    -> !migraphx.shaped<2x4xui8, 4x1> {
  %in = migraphx.literal(dense<0.125> : tensor<1xf32>) : <1x1xf32, 1x1>
  %out = migraphx.literal(dense<[[0.5], [2.0]]> : tensor<2x1xf32>) : <2x1xf32, 1x1>
  %x = migraphx.dequantizelinear %q, %in : <2x4xsi32, 4x1>, <1x1xf32, 1x1> -> <2x4xf32, 4x1>
  %y = migraphx.quantizelinear %x, %out, %zero {out_type = 4 : i64} : <2x4xf32, 4x1>, <2x1xf32, 1x1>, !migraphx.shaped<1x1xui8, 1x1> -> <2x4xui8, 4x1>
  return %y : !migraphx.shaped<2x4xui8, 4x1>
}

func.func @unpack(%a: !migraphx.shaped<2x4xsi8, 4x1>, %b: !migraphx.shaped<2x4xui8, 4x1>)
    -> (!migraphx.shaped<2x8xsi8, 8x1>, !migraphx.shaped<4x4xui8, 4x1>) {
  %0 = migraphx.unpack %a {axis = 1 : i64} : <2x4xsi8, 4x1> -> <2x8xsi8, 8x1>
  %1 = migraphx.unpack %b {axis = 0 : i64} : <2x4xui8, 4x1> -> <4x4xui8, 4x1>
  return %0, %1 : !migraphx.shaped<2x8xsi8, 8x1>, !migraphx.shaped<4x4xui8, 4x1>
}
