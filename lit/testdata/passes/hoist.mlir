// RUN: convir-opt %s --loop-invariant-code-motion

// The inner loop may run no step, so its division by %d stays. The outer one runs, so its own does not.
func.func @f(%n: index, %d: index, %m: memref<4xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %leaves = arith.remsi %n, %d : index
    scf.for %j = %c0 to %n step %c1 {
      %two_levels = arith.muli %n, %leaves : index
      %one_level = arith.addi %two_levels, %i : index
      %stays = arith.divsi %one_level, %d : index
      %read = memref.load %m[%c0] : memref<4xindex>
      memref.store %stays, %m[%read] : memref<4xindex>
    }
  }
  return
}
