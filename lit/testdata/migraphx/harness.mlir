// RUN: convir-opt %s --verify-roundtrip --migraphx-to-linalg

// A clone harness: the reference, its wrapper, and the kernel in a module of its own.
func.func @conv(%x: !migraphx.shaped<1x2x5xf32, 10x1x2> {mhal.read_access}, %w: !migraphx.shaped<2x2x3xf32, 6x3x1> {mhal.read_access},
    %b: !migraphx.shaped<1x2x3xf32, 0x1x0> {mhal.read_access}) -> (!migraphx.shaped<1x2x3xf32, 6x3x1> {mhal.write_access}) {
  %0 = migraphx.convolution %x, %w {dilation = [1], group = 1 : i64, padding = [1, 1], stride = [2]}
    : <1x2x5xf32, 10x1x2>, <2x2x3xf32, 6x3x1> -> <1x2x3xf32, 6x3x1>
  %1 = migraphx.add %0, %b : <1x2x3xf32, 6x3x1>, <1x2x3xf32, 0x1x0> -> <1x2x3xf32, 6x3x1>
  return %1 : !migraphx.shaped<1x2x3xf32, 6x3x1>
}

func.func @conv_wrapper(%x: !migraphx.shaped<1x2x5xf32, 10x1x2>, %w: !migraphx.shaped<2x2x3xf32, 6x3x1>, %b: !migraphx.shaped<1x2x3xf32, 0x1x0>)
    -> !migraphx.shaped<1x2x3xf32, 6x3x1> {
  %token, %y = mhal.launch @conv (%x, %w, %b)
    : (!migraphx.shaped<1x2x5xf32, 10x1x2>, !migraphx.shaped<2x2x3xf32, 6x3x1>, !migraphx.shaped<1x2x3xf32, 0x1x0>) -> !migraphx.shaped<1x2x3xf32, 6x3x1>
  mhal.await %token : !mhal.token
  return %y : !migraphx.shaped<1x2x3xf32, 6x3x1>
}

module @__xmodule_ attributes {mhal.arch = "gfx942", mhal.module} {
  func.func @conv(%x: !migraphx.shaped<1x2x5xf32, 10x1x2> {mhal.read_access}, %w: !migraphx.shaped<2x2x3xf32, 6x3x1> {mhal.read_access},
      %b: !migraphx.shaped<1x2x3xf32, 0x1x0> {mhal.read_access}) -> (!migraphx.shaped<1x2x3xf32, 6x3x1> {mhal.write_access}) attributes {original_func = @conv, rock.kernel} {
    %0 = migraphx.convolution %x, %w {dilation = [1], group = 1 : i64, padding = [1, 1], stride = [2]}
      : <1x2x5xf32, 10x1x2>, <2x2x3xf32, 6x3x1> -> <1x2x3xf32, 6x3x1>
    %1 = migraphx.add %0, %b : <1x2x3xf32, 6x3x1>, <1x2x3xf32, 0x1x0> -> <1x2x3xf32, 6x3x1>
    return %1 : !migraphx.shaped<1x2x3xf32, 6x3x1>
  }
}

// A launch's result is read after the wait.
func.func @waits(%x: !migraphx.shaped<1x2x5xf32, 10x1x2>, %w: !migraphx.shaped<2x2x3xf32, 6x3x1>, %b: !migraphx.shaped<1x2x3xf32, 0x1x0>)
    -> !migraphx.shaped<1x2x3xf32, 6x3x1> {
  %token, %y = mhal.launch @conv (%x, %w, %b)
    : (!migraphx.shaped<1x2x5xf32, 10x1x2>, !migraphx.shaped<2x2x3xf32, 6x3x1>, !migraphx.shaped<1x2x3xf32, 0x1x0>) -> !migraphx.shaped<1x2x3xf32, 6x3x1>
  mhal.await %token : !mhal.token
  %z = migraphx.relu %y : <1x2x3xf32, 6x3x1> -> <1x2x3xf32, 6x3x1>
  return %z : !migraphx.shaped<1x2x3xf32, 6x3x1>
}
