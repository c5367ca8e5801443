// RUN: convir-opt %s --dce

func.func @f(%x: f32, %c: i1, %m: memref<f32>) {
  %a = arith.addf %x, %x : f32
  %unused = scf.if %c -> f32 {
    %b = arith.mulf %a, %a : f32
    scf.yield %b : f32
  } else {
    scf.yield %a : f32
  }
  scf.if %c {
    %dead = arith.negf %x : f32
    memref.store %x, %m[] : memref<f32>
  }
  return
}
