// RUN: mlir-opt %s --convert-gpu-to-spirv -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: index, %arg1: memref<88xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %thread_id_x = gpu.thread_id  x
      %0 = arith.cmpi sle, %thread_id_x, %arg0 : index
      %1 = arith.index_cast %0 : i1 to index
      %2 = arith.index_cast %1 : index to i32
      memref.store %2, %arg1[%thread_id_x] : memref<88xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() : memref<88xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)  args(%c1 : index, %alloc : memref<88xi32>)
    %0 = memref.load %alloc[%c1] : memref<88xi32>
    vector.print %0 : i32
    return
  }
}
