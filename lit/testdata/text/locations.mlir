// RUN: convir-opt %s --mlir-print-debuginfo
// RUN: convir-opt %s --mlir-print-debuginfo --mlir-print-local-scope

// Of a name, a call site or a fusion, the first place in a file is kept.
func.func @f(%x: f32 loc("model.py":1:2)) -> f32 {
  %0 = call @f(%x) : (f32) -> f32 loc("conv"("model.py":3:4 to :9))
  %1 = call @f(%0) : (f32) -> f32 loc(callsite(#later at "model.py":7:8))
  %2 = call @f(%1) : (f32) -> f32 loc(fused<"why">[unknown, "model.py":9:10])
  return %2 : f32 loc(unknown)
}
#later = loc("layer.py":5:6)
