// RUN: convir-opt %s --migraphx-to-linalg=rock-hints
// RUN: convir-opt %s --migraphx-to-linalg=rock-hints | mlir-opt-22 --allow-unregistered-dialect -o %t

func.func @one(%x: !migraphx.shaped<1x4x7xf32, 28x7x1>, %w: !migraphx.shaped<6x2x2xf32, 4x2x1>)
    -> !migraphx.shaped<1x6x4xf32, 24x4x1> {
  %y = migraphx.convolution %x, %w {dilation = [3], group = 2 : i64, padding = [1, 2], stride = [2]}
    : <1x4x7xf32, 28x7x1>, <6x2x2xf32, 4x2x1> -> <1x6x4xf32, 24x4x1>
  return %y : !migraphx.shaped<1x6x4xf32, 24x4x1>
}

// Padding is top, left, bottom, right.
func.func @two(%x: !migraphx.shaped<1x4x9x8xf32, 288x72x8x1>, %w: !migraphx.shaped<6x2x3x2xf32, 12x6x2x1>)
    -> !migraphx.shaped<1x6x5x9xf32, 270x45x9x1> {
  %y = migraphx.convolution %x, %w {dilation = [1, 2], group = 2 : i64, padding = [1, 0, 2, 3], perf_config = "v1:64,64,32", stride = [2, 1]}
    : <1x4x9x8xf32, 288x72x8x1>, <6x2x3x2xf32, 12x6x2x1> -> <1x6x5x9xf32, 270x45x9x1>
  return %y : !migraphx.shaped<1x6x5x9xf32, 270x45x9x1>
}

// Each axis has its own stride, dilation and padding.
func.func @three(%x: !migraphx.shaped<1x4x5x6x7xbf16, 840x210x42x7x1>, %w: !migraphx.shaped<6x2x2x3x2xbf16, 24x12x6x2x1>)
    -> !migraphx.shaped<1x6x3x3x3xbf16, 162x27x9x3x1> {
  %y = migraphx.convolution %x, %w {dilation = [3, 1, 2], group = 2 : i64, padding = [1, 0, 2, 0, 1, 1], stride = [1, 2, 3]}
    : <1x4x5x6x7xbf16, 840x210x42x7x1>, <6x2x2x3x2xbf16, 24x12x6x2x1> -> <1x6x3x3x3xbf16, 162x27x9x3x1>
  return %y : !migraphx.shaped<1x6x3x3x3xbf16, 162x27x9x3x1>
}

// rocMLIR has no name for this rank.
func.func @four(%x: !migraphx.shaped<1x4x3x4x3x5xf32, 720x180x60x15x5x1>, %w: !migraphx.shaped<2x2x2x2x1x2xf32, 16x8x4x2x2x1>)
    -> !migraphx.shaped<1x2x2x2x4x2xf32, 64x32x16x8x2x1> {
  %y = migraphx.convolution %x, %w {dilation = [1, 2, 1, 2], group = 2 : i64, padding = [1, 0, 0, 1, 0, 0, 1, 0], stride = [2, 1, 1, 3]}
    : <1x4x3x4x3x5xf32, 720x180x60x15x5x1>, <2x2x2x2x1x2xf32, 16x8x4x2x2x1> -> <1x2x2x2x4x2xf32, 64x32x16x8x2x1>
  return %y : !migraphx.shaped<1x2x2x2x4x2xf32, 64x32x16x8x2x1>
}

// rocMLIR scatters into a padded result, and crops it.
func.func @backward(%dy: !migraphx.shaped<1x4x4xf16, 16x4x1>, %w: !migraphx.shaped<4x3x3xf16, 9x3x1>)
    -> !migraphx.shaped<1x6x10xf16, 60x10x1> {
  %dx = migraphx.backwards_data_convolution %dy, %w {dilation = [3], group = 2 : i64, padding = [1, 2], stride = [2]}
    : <1x4x4xf16, 16x4x1>, <4x3x3xf16, 9x3x1> -> <1x6x10xf16, 60x10x1>
  return %dx : !migraphx.shaped<1x6x10xf16, 60x10x1>
}

func.func @scaled(%a: !migraphx.shaped<2x4xf4E2M1FN, 4x1>, %b: !migraphx.shaped<4x3xf4E2M1FN, 3x1>, %sa: !migraphx.shaped<2x4xf8E8M0FNU, 4x1>, %sb: !migraphx.shaped<4x3xf32, 3x1>)
    -> !migraphx.shaped<2x3xf32, 3x1> {
  %c = migraphx.quant_dot %a scaled by %sa, %b scaled by %sb
    : <2x4xf4E2M1FN, 4x1> scaled by !migraphx.shaped<2x4xf8E8M0FNU, 4x1>, <4x3xf4E2M1FN, 3x1> scaled by !migraphx.shaped<4x3xf32, 3x1> -> <2x3xf32, 3x1>
  return %c : !migraphx.shaped<2x3xf32, 3x1>
}

// The flat length includes the last gap.
func.func @gaps(%x: !migraphx.shaped<2x3xf32, 5x1>)
    -> !migraphx.shaped<2x3xf32, 1x4> {
  %y = migraphx.neg %x : <2x3xf32, 5x1> -> <2x3xf32, 1x4>
  return %y : !migraphx.shaped<2x3xf32, 1x4>
}
