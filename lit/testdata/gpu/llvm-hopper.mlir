// A warpgroup has TMA fetch a tile, squares it with wgmma, and stores the sums.
// RUN: convir compile %s --emit llvm
// RUN: convir compile %s --emit asm -o %t

!shared = memref<4096xi8, #gpu.address_space<workgroup>>
!tile = memref<1024xf16, #gpu.address_space<workgroup>>
!barriers = memref<1xi64, #gpu.address_space<workgroup>>

module attributes {gpu.container_module, convir.arch = "sm_90"} {
  func.func @main(%x: memref<1024xf16>, %y: memref<512xf16> {convir.result}) {
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %from = "convir.tensor_map"(%x) {box = [16, 64], dims = [16, 64], offset = 0, steps = [1, 1], strides = [32], swizzle = 32}
      : (memref<1024xf16>) -> !convir.tensor_map
    gpu.launch_func @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c128, %c1, %c1)
      args(%from : !convir.tensor_map, %y : memref<512xf16>)
    return
  }
  gpu.module @kernels {
    gpu.func @square(%from: !convir.tensor_map, %to: memref<512xf16> {convir.writes}) workgroup(%shared: !shared) kernel
        attributes {known_block_size = array<i32: 128, 1, 1>, known_grid_size = array<i32: 1, 1, 1>, convir.index_bits = 32} {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c2048 = arith.constant 2048 : index
      %tile = memref.view %shared[%c0][] : !shared to !tile
      %full = memref.view %shared[%c2048][] : !shared to !barriers
      %thread = gpu.thread_id x
      %leader = arith.cmpi eq, %thread, %c0 : index
      scf.if %leader {
        "convir.mbarrier_init"(%full, %c0) {count = 1} : (!barriers, index) -> ()
        "convir.fence_mbarrier_init"() : () -> ()
        "convir.grid_wait"() : () -> ()
        "convir.mbarrier_arrive"(%full, %c0, %c2048) : (!barriers, index, index) -> ()
        "convir.tma_load"(%from, %tile, %c0, %full, %c0, %c0, %c0) {rank = 2}
          : (!convir.tensor_map, !tile, index, !barriers, index, index, index) -> ()
      }
      gpu.barrier
      "convir.mbarrier_wait"(%full, %c0, %c0) : (!barriers, index, index) -> ()
      %matrix = "convir.matrix_descriptor"(%tile, %c0) {leading_bytes = 16, stride_bytes = 256, swizzle = 32} : (!tile, index) -> i64
      %zeros = arith.constant dense<0.0> : vector<4xf32>
      %false = arith.constant false
      "convir.wgmma_fence"() : () -> ()
      %started = "convir.wgmma"(%matrix, %matrix, %zeros, %false) {elem = f16, n = 8} : (i64, i64, vector<4xf32>, i1) -> vector<4xf32>
      "convir.wgmma_commit"() : () -> ()
      %sums = "convir.wgmma_wait"(%started) {pending = 0} : (vector<4xf32>) -> vector<4xf32>
      %halves = arith.truncf %sums : vector<4xf32> to vector<4xf16>
      %row = arith.muli %thread, %c4 : index
      vector.store %halves, %to[%row] : memref<512xf16>, vector<4xf16>
      gpu.return
    }
  }
}
