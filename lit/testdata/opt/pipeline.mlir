// RUN: convir-opt %s --pass-pipeline='builtin.module(builtin.module(func.func(cse)))' --dump-pass-pipeline 2>&1
// RUN: convir-opt -pass-pipeline 'builtin.module(func.func(cse, dce))' --mlir-print-ir-before=cse \
// RUN:   --mlir-print-ir-after-all --mlir-print-ir-after-change -o %t < %s 2>&1
// RUN: not convir-opt %s --pass-pipeline='builtin.module(canonicalise)' 2>&1
// RUN: not convir-opt %s --pass-pipeline='builtin.module(func.func(arith.negf(cse)))' 2>&1
// RUN: not convir-opt %s --cse=fast 2>&1
// RUN: not convir-opt %s --canonicalise 2>&1

func.func @outer(%x: f32) {
  %dead = arith.negf %x : f32
  return
}
module @nested {
  func.func @inner(%x: f32) {
    %dead = arith.negf %x : f32
    return
  }
}
