// A launch must agree with its kernel, and with the launches around it.
// RUN: convir-opt %s --split-input-file --verify-diagnostics -o %t

// A grid split four ways, over a kernel that was built for one part.
func.func @main(%y: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // expected-error @+1 {{has a grid of 1x1x4 but the kernel was built for 1x1x1}}
  gpu.launch_func @kernels::@part blocks in (%c1, %c1, %c4) threads in (%c1, %c1, %c1) args(%y : memref<64xf32>)
  return
}
gpu.module @kernels {
  // expected-note @+1 {{the kernel is defined here}}
  gpu.func @part(%y: memref<64xf32> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

func.func @main() {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  // expected-error @+1 {{has blocks of 64x1x1 but the kernel was built for 1x1x1}}
  gpu.launch_func @kernels::@empty blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
  return
}
gpu.module @kernels {
  // expected-note @+1 {{the kernel is defined here}}
  gpu.func @empty() kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

// The kernel writes four parts, and is handed room for one.
func.func @main(%y: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{argument #0 is memref<64xf32> but the kernel takes memref<256xf32>}}
  gpu.launch_func @kernels::@parts blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%y : memref<64xf32>)
  return
}
gpu.module @kernels {
  // expected-note @+1 {{the kernel is defined here}}
  gpu.func @parts(%y: memref<256xf32> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

// A reducer with nothing before it.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %workspace = memref.alloc() : memref<1024xi8>
  %parts = memref.view %workspace[%c0][] : memref<1024xi8> to memref<256xf32>
  // expected-error @+1 {{argument #0 reads bytes 0 to 1024 of the workspace, which no earlier launch wrote}}
  gpu.launch_func @kernels::@reduce blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%parts : memref<256xf32>)
  return
}
gpu.module @kernels {
  gpu.func @reduce(%parts: memref<256xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

// A reducer of four parts, after a kernel that wrote one.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %workspace = memref.alloc() : memref<1024xi8>
  %one = memref.view %workspace[%c0][] : memref<1024xi8> to memref<64xf32>
  %four = memref.view %workspace[%c0][] : memref<1024xi8> to memref<256xf32>
  // expected-note @+1 {{written here}}
  gpu.launch_func @kernels::@part blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%one : memref<64xf32>)
  // expected-error @+1 {{argument #0 reads bytes 0 to 1024 of the workspace, but the last write there was to bytes 0 to 256}}
  gpu.launch_func @kernels::@reduce blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%four : memref<256xf32>)
  return
}
gpu.module @kernels {
  gpu.func @part(%y: memref<64xf32> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
  gpu.func @reduce(%parts: memref<256xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

// The second call would find its packed filter gone.
func.func @main() {
  %c1 = arith.constant 1 : index
  %workspace = memref.alloc() : memref<64xi8>
  gpu.launch_func @kernels::@write blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%workspace : memref<64xi8>) {convir.setup}
  // expected-error @+1 {{argument #0 reads bytes 0 to 64 of the workspace, which are set up once, but every call writes there}}
  gpu.launch_func @kernels::@read blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%workspace : memref<64xi8>)
  // expected-note @+1 {{written here}}
  gpu.launch_func @kernels::@write blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%workspace : memref<64xi8>)
  return
}
gpu.module @kernels {
  gpu.func @write(%y: memref<64xi8> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
  gpu.func @read(%x: memref<64xi8>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

func.func @main(%offset: index) {
  %c1 = arith.constant 1 : index
  %workspace = memref.alloc() : memref<256xi8>
  %y = memref.view %workspace[%offset][] : memref<256xi8> to memref<64xf32>
  // expected-error @+1 {{the view memref<64xf32> has no constant offset}}
  gpu.launch_func @kernels::@part blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%y : memref<64xf32>)
  return
}
gpu.module @kernels {
  gpu.func @part(%y: memref<64xf32> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

// Kernels are compiled on the promise that what they write has no other name.
func.func @main(%y: memref<64xf32>) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{argument #1 is written, so it must not overlap argument #0}}
  gpu.launch_func @kernels::@copy blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%y : memref<64xf32>, %y : memref<64xf32>)
  return
}
gpu.module @kernels {
  gpu.func @copy(%x: memref<64xf32>, %y: memref<64xf32> {convir.writes}) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} { gpu.return }
}

// -----

func.func @main() {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{@kernels::@missing does not name a kernel}}
  gpu.launch_func @kernels::@missing blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}

// -----

func.func @main(%c1: index) {
  // expected-error @+1 {{operand #0 is a size, and must be a constant index}}
  gpu.launch_func @kernels::@any blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
  return
}

// -----

gpu.module @kernels {
  // expected-error @+1 {{needs 'known_grid_size' with three sizes from 1 to 2147483647}}
  gpu.func @any_grid() kernel attributes {known_block_size = array<i32: 1, 1, 1>} { gpu.return }
}
