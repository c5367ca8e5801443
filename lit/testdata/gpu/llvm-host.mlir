// Each block scales a row by a constant table, and sums it. The last row is ragged.
// RUN: convir compile %s --emit llvm
// RUN: convir compile %s --emit object -o %t

module attributes {gpu.container_module, convir.arch = "x86-64-v3"} {
  func.func @main(%x: memref<30xbf16>, %y: memref<4xf32> {convir.result}) {
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    gpu.launch_func @kernels::@rows blocks in (%c4, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : memref<30xbf16>, %y : memref<4xf32>)
    return
  }
  gpu.module @kernels {
    memref.global "private" constant @weights : memref<8xf32> = dense<[1.0, 2.0, 3.0, 4.0, 4.0, 3.0, 2.0, 1.0]>
    gpu.func @rows(%x: memref<30xbf16>, %y: memref<4xf32> {convir.writes}) kernel
        attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 4, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c8 = arith.constant 8 : index
      %c30 = arith.constant 30 : index
      %block = gpu.block_id x
      %start = arith.muli %block, %c8 : index
      %left = arith.subi %c30, %start : index
      %mask = vector.create_mask %left : vector<8xi1>
      %zeros = arith.constant dense<0.0> : vector<8xbf16>
      %narrow = vector.maskedload %x[%start], %mask, %zeros : memref<30xbf16>, vector<8xi1>, vector<8xbf16> into vector<8xbf16>
      %row = arith.extf %narrow : vector<8xbf16> to vector<8xf32>
      %table = memref.get_global @weights : memref<8xf32>
      %weights = vector.load %table[%c0] : memref<8xf32>, vector<8xf32>
      %terms = arith.mulf %row, %weights : vector<8xf32>
      %sum = vector.reduction <add>, %terms : vector<8xf32> into f32
      memref.store %sum, %y[%block] : memref<4xf32>
      gpu.return
    }
  }
}
