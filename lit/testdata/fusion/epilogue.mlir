// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu=arch=gfx942 | FileCheck-22 %s
// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu=arch=sm_90 | FileCheck-22 %s
// RUN: convir-opt %s --migraphx-to-linalg --linalg-to-gpu=arch=host | FileCheck-22 %s --check-prefix=HOST
// RUN: convir run %s --device sim:gfx942 --verify 2> %t | FileCheck-22 %s --check-prefix=RIGHT
// RIGHT: [1 1 1]

// Bias, residual, activation and quantization all happen in the convolution's kernel, and nothing is stored on the way.
// CHECK-LABEL: func.func @main
// CHECK-NOT: memref.alloc
// CHECK: gpu.launch_func
// CHECK-NOT: gpu.launch_func
// CHECK: return

// On the host the operands may be packed first, but the kernel that multiplies is the last.
// HOST: gpu.func
// HOST: vector.fma
// HOST-NOT: gpu.func
// HOST: math.roundeven
// HOST-NOT: gpu.func
!image = !migraphx.shaped<2x16x6x6xf16, 576x1x96x16>
!filter = !migraphx.shaped<16x16x3x3xf16, 144x1x48x16>
!bytes = !migraphx.shaped<2x16x6x6xsi8, 576x1x96x16>

func.func @main(%x: !image, %w: !filter, %bias: !migraphx.shaped<16xf16, 1>, %residual: !image) -> !bytes {
  %y = migraphx.convolution %x, %w {dilation = [1, 1], group = 1 : i64, padding = [1, 1, 1, 1], stride = [1, 1]} : !image, !filter -> !image
  %spread = migraphx.broadcast %bias {axis = 1 : i64, out_lens = [2, 16, 6, 6]} : <16xf16, 1> -> <2x16x6x6xf16, 0x1x0x0>
  %biased = migraphx.add %y, %spread : !image, <2x16x6x6xf16, 0x1x0x0> -> !image
  %sum = migraphx.add %biased, %residual : !image, !image -> !image
  %active = migraphx.relu %sum : !image -> !image
  %scale = migraphx.literal(dense<0.125> : tensor<1xf16>) : <2x16x6x6xf16, 0x0x0x0>
  %q = migraphx.quantizelinear %active, %scale : !image, <2x16x6x6xf16, 0x0x0x0> -> !bytes
  return %q : !bytes
}
