// rocMLIR's usual check, with only the names of the programs changed.
// RUN: convir gen --clone-harness -arch gfx942 -fut conv_relu %s \
// RUN:   | convir driver -kernel-pipeline migraphx,highlevel -host-pipeline migraphx,highlevel \
// RUN:   | convir gen -ph -rand 1 -rand_type float -fut conv_relu_wrapper --verifier clone - \
// RUN:   | convir driver -host-pipeline mhal,runner -kernel-pipeline full -targets gfx942 -o %t
// RUN: convir run -O2 --shared-libs=libmlir_rocm_runtime.so,libconv-validation-wrappers.so --entry-point-result=void < %t

// Kernels run only on the chip that they were lowered for.
// RUN: not convir run --device interp %t 2>&1

// The reference may stay in the migraphx dialect, and the kernel may stop at any stage.
// RUN: convir gen -fut conv_relu --verifier clone %s | convir driver -c --arch gfx1201 --dump-pipelines -o %t 2>&1 | sed "s,{[^}]*},,g"
// RUN: convir run --device sim:gfx1201 %t
// RUN: convir gen -pv %s | convir driver --kernel-pipeline=migraphx | convir run --device cpu
// RUN: convir gen -pv %s | convir run --device interp

// A target that one command is given holds for the later ones, and run may ask for the check itself.
// RUN: convir driver -host-pipeline partition,migraphx -targets gfx90a %s | convir gen -ph - | convir driver -c | convir run --device sim:gfx90a --verify
func.func @conv_relu(%w: !migraphx.shaped<16x4x3x3xf16, 36x1x12x4>, %x: !migraphx.shaped<1x8x6x6xf16, 288x1x48x8>) -> !migraphx.shaped<1x16x6x6xf16, 576x1x96x16> attributes {kernel = "mixr"} {
  %c = migraphx.convolution %x, %w {dilation = [1, 1], group = 2 : i64, padding = [1, 1, 1, 1], stride = [1, 1]} : <1x8x6x6xf16, 288x1x48x8>, <16x4x3x3xf16, 36x1x12x4> -> <1x16x6x6xf16, 576x1x96x16>
  %y = migraphx.relu %c : <1x16x6x6xf16, 576x1x96x16> -> <1x16x6x6xf16, 576x1x96x16>
  return %y : !migraphx.shaped<1x16x6x6xf16, 576x1x96x16>
}
