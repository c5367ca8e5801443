// RUN: convir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect > %t

func.func @typo(%x: f32) {
  // expected-error @+1 {{unknown op 'arith.adf'; did you mean 'arith.addf'?}}
  %y = arith.adf %x, %x : f32
}
// -----
func.func @no_type(%x: f32) -> f32 {
  // expected-error @+1 {{expected ':'}}
  return %x
}
// -----
func.func @undeclared() -> f32 {
  return %x : f32 // expected-error {{use of undeclared SSA value name '%x'}}
}
// -----
// expected-note @below {{defined here}}
func.func @other_type(%x: f32) -> f16 {
  return %x : f16 // expected-error {{expects different type than prior uses: 'f16' vs 'f32'}}
}
// -----
func.func @twice(%x: f32) {
  %x = "t.op"() : () -> f32 // expected-error {{redefinition of SSA value '%x'}}
}
// -----
func.func @late() {
  "t.use"(%x) : (f32) -> () // expected-error {{operand #0 does not dominate this use}}
  %x = "t.op"() : () -> f32 // expected-note {{defined here}}
  return
}
// -----
func.func @one_branch_only() {
  "t.br"()[^a, ^b] : () -> ()
^a:
  %x = "t.op"() : () -> f32
  "t.br"()[^b] : () -> ()
^b:
  "t.use"(%x) : (f32) -> () // expected-error {{does not dominate}}
}
// -----
%x:2 = "t.op"() : () -> f32 // expected-error {{defines 1 results but was provided 2}}
// -----
%x:2 = "t.op"() : () -> (f32, f32)
"t.use"(%x#2) : (f32) -> () // expected-error {{'%x' names 2 value(s), so it has no #2}}
// -----
"t.op"() ({ "t.br"()[^nowhere] : () -> () }) : () -> () // expected-error {{undefined block}}
// -----
func.func @f(%x: f32) -> f16 {
  return %x : f32 // expected-error {{returns (f32), but @f is declared to return (f16)}}
}
// -----
func.func @f() { // expected-error {{does not end with a terminator}}
}
// -----
func.func @f(f32) // expected-error {{has no body, so it must be private}}
// -----
func.func private @f()
func.func private @f() // expected-error {{redefinition of symbol named 'f'}}
// -----
func.func @f(%x: f32) {
  call @f() : () -> () // expected-error {{has type () -> (), but @f has type (f32) -> ()}}
  return
}
// -----
func.func @f() {
  %token = mhal.launch @g () : () // expected-error {{names @g, which is not a function}}
  return
}
// -----
"t.op"() {a = 1 : f32} : () -> () // expected-error {{needs a decimal point}}
// -----
"t.op"() {a = 1e-3} : () -> () // expected-error {{expected ',' or '}'}}
// -----
"t.op"() {a = 128 : si8} : () -> () // expected-error {{out of range for type si8}}
// -----
"t.op"() {a = -0x7FC00000 : f32} : () -> () // expected-error {{takes no minus sign}}
// -----
"t.op"() {a = [1, , 2]} : () -> () // expected-error {{expected an attribute}}
// -----
"t.op"() {a, a} : () -> () // expected-error {{duplicate key 'a'}}
// -----
"t.op"() {a = "\q"} : () -> () // expected-error {{unknown escape}}
// -----
"t.op"() {a = #map} : () -> () // expected-error {{undefined alias '#map'}}
// -----
"t.op"() {a = dense<[1, 2]> : tensor<3xi8>} : () -> () // expected-error {{this list has 2 elements, but tensor<3xi8> needs 3}}
// -----
"t.op"() {a = dense<"0x0102"> : tensor<3xi8>} : () -> () // expected-error {{take 3 bytes, but there are 2}}
// -----
#map = affine_map<(i, j) -> (i * j)> // expected-error {{one side of an affine '*' must be a constant}}
// -----
#map = affine_map<(i) -> (i mod 0)> // expected-error {{must be a positive constant, not 0}}
// -----
!t = tensor<*xf32> // expected-error {{unranked types are not supported}}
// -----
!t = tensor<4f32> // expected-error {{expected 'x' after a size}}
// -----
!t = memref<4xf32, strided<[1, 1]>> // expected-error {{the layout has 2 dimensions but the memref has 1}}
// -----
!t = i128 // expected-error {{1 to 64 bits}}
// -----
!t = tensor<4xf32 // expected-error {{has no closing}}
// -----
"t.op"() {a = “x”} : () -> () // expected-error {{unexpected character '\u201c'}}
