// RUN: convir-opt %s --linalg-to-gpu=arch=gfx942 -o %t
// RUN: FileCheck-22 %s < %t
// RUN: mlir-opt-22 %t --allow-unregistered-dialect -o %t.printed
// RUN: convir run %s -fut layer --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RUN: convir run %s -fut overlapping --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RIGHT: [1 1 1]

#all = affine_map<(n, h, w, c) -> (n, h, w, c)>
#first = affine_map<(n, h, w, c) -> (0, h, w, c)>
#channel = affine_map<(n, h, w, c) -> (c)>

// As other front ends write a layer: padding by insertion, a filled init, and a 0 for a batch of one.
// CHECK-LABEL: func.func @layer
// CHECK-NOT: memref.alloc
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return
func.func @layer(%x: tensor<1x6x6x8xf16>, %w: tensor<3x3x8x16xf16>, %bias: tensor<16xf32>) -> tensor<1x3x3x16xf32> {
  %none = arith.constant dense<0.0> : tensor<1x8x8x8xf16>
  %padded = tensor.insert_slice %x into %none[0, 1, 1, 0] [1, 6, 6, 8] [1, 1, 1, 1] : tensor<1x6x6x8xf16> into tensor<1x8x8x8xf16>
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<1x3x3x16xf32>
  %init = linalg.fill ins(%zero : f32) outs(%empty : tensor<1x3x3x16xf32>) -> tensor<1x3x3x16xf32>
  %y = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
    ins(%padded, %w : tensor<1x8x8x8xf16>, tensor<3x3x8x16xf16>) outs(%init : tensor<1x3x3x16xf32>) -> tensor<1x3x3x16xf32>
  %z = linalg.generic {indexing_maps = [#first, #channel, #all], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
    ins(%y, %bias : tensor<1x3x3x16xf32>, tensor<16xf32>) outs(%empty : tensor<1x3x3x16xf32>) {
  ^bb0(%a: f32, %b: f32, %unused: f32):
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> tensor<1x3x3x16xf32>
  return %z : tensor<1x3x3x16xf32>
}

// Points of the loops meet in one output, so nothing can fuse: the init is copied, updated in order, and copied out.
// CHECK-LABEL: func.func @overlapping
// CHECK-COUNT-3: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return
func.func @overlapping(%x: tensor<5xf32>, %w: tensor<3xf32>, %init: tensor<7xf32>) -> tensor<7xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, t) -> (i)>, affine_map<(i, t) -> (t)>, affine_map<(i, t) -> (i + t)>],
    iterator_types = ["parallel", "reduction"]} ins(%x, %w : tensor<5xf32>, tensor<3xf32>) outs(%init : tensor<7xf32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<7xf32>
  return %y : tensor<7xf32>
}
