// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu=arch=gfx942 | FileCheck-22 %s
// RUN: convir run %s --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RIGHT: [1 1 1]

// The transpose, the slice and the sigmoid are part of the convolution's loads.
// The padding stays 0: it would be 0.5 if it went through the sigmoid, and the border would be wrong.
// CHECK-LABEL: func.func @main
// CHECK-NOT: memref.alloc
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return
!image = !migraphx.shaped<1x4x5x5xf32, 100x25x5x1>
!filter = !migraphx.shaped<4x4x3x3xf32, 36x9x3x1>

func.func @main(%x: !migraphx.shaped<1x5x5x6xf32, 150x30x6x1>, %w: !filter) -> !image {
  %turned = migraphx.transpose %x {permutation = [0, 3, 1, 2]} : <1x5x5x6xf32, 150x30x6x1> -> <1x6x5x5xf32, 150x1x30x6>
  %some = migraphx.slice %turned {axes = [1], ends = [5], starts = [1]} : <1x6x5x5xf32, 150x1x30x6> -> !image
  %squashed = migraphx.sigmoid %some : !image -> !image
  %y = migraphx.convolution %squashed, %w {dilation = [1, 1], group = 1 : i64, padding = [1, 1, 1, 1], stride = [1, 1]} : !image, !filter -> !image
  return %y : !image
}
