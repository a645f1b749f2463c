// passes: --convert-gpu-to-spirv
// expect:
module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<32xi32>, %arg1: memref<32xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %thread_id_x = gpu.thread_id  x
      %c0_i32 = arith.constant 0 : i32
      memref.store %c0_i32, %arg0[%thread_id_x] : memref<32xi32>
      gpu.barrier
      %0 = memref.load %arg0[%c0] : memref<32xi32>
      memref.store %0, %arg1[%thread_id_x] : memref<32xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %alloc = memref.alloc() : memref<32xi32>
    %alloc_0 = memref.alloc() : memref<32xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%alloc : memref<32xi32>, %alloc_0 : memref<32xi32>)
    return
  }
}
