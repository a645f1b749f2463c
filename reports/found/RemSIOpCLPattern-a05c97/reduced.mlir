// passes: --convert-gpu-to-spirv
// expect: -391008503
module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<3x2xi32>) kernel attributes {known_grid_size = array<i32: 1, 1, 1>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 2, 1]>} {
      %c2 = arith.constant 2 : index
      %c-2147483648_i32 = arith.constant -2147483648 : i32
      %c585491715_i32 = arith.constant 585491715 : i32
      %thread_id_y = gpu.thread_id  y
      %c1_i32 = arith.constant 1 : i32
      %0 = arith.muli %c1_i32, %c-2147483648_i32 : i32
      %1 = arith.remsi %0, %c585491715_i32 : i32
      memref.store %1, %arg0[%c2, %thread_id_y] : memref<3x2xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c2 = arith.constant 2 : index
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<6xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [3, 2], strides: [2, 1] : memref<6xi32> to memref<3x2xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c2, %c1)  args(%reinterpret_cast : memref<3x2xi32>)
    %c4 = arith.constant 4 : index
    %0 = memref.load %alloc[%c4] : memref<6xi32>
    vector.print %0 : i32
    return
  }
}
