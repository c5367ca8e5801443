// A warp copies a tile asynchronously, multiplies it, and stores under a guard. Each register is a value of its own.
// RUN: convir compile %s --emit llvm
// RUN: convir compile %s --emit asm -o %t

!tile = memref<256xf16, #gpu.address_space<workgroup>>

module attributes {gpu.container_module, convir.arch = "sm_80"} {
  func.func @main(%x: memref<256xf16>, %y: memref<120xf16> {convir.result}) {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    gpu.launch_func @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1) args(%x : memref<256xf16>, %y : memref<120xf16>)
    return
  }
  gpu.module @kernels {
    gpu.func @square(%x: memref<256xf16>, %y: memref<120xf16> {convir.writes})
        workgroup(%shared: memref<512xi8, #gpu.address_space<workgroup>>) kernel
        attributes {known_block_size = array<i32: 32, 1, 1>, known_grid_size = array<i32: 1, 1, 1>, convir.index_bits = 32} {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c8 = arith.constant 8 : index
      %c120 = arith.constant 120 : index
      %thread = gpu.thread_id x
      %row = arith.muli %thread, %c8 : index
      %tile = memref.view %shared[%c0][] : memref<512xi8, #gpu.address_space<workgroup>> to !tile
      %copy = nvgpu.device_async_copy %x[%row], %tile[%row], 8 {bypassL1} : memref<256xf16> to !tile
      %group = nvgpu.device_async_create_group %copy
      nvgpu.device_async_wait %group
      gpu.barrier
      %a = nvgpu.ldmatrix %tile[%row] {numTiles = 4 : i32, transpose = false} : !tile -> vector<4x2xf16>
      %b = nvgpu.ldmatrix %tile[%row] {numTiles = 2 : i32, transpose = true} : !tile -> vector<2x2xf16>
      %zeros = arith.constant dense<0.0> : vector<2x2xf32>
      %d = nvgpu.mma.sync(%a, %b, %zeros) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf32>
      %sums = vector.shape_cast %d : vector<2x2xf32> to vector<4xf32>
      %halves = arith.truncf %sums : vector<4xf32> to vector<4xf16>
      %at = arith.muli %thread, %c4 : index
      %inside = arith.cmpi ult, %at, %c120 : index
      %mask = vector.broadcast %inside : i1 to vector<4xi1>
      vector.maskedstore %y[%at], %mask, %halves {alignment = 8} : memref<120xf16>, vector<4xi1>, vector<4xf16>
      gpu.return
    }
  }
}
