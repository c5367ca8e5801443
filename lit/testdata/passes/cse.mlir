// RUN: convir-opt %s --cse

func.func @dominance(%x: f32, %c: i1) -> (f32, f32, f32) {
  %a = arith.addf %x, %x : f32
  %r = scf.if %c -> f32 {
    %merges = arith.addf %x, %x : f32
    %local = arith.mulf %merges, %x : f32
    scf.yield %local : f32
  } else {
    %stays = arith.mulf %a, %x : f32
    scf.yield %stays : f32
  }
  %twin = scf.if %c -> f32 {
    %0 = arith.mulf %a, %x : f32
    scf.yield %0 : f32
  } else {
    %0 = arith.mulf %a, %x : f32
    scf.yield %0 : f32
  }
  %different = scf.if %c -> f32 {
    %0 = arith.mulf %a, %a : f32
    scf.yield %0 : f32
  } else {
    %0 = arith.mulf %a, %x : f32
    scf.yield %0 : f32
  }
  return %r, %twin, %different : f32, f32, f32
}

func.func @effects_stay(%m: memref<f32>, %x: f32) -> (f32, f32) {
  %before = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  %after = memref.load %m[] : memref<f32>
  return %before, %after : f32, f32
}
