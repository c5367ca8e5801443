// A wave stages a tile in LDS and multiplies it. Rows past the end read as zero, by the buffer's range check.
// RUN: convir compile %s --emit llvm
// RUN: convir compile %s --emit object -o %t

!tile = memref<256xf16, #gpu.address_space<workgroup>>

module attributes {gpu.container_module, convir.arch = "gfx942"} {
  func.func @main(%x: memref<1000xf16>, %y: memref<256xf32> {convir.result}) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1) args(%x : memref<1000xf16>, %y : memref<256xf32>)
    return
  }
  gpu.module @kernels {
    gpu.func @square(%x: memref<1000xf16>, %y: memref<256xf32> {convir.writes})
        workgroup(%shared: memref<512xi8, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>, convir.index_bits = 32} {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c252 = arith.constant 252 : index
      %c256 = arith.constant 256 : index
      %c1024 = arith.constant 1024 : index
      %thread = gpu.thread_id x
      %own = arith.muli %thread, %c4 : index
      %mirror = arith.subi %c252, %own : index
      %tile = memref.view %shared[%c0][] : memref<512xi8, #gpu.address_space<workgroup>> to !tile
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %sums = scf.for %start = %c0 to %c1024 step %c256 iter_args(%acc = %zeros) -> (vector<4xf32>) {
        %at = arith.addi %start, %own : index
        %offset = arith.index_cast %at : index to i32
        %a = amdgpu.raw_buffer_load %x[%offset] : memref<1000xf16>, i32 -> vector<4xf16>
        vector.store %a, %tile[%own] {alignment = 8} : !tile, vector<4xf16>
        gpu.barrier
        %b = vector.load %tile[%mirror] {alignment = 8} : !tile, vector<4xf16>
        %next = amdgpu.mfma 16x16x16 %a * %b + %acc blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
        scf.yield %next : vector<4xf32>
      }
      vector.store %sums, %y[%own] {alignment = 16} : memref<256xf32>, vector<4xf32>
      gpu.return
    }
  }
}
