// RUN: toy-opt %s --canonicalize --verify-roundtrip
// RUN: toy-opt %s --toy-expand-powers

func.func @fifth(%x: f32) -> f32 {
  %same = toy.power %x, 1 : f32
  %y = toy.power %same, 5 : f32
  return %y : f32
}
