// passes: --convert-gpu-to-spirv
// expect: 0
module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<40xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %c32_i32 = arith.constant 32 : i32
      %c0_i32 = arith.constant 0 : i32
      %thread_id_x = gpu.thread_id  x
      %0 = scf.for %arg1 = %c1 to %c1 step %c1 iter_args(%arg2 = %c0_i32) -> (i32) {
        %c0_i32_0 = arith.constant 0 : i32
        scf.yield %c0_i32_0 : i32
      }
      %shuffleResult, %valid = gpu.shuffle  xor %0, %c0_i32, %c32_i32 : i32
      memref.store %shuffleResult, %arg0[%thread_id_x] : memref<40xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<40xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%alloc : memref<40xi32>)
    %0 = memref.load %alloc[%c1] : memref<40xi32>
    vector.print %0 : i32
    return
  }
}
