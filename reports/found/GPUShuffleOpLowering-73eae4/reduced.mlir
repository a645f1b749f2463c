// passes: --convert-gpu-to-rocdl
// expect: 1
module attributes {gpu.container_module} {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xi32>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c2, %c1)  args(%alloc : memref<2xi32>)
    %0 = memref.load %alloc[%c1] : memref<2xi32>
    vector.print %0 : i32
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<2xi32>) kernel attributes {known_block_size = array<i32: 1, 2, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %c1_i32 = arith.constant 1 : i32
      %thread_id_y = gpu.thread_id  y
      %0 = arith.index_cast %thread_id_y : index to i32
      %shuffleResult, %valid = gpu.shuffle  up %0, %c1_i32, %c1_i32 : i32
      %1 = arith.select %valid, %shuffleResult, %0 : i32
      memref.store %1, %arg0[%thread_id_y] : memref<2xi32>
      gpu.return
    }
  }
}
