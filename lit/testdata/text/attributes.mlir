// RUN: convir-opt %s --allow-unregistered-dialect --verify-roundtrip
// RUN: mlir-opt-22 %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo > %t
// RUN: convir-opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo | diff %t -
// RUN: convir-opt %t --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo | diff %t -
// RUN: mlir-opt-22 %s --allow-unregistered-dialect > %t
// RUN: convir-opt %s --allow-unregistered-dialect | diff %t -

"t.integers"() {octal = 010, hex = 0x10, wraps = 18446744073709551615 : i64, least = -128 : si8, most = 255 : ui8, byte = 255 : i8,
                size = -3 : index, yes = true, bit = 1 : i1, list = [1, 2 : i32, 3 : index]} : () -> ()
"t.floats"() {a = 1.e-3 : f32, b = 0.123456789 : f32, c = 16777216.0 : f32, d = 0x7FC00000 : f32, e = 0xFF80 : bf16, f = -0.0,
              g = 0.1 : f16, h = 1.234567e-7 : f32, i = 3.4028235e38 : f32, j = 448.0 : f8E4M3FN, k = [0.1, 0x7FF0000000000000 : f64]} : () -> ()
"t.strings"() {"odd key" = "a>b}\22\\\n\t\C3\A9 // no comment", empty = "", symbol = @a::@"b c", flag, nested = {x = {}, y = unit}} : () -> ()
"t.dense"() {splat = dense<[1, 1]> : tensor<2xi8>, none = dense<> : tensor<0xf32>, scalar = dense<2.5> : tensor<f32>,
             bytes = dense<"0x01000200"> : vector<2xi16>, bits = dense<[true, false, true]> : tensor<3xi1>,
             packed = dense<"0x05"> : tensor<3xi1>, empty = array<i64>, flags = array<i1: true, false>, reals = array<f32: 1.5>} : () -> ()
"t.types"() {a = tensor<0x1xf32>, b = tensor <2 x ? x index>, c = memref<4xvector<2xbf16>, 3>, d = (i1) -> (() -> ()),
             e = memref<2x3xf32, strided<[?, 1], offset: ?>, #gpu.address_space<workgroup>>, f = !t.any<"a>b", (i1) -> i1>,
             g = memref<4xf32, affine_map<(d0) -> (d0)>>, h = memref<4xf32, affine_map<(d0) -> (d0 * 2)>>} : () -> ()
"t.maps"() {a = affine_map<(i, j)[n] -> (i-1, (i + j) mod 3, -j + n, i * 2 + j floordiv 4)>, b = affine_map<() -> ()>, c = #t.any<1>} : () -> ()
