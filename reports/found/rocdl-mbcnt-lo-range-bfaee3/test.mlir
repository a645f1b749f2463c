// RUN: mlir-opt %s --convert-gpu-to-rocdl | FileCheck %s

// The promise of this flag does not hold here.
// CHECK-NOT: rocdl.mbcnt.lo{{.*}}range

module attributes {gpu.container_module} {
  gpu.module @kernels [#rocdl.target<chip = "gfx950">] {
    gpu.func @kernel(%arg0: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %c1_i32 = arith.constant 1 : i32
      %thread_id_x = gpu.thread_id  x
      %shuffleResult, %valid = gpu.shuffle  xor %c1_i32, %c1_i32, %c1_i32 : i32
      memref.store %shuffleResult, %arg0[%thread_id_x] : memref<64xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() : memref<64xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)  args(%alloc : memref<64xi32>)
    return
  }
}
