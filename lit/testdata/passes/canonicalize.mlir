// RUN: convir-opt %s --canonicalize --verify-roundtrip

func.func @folds(%x: i32, %out: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %six = arith.constant 6 : i32
  %three = arith.divsi %six, %c2 : i32
  %same = arith.addi %x, %c0 : i32
  %dead = arith.muli %same, %same : i32
  %lo = arith.constant 0 : index
  %hi = arith.constant 4 : index
  %one = arith.constant 1 : index
  scf.for %i = %lo to %hi step %one {
    %again = arith.constant 3 : i32
    memref.store %again, %out[%i] : memref<4xi32>
  }
  %y = arith.muli %same, %three : i32
  return %y : i32
}

// Division by zero is undefined, so any value will do. The folder gives the interpreter's.
func.func @division_by_zero() -> i32 {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  %y = arith.divsi %c2, %c0 : i32
  return %y : i32
}
