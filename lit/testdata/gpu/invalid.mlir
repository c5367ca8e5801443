// RUN: convir-opt %s --split-input-file --verify-diagnostics -o %t

func.func @f(%m: memref<64xf16>, %i: index) {
  // expected-error @+1 {{needs a 1-D vector of f16, but has vector<4xf32>}}
  %v = vector.load %m[%i] : memref<64xf16>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<64xf16>, %i: index) {
  // expected-error @+1 {{'alignment' is 12 : i64 but must be a power of two}}
  %v = vector.load %m[%i] {alignment = 12} : memref<64xf16>, vector<4xf16>
  return
}

// -----

func.func @f(%m: memref<64xf16>, %i: index) {
  // expected-error @+1 {{must be written like}}
  %v = vector.load %m[%i] : memref<64xf16>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{position 4 lies outside a vector of 4}}
  %x = vector.extract %v[4] : f32 from vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{needs a 'mask' of positions from 0 to 7}}
  %w = vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{3 elements from 2 on lie outside a vector of 4}}
  %w = vector.extract_strided_slice %v {offsets = [2], sizes = [3], strides = [1]} : vector<4xf32> to vector<3xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{casts 128 bits to 64}}
  %w = vector.bitcast %v : vector<4xf32> to vector<4xf16>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @+1 {{needs a 'kind' that applies to f32}}
  %x = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%m: memref<64xf32>, %i: i32) {
  // expected-error @+1 {{moves 1, 2, 4, 8, 12 or 16 bytes of f32, not vector<8xf32>}}
  %v = amdgpu.raw_buffer_load %m[%i] : memref<64xf32>, i32 -> vector<8xf32>
  return
}

// -----

func.func @f(%m: memref<1073741824xf32>, %i: i32) {
  // expected-error @+1 {{reaches 2147483648 bytes, which is less than memref<1073741824xf32>}}
  %x = amdgpu.raw_buffer_load %m[%i] : memref<1073741824xf32>, i32 -> f32
  return
}

// -----

func.func @f(%a: vector<4xf16>, %c: vector<4xf32>) {
  // expected-error @+1 {{needs an attribute 'k' of 16}}
  %d = amdgpu.mfma 16x16x32 %a * %a + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<64xf16>, %s: memref<512xf16, #gpu.address_space<workgroup>>, %i: index) {
  // expected-error @+1 {{copies 6 bytes but must copy 4, 8 or 16}}
  %t = nvgpu.device_async_copy %m[%i], %s[%i], 3 : memref<64xf16> to memref<512xf16, #gpu.address_space<workgroup>>
  return
}

// -----

func.func @f(%m: memref<64xf16>, %i: index) {
  // expected-error @+1 {{operand #0 must be a 1-D memref in workgroup memory}}
  %a = nvgpu.ldmatrix %m[%i] {numTiles = 1 : i32, transpose = false} : memref<64xf16> -> vector<1x2xf16>
  return
}

// -----

func.func @f(%a: i64, %c: vector<6xf32>, %add: i1) {
  // expected-error @+1 {{'n' is 12 but must be a multiple of 8}}
  %d = "convir.wgmma"(%a, %a, %c, %add) {elem = f16, n = 12} : (i64, i64, vector<6xf32>, i1) -> vector<6xf32>
  return
}

// -----

func.func @f(%m: memref<4096xf16>) {
  // expected-error @+1 {{box row of 120 bytes, which is no multiple of 16}}
  %map = "convir.tensor_map"(%m) {box = [64, 8], dims = [60, 64], offset = 0, steps = [1, 1], strides = [120], swizzle = 0} : (memref<4096xf16>) -> !convir.tensor_map
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{attribute 'increase' takes no value but has false}}
  "convir.set_registers"() {count = 40, increase = false} : () -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{needs 'upper_bound' to be an index but has "x"}}
  %x = "gpu.thread_id"() <{dimension = #gpu<dim x>, upper_bound = "x"}> : () -> index
  return
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{needs 'workgroup_attributions' to be an i64 but has true}}
  "gpu.func"() <{function_type = () -> (), known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>}> ({
  ^bb0(%shared: memref<4xi8, #gpu.address_space<workgroup>>):
    gpu.return
  }) {gpu.kernel, sym_name = "f", workgroup_attributions = true} : () -> ()
}
