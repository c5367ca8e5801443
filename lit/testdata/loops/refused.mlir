// RUN: convir-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect --bufferize -o %t
// RUN: convir-opt %S/convolution.mlir --convert-linalg-to-loops -o %t 2>&1
// RUN: not convir-opt %S/convolution.mlir --pass-pipeline='builtin.module(func.func(bufferize))' 2>&1

func.func @unknown(%x: tensor<4xf32>) {
  // expected-error @+2 {{failed to legalize operation 'other.use'}}
  // expected-note @+1 {{has no form on memrefs}}
  "other.use"(%x) : (tensor<4xf32>) -> ()
  return
}
