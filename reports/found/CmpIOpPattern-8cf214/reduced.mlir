// passes: --convert-gpu-to-spirv
// expect: -26
module attributes {gpu.container_module} {
  memref.global "private" @g1 : memref<1x4xi32> = dense<[[-26, 1, 1, 4]]>
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<1x4xi32>, %arg1: memref<4x4xi32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>, known_grid_size = array<i32: 1, 4, 4>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c0_i8 = arith.constant 0 : i8
      %block_id_y = gpu.block_id  y
      %block_id_z = gpu.block_id  z
      %0 = memref.load %arg0[%c0, %block_id_z] : memref<1x4xi32>
      %1 = arith.trunci %0 : i32 to i8
      %2 = arith.cmpi slt, %1, %c0_i8 : i8
      %3 = arith.select %2, %1, %c0_i8 : i8
      %4 = arith.extsi %3 : i8 to i32
      memref.store %4, %arg1[%block_id_y, %block_id_z] : memref<4x4xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c4 = arith.constant 4 : index
    %c1 = arith.constant 1 : index
    %0 = memref.get_global @g1 : memref<1x4xi32>
    %alloc = memref.alloc() : memref<16xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [4, 4], strides: [4, 1] : memref<16xi32> to memref<4x4xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c4, %c4) threads in (%c1, %c1, %c1)  args(%0 : memref<1x4xi32>, %reinterpret_cast : memref<4x4xi32>)
    %1 = memref.load %alloc[%c4] : memref<16xi32>
    vector.print %1 : i32
    return
  }
}
