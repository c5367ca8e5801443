// RUN: convir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --migraphx-to-linalg -o %t

// expected-error @+1 {{result #0: cannot write to the broadcast type <2x4xf32, 0x1>: dimension 0 has size 2 and stride 0}}
func.func @f(%x: !migraphx.shaped<2x4xf32, 4x1>)
    -> !migraphx.shaped<2x4xf32, 0x1> {
  %y = migraphx.neg %x : <2x4xf32, 4x1> -> <2x4xf32, 0x1>
  return %y : !migraphx.shaped<2x4xf32, 0x1>
}

// -----

// expected-error @+1 {{dimension 0 has stride 2, but the faster ones span 4 elements}}
func.func @f(%x: !migraphx.shaped<2x4xf32, 4x1>)
    -> !migraphx.shaped<2x4xf32, 2x1> {
  %y = migraphx.neg %x : <2x4xf32, 4x1> -> <2x4xf32, 2x1>
  return %y : !migraphx.shaped<2x4xf32, 2x1>
}

// -----

// expected-error @+1 {{argument #0: type <?xf32, 1> has a dynamic shape}}
func.func private @f(!migraphx.shaped<?xf32, 1>)

// -----

func.func @f(%x: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{only calls, launches and returns can be retyped}}
  "other.use"(%x) : (!migraphx.shaped<4xf32, 1>) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has a block argument of type !migraphx.shaped<4xf32, 1>}}
  "other.region"() ({
  ^bb0(%x: !migraphx.shaped<4xf32, 1>):
    migraphx.yield %x : <4xf32, 1>
  }) : () -> ()
  return
}

// -----

func.func @f(%a: !migraphx.shaped<1x1x2x2xf32, 4x4x2x1>, %b: !migraphx.shaped<1x1x1x1xf32, 1x1x1x1>) {
  // expected-error @+1 {{has 40000 stride phases (200x200), above the limit of 16384}}
  %r = migraphx.backwards_data_convolution %a, %b {dilation = [1, 1], group = 1 : i64, padding = [0, 0, 0, 0], stride = [200, 200]} : <1x1x2x2xf32, 4x4x2x1>, <1x1x1x1xf32, 1x1x1x1> -> <1x1x201x201xf32, 40401x40401x201x1>
  return
}
