// RUN: convir-opt %s --split-input-file --verify-diagnostics -o %t

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<2x4xf16, 4x1>) {
  // expected-error @+1 {{operands and result must have one element type, but have f32 and f16}}
  %r = migraphx.add %a, %b : <2x4xf32, 4x1>, <2x4xf16, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{sizes that are equal or 1, but have shapes [2, 4] and [4]}}
  %r = migraphx.add %a, %b : <2x4xf32, 4x1>, <4xf32, 1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<1x4xf32, 4x1>) {
  // expected-error @+1 {{operands must have one shape, but have [2, 4] and [1, 4]}}
  %r = migraphx.max %a, %b : <2x4xf32, 4x1>, <1x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<4xi1, 1>, %b: !migraphx.shaped<4xi1, 1>) {
  // expected-error @+1 {{does not take elements of one bit}}
  %r = migraphx.max %a, %b : <4xi1, 1>, <4xi1, 1> -> <4xi1, 1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xsi8, 4x1>) {
  // expected-error @+1 {{operand must have float elements, not si8}}
  %r = migraphx.sigmoid %a : <2x4xsi8, 4x1> -> <2x4xsi8, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<2x4xf32, 4x1>, %c: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{condition must have elements of i8, si8, ui8, not f32}}
  %r = migraphx.where %a, %b, %c : <2x4xf32, 4x1>, <2x4xf32, 4x1>, <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf16, 4x1>) {
  // expected-error @+1 {{result has shape [4], but the operands and attributes give [2, 4]}}
  %r = migraphx.convert %a : <2x4xf16, 4x1> to <4xf32, 1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{scale of shape [4] cannot be broadcast to the input's, [2, 4]}}
  %r = migraphx.quantizelinear %a, %b : <2x4xf32, 4x1>, <4xf32, 1> -> <2x4xsi8, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<2x4xf32, 4x1>, %c: !migraphx.shaped<2x4xui8, 4x1>) {
  // expected-error @+1 {{bias and result must have one element type, but have ui8 and si8}}
  %r = migraphx.quantizelinear %a, %b, %c : <2x4xf32, 4x1>, <2x4xf32, 4x1>, <2x4xui8, 4x1> -> <2x4xsi8, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xsi8, 4x1>) {
  // expected-error @+1 {{needs an input, a scale and at most one bias, but has 1 operand(s)}}
  %r = migraphx.dequantizelinear %a : <2x4xsi8, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xsi8, 4x1>, %b: !migraphx.shaped<2x4xf16, 4x1>) {
  // expected-error @+1 {{scale and result must have one element type, but have f16 and f32}}
  %r = migraphx.dequantizelinear %a, %b : <2x4xsi8, 4x1>, <2x4xf16, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xsi8, 4x1>) {
  // expected-error @+1 {{axis 2 is not a dimension of an array of rank 2}}
  %r = migraphx.unpack %a {axis = 2} : <2x4xsi8, 4x1> -> <2x4xsi8, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xsi32, 4x1>) {
  // expected-error @+1 {{works on integers of 8 or 4 bits, not si32}}
  %r = migraphx.unpack %a {axis = 1} : <2x4xsi32, 4x1> -> <2x4xsi8, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{permutation [1, 1] must name each of the 2 dimensions once}}
  %r = migraphx.transpose %a {permutation = [1, 1]} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{dims [3, -1] do not fit the operand's 8 elements}}
  %r = migraphx.reshape %a {dims = [3, -1]} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{dims [-1, -1] must be positive, but for at most one -1}}
  %r = migraphx.reshape %a {dims = [-1, -1]} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{axis 1 needs 0 <= start < end <= 4, but has start 1 and end 5}}
  %r = migraphx.slice %a {axes = [1], ends = [5], starts = [1]} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{must be equally long, but have 1, 2 and 1 entries}}
  %r = migraphx.slice %a {axes = [1], ends = [4], starts = [0, 0]} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{has size 4, which is neither 1 nor the 2 of the result's dimension 0}}
  %r = migraphx.broadcast %a {axis = 0, out_lens = [2, 4]} : <4xf32, 1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{result's strides [1, 0] repeat other dimensions}}
  %r = migraphx.multibroadcast %a {out_lens = [4, 4]} : <4xf32, 1> -> <4x4xf32, 1x0>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{first operand has 4 columns, but the second has 2 rows}}
  %r = migraphx.dot %a, %b : <2x4xf32, 4x1>, <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x1x4xf32, 4x4x1>, %b: !migraphx.shaped<3x4x1xf32, 4x1x1>) {
  // expected-error @+1 {{second operand's batch sizes [3] must be the first's, [2], or all 1}}
  %r = migraphx.dot %a, %b : <2x1x4xf32, 4x4x1>, <3x4x1xf32, 4x1x1> -> <2x1x1xf32, 1x1x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>, %b: !migraphx.shaped<4xf32, 1>) {
  // expected-error @+1 {{operands need a rank of at least 2, but have 2 and 1}}
  %r = migraphx.dot %a, %b : <2x4xf32, 4x1>, <4xf32, 1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x2xf4E2M1FN, 2x1>, %b: !migraphx.shaped<2x2xf4E2M1FN, 2x1>) {
  // expected-error @+1 {{operands of f4E2M1FN need scales}}
  %r = migraphx.quant_dot %a, %b : <2x2xf4E2M1FN, 2x1>, <2x2xf4E2M1FN, 2x1> -> <2x2xf32, 2x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{axis 1 is named twice}}
  %r = migraphx.reduce_sum %a {axes = [1, -1]} : <2x4xf32, 4x1> -> <2x1xf32, 1x1>
  return
}

// -----

func.func @f(%a: !migraphx.shaped<2x4xf32, 4x1>) {
  // expected-error @+1 {{axis -3 is not a dimension of an array of rank 2}}
  %r = migraphx.softmax %a {axis = -3} : <2x4xf32, 4x1> -> <2x4xf32, 4x1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{result has shape [3], but the operands and attributes give [2]}}
  %r = migraphx.literal(dense<[1.0, 2.0]> : tensor<2xf32>) : <3xf32, 1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{result must have the row-major strides [1], but has [2]}}
  %r = migraphx.literal(dense<[1.0, 2.0]> : tensor<2xf32>) : <2xf32, 2>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{plain tensors are rocMLIR's form from before 2024}}
  %r = migraphx.relu(%a) : (tensor<4xf32>) -> tensor<4xf32>
  return
}
