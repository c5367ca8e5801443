// The kernel copy lacks the relu. The wrapper is of the older kind, with a launch.
// RUN: convir gen -fut f_wrapper --verifier clone %s | convir driver --kernel-pipeline=migraphx | not convir run --device interp 2>&1
// RUN: convir gen -fut f_wrapper --verifier clone -p_verify off -RMS_threshold 1 -absDiff_threshold 0.5 %s | not convir run --device interp
// RUN: convir gen -fut f_wrapper --verifier clone -p_verify always -RMS_threshold 1 -absDiff_threshold 2 %s | convir run --device interp
!t = !migraphx.shaped<2x2xf32, 1x2>
func.func @f(%x: !t) -> !t {
  %y = migraphx.relu %x : <2x2xf32, 1x2> -> <2x2xf32, 1x2>
  return %y : !t
}
func.func @f_wrapper(%x: !t) -> !t {
  %token, %y = mhal.launch @f (%x) : (!t) -> !t
  mhal.await %token : !mhal.token
  return %y : !t
}
module @__xmodule_ attributes {mhal.arch = "gfx942", mhal.module} {
  func.func @f(%x: !t) -> !t attributes {kernel, original_func = @f} {
    return %x : !t
  }
}
