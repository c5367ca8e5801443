// RUN: convir-opt %s --allow-unregistered-dialect --verify-roundtrip
// RUN: mlir-opt-22 %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo > %t
// RUN: convir-opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo | diff %t -
// RUN: convir-opt %t --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo | diff %t -
// RUN: mlir-opt-22 %s --allow-unregistered-dialect > %t
// RUN: convir-opt %s --allow-unregistered-dialect | diff %t -

#m = affine_map<(i,j)[s] -> (i*2+j-1, s, j floordiv 4, -i)>
!t = tensor<0x1xf32>
func.func private @d(f32 {a.b}, i1) -> (f32 {a.c = 1})
func.func @f(%x: f32 {a.x}, %y: !t) -> (f32, f32) attributes {z = [1, 2.0, 3 : i8, #m], s = "a\22\n", d = dense<[[1.5,2.0],[0x7FC00000,-3.0]]> : tensor<2x2xf32>} {
  %a:2 = "t.x"(%x) <{p = array<i32: 1, -2>}> ({ ^bb0(%q: memref<2x?xf16, strided<[?,1], offset: 3>, 3>): "t.br"()[^b] : () -> ()
  ^b: "t.y"(%q) : (memref<2x?xf16, strided<[?,1], offset: 3>, 3>) -> () }) {k = @a::@"b c"} : (f32) -> (f32, i1) loc("x":1:2)
  %r = call @d(%a#0, %a#1) : (f32, i1) -> f32
  return %r, %x : f32, f32
}
func.func @g() { return }
module @m { }
