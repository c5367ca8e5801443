// Each flag gives what mlir-opt gives.
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --mlir-print-debuginfo > %t 2>&1
// RUN: convir-opt %s --mlir-print-debuginfo 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --mlir-print-debuginfo --mlir-print-local-scope > %t 2>&1
// RUN: convir-opt %s --mlir-print-debuginfo --mlir-print-local-scope 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --split-input-file --verify-diagnostics --linalg-generalize-named-ops --canonicalize > %t 2>&1
// RUN: convir-opt %s --split-input-file --verify-diagnostics --linalg-generalize-named-ops --canonicalize 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --cse --canonicalize --mlir-print-ir-before-all --mlir-print-ir-after=cse -o %t.out > %t 2>&1
// RUN: convir-opt %s --cse --canonicalize --mlir-print-ir-before-all --mlir-print-ir-after=cse -o %t.out 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --pass-pipeline='builtin.module(func.func(cse,canonicalize))' --mlir-print-ir-after-all -o %t.out > %t 2>&1
// RUN: convir-opt %s --pass-pipeline='builtin.module(func.func(cse,canonicalize))' --mlir-print-ir-after-all -o %t.out 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --pass-pipeline='builtin.module(cse,any(cse))' --mlir-print-ir-before=cse --mlir-print-ir-module-scope -o %t.out > %t 2>&1
// RUN: convir-opt %s --pass-pipeline='builtin.module(cse,any(cse))' --mlir-print-ir-before=cse --mlir-print-ir-module-scope -o %t.out 2>&1 | diff %t -
//
// RUN: mlir-opt-22 %s --mlir-disable-threading --cse --cse --mlir-print-ir-after-all --mlir-print-ir-after-change -o %t.out > %t 2>&1
// RUN: convir-opt %s --cse --cse --mlir-print-ir-after-all --mlir-print-ir-after-change -o %t.out 2>&1 | diff %t -

func.func @scale(%x: tensor<4xf32>, %s: f32) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %a = arith.mulf %in, %s : f32
    %b = arith.mulf %in, %s : f32
    %sum = arith.addf %a, %b : f32
    linalg.yield %sum : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @square(%a: tensor<4x4xf32>) -> (tensor<4x4xf32>, i32) {
  %two = arith.constant 2 : i32
  %four = arith.muli %two, %two : i32
  %y = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y, %four : tensor<4x4xf32>, i32
}
