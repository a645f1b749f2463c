// passes: --convert-gpu-to-nvvm
// expect:
module attributes {gpu.container_module} {
  func.func @main() {
    %alloc = memref.alloc() : memref<1xi32>
    %c2 = arith.constant 2 : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%alloc : memref<1xi32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<1xi32>) kernel attributes {known_block_size = array<i32: 2, 2, 2>, known_grid_size = array<i32: 2, 2, 2>} {
      %c1_i32 = arith.constant 1 : i32
      %shuffleResult, %valid = gpu.shuffle  idx %c1_i32, %c1_i32, %c1_i32 : i32
      %c0 = arith.constant 0 : index
      %0 = memref.atomic_rmw xori %shuffleResult, %arg0[%c0] : (i32, memref<1xi32>) -> i32
      gpu.return
    }
  }
}
