// RUN: mlir-opt %s --convert-gpu-to-spirv -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<1xi32, strided<[-1], offset: 6>>) kernel attributes {known_grid_size = array<i32: 1, 1, 1>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c0_i32 = arith.constant 0 : i32
      %0 = memref.atomic_rmw maxs %c0_i32, %arg0[%c0] : (i32, memref<1xi32, strided<[-1], offset: 6>>) -> i32
      gpu.return
    }
  }
  func.func @main() {
    %c64 = arith.constant 64 : index
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<7xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [6], sizes: [1], strides: [-1] : memref<7xi32> to memref<1xi32, strided<[-1], offset: 6>>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)  args(%reinterpret_cast : memref<1xi32, strided<[-1], offset: 6>>)
    return
  }
}
