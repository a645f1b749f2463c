// passes: --convert-gpu-to-rocdl="chipset=gfx1250"
// expect:
module attributes {gpu.container_module} {
  func.func @main() {
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<40xf16>
    %c-1 = arith.constant -1 : index
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [24], sizes: [2, 1], strides: [%c-1, 1] : memref<40xf16> to memref<2x1xf16, strided<[?, 1], offset: 24>>
    %memspacecast = memref.memory_space_cast %reinterpret_cast : memref<2x1xf16, strided<[?, 1], offset: 24>> to memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%memspacecast : memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>) kernel attributes {known_block_size = array<i32: 2, 2, 2>, known_grid_size = array<i32: 2, 2, 2>} {
      %block_id_x = gpu.block_id x
      %0 = arith.index_cast %block_id_x : index to i64
      %c0_i64 = arith.constant 0 : i64
      amdgpu.global_prefetch %arg0[%0, %c0_i64] RT SE : memref<2x1xf16, strided<[?, 1], offset: 24>, #gpu.address_space<global>>
      gpu.return
    }
  }
}
