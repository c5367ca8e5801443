// RUN: toy-opt %s --split-input-file --verify-diagnostics --toy-expand-powers='largest=8' > %t

func.func @integer(%x: i32) {
  %y = toy.power %x, 2 : i32 // expected-error {{takes a float to the same type, not i32 to i32}}
  return
}

// -----

func.func @large(%x: f32) {
  // expected-error @below {{failed to legalize operation 'toy.power'}}
  // expected-note @below {{exponent 9 is above 8}}
  %y = toy.power %x, 9 : f32
  return
}
