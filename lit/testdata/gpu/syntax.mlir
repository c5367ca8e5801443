// Upstream reads what we print, in both forms, and we read what it prints.
// RUN: convir-opt %s | mlir-opt-22 | convir-opt --mlir-print-op-generic | mlir-opt-22 --mlir-print-op-generic | convir-opt

!tile = memref<512xf16, #gpu.address_space<workgroup>>
#one = array<i32: 1, 1, 1>

module attributes {gpu.container_module} {
  func.func @main(%m: memref<64xf16>) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@vectors blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%m : memref<64xf16>) {convir.setup}
    gpu.launch_func @kernels::@threads blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }

  gpu.module @kernels attributes {a.note} {
    gpu.func @threads() kernel attributes {known_block_size = #one, known_grid_size = #one} {
      %thread = gpu.thread_id x
      gpu.barrier
      %block = gpu.block_id y upper_bound 4
      %n = arith.index_cast %thread : index to i32
      %other, %valid = gpu.shuffle xor %n, %n, %n {a.note} : i32
      gpu.return
    }

    gpu.func @vectors(%m: memref<64xf16> {convir.writes}) kernel attributes {known_block_size = #one, known_grid_size = #one} {
      %i = gpu.thread_id x
      %v = vector.load %m[%i] {alignment = 16} : memref<64xf16>, vector<8xf16>
      vector.store %v, %m[%i] : memref<64xf16>, vector<8xf16>
      %mask = vector.create_mask %i : vector<8xi1>
      %some = vector.maskedload %m[%i], %mask, %v : memref<64xf16>, vector<8xi1>, vector<8xf16> into vector<8xf16>
      vector.maskedstore %m[%i], %mask, %some {alignment = 16} : memref<64xf16>, vector<8xi1>, vector<8xf16>
      %x = vector.extract %v[2] : f16 from vector<8xf16>
      %inserted = vector.insert %x, %v[3] {a.note} : f16 into vector<8xf16>
      %four = vector.broadcast %x : f16 to vector<4xf16>
      %two = vector.from_elements %x, %x : vector<2xf16>
      %picked = vector.shuffle %v, %four [0, 9] : vector<8xf16>, vector<4xf16>
      %part = vector.extract_strided_slice %v {offsets = [2], sizes = [2], strides = [1]} : vector<8xf16> to vector<2xf16>
      %words = vector.bitcast %v : vector<8xf16> to vector<4xi32>
      %square = vector.shape_cast %four : vector<4xf16> to vector<2x2xf16>
      %fused = vector.fma %v, %some, %inserted : vector<8xf16>
      %sum = vector.reduction <add>, %v, %x : vector<8xf16> into f16
      %most = vector.reduction <maxsi>, %words : vector<4xi32> into i32
      gpu.return
    }

    gpu.func @amd(%m: memref<64xf16> {convir.writes}) kernel attributes {known_block_size = #one, known_grid_size = #one} {
      %i = arith.constant 0 : i32
      %a = amdgpu.raw_buffer_load %m[%i] : memref<64xf16>, i32 -> vector<4xf16>
      %b = amdgpu.raw_buffer_load {indexOffset = 8 : i32} %m[%i] sgprOffset %i : memref<64xf16>, i32 -> vector<8xf16>
      amdgpu.raw_buffer_store %a -> %m[%i] : vector<4xf16> -> memref<64xf16>, i32
      amdgpu.raw_buffer_store {indexOffset = 8 : i32} %b -> %m[%i] sgprOffset %i : vector<8xf16> -> memref<64xf16>, i32
      %c = arith.constant dense<0.0> : vector<16xf32>
      %cdna = amdgpu.mfma 32x32x8 %a * %a + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<16xf32>
      %d = arith.constant dense<0.0> : vector<8xf32>
      %rdna = amdgpu.wmma 16x16x16 %b * %b + %d : vector<8xf16>, vector<8xf16>, vector<8xf32>
      gpu.return
    }

    gpu.func @nvidia(%m: memref<64xf16>) workgroup(%shared: memref<1024xi8, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = #one, known_grid_size = #one} {
      %i = gpu.thread_id x
      %j = gpu.block_id x
      %s = memref.view %shared[%i][] : memref<1024xi8, #gpu.address_space<workgroup>> to !tile
      %whole = nvgpu.device_async_copy %m[%j], %s[%i], 4 : memref<64xf16> to !tile
      %part = nvgpu.device_async_copy %m[%j], %s[%i], 8, %j {bypassL1} : memref<64xf16> to !tile
      %empty = nvgpu.device_async_create_group
      %group = nvgpu.device_async_create_group %whole, %part
      nvgpu.device_async_wait %group {numGroups = 1 : i32}
      %a = nvgpu.ldmatrix %s[%i] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x2xf16>
      %b = nvgpu.ldmatrix %s[%j] {numTiles = 2 : i32, transpose = true} : !tile -> vector<2x2xf16>
      %c = arith.constant dense<0.0> : vector<2x2xf32>
      %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      gpu.return
    }
  }
}
