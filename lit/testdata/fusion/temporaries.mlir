// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu='arch=gfx942 function=main' | FileCheck-22 %s
// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu='arch=gfx942 function=attention' | FileCheck-22 %s --check-prefix=ATTENTION
// RUN: convir run %s --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RUN: convir run %s -fut attention --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RIGHT: [1 1 1]

!image = !migraphx.shaped<1x4x8x8xf32, 256x64x8x1>
!filter = !migraphx.shaped<4x4x1x1xf32, 4x1x1x1>

func.func @layer(%x: !image, %w: !filter) -> !image {
  %y = migraphx.convolution %x, %w {dilation = [1, 1], group = 1 : i64, padding = [0, 0, 0, 0], stride = [1, 1]} : !image, !filter -> !image
  %z = migraphx.tanh %y : !image -> !image
  return %z : !image
}

// Calls are inlined. The four images between five layers, of 1024 bytes each, take turns in the room of two.
// CHECK-LABEL: func.func @main
// CHECK: memref.alloc() : memref<2048xi8>
// CHECK-COUNT-5: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return
func.func @main(%x: !image, %w: !filter) -> !image {
  %1 = call @layer(%x, %w) : (!image, !filter) -> !image
  %2 = call @layer(%1, %w) : (!image, !filter) -> !image
  %3 = call @layer(%2, %w) : (!image, !filter) -> !image
  %4 = call @layer(%3, %w) : (!image, !filter) -> !image
  %5 = call @layer(%4, %w) : (!image, !filter) -> !image
  return %5 : !image
}

!tall = !migraphx.shaped<64x8xf32, 8x1>
!wide = !migraphx.shaped<8x64xf32, 64x1>
!square = !migraphx.shaped<64x64xf32, 64x1>

// The scores are stored once, beside each row's maximum and sum. The second dot computes the weights as it loads them.
// ATTENTION: memref.alloc() : memref<16896xi8>
// ATTENTION-COUNT-4: gpu.launch_func
// ATTENTION-NOT: gpu.launch_func
// ATTENTION-COUNT-2: convir.plan = "fold"
func.func @attention(%q: !tall, %k: !wide, %v: !tall) -> !tall {
  %scores = migraphx.dot %q, %k : !tall, !wide -> !square
  %weights = migraphx.softmax %scores {axis = 1 : i64} : !square -> !square
  %y = migraphx.dot %weights, %v : !square, !tall -> !tall
  return %y : !tall
}
