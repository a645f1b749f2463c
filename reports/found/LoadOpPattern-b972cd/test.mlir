// RUN: mlir-opt %s --convert-gpu-to-spirv -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<2xi32>, %arg1: memref<f64, strided<[], offset: 1>>) kernel attributes {known_block_size = array<i32: 1, 1, 2>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 2]>} {
      %thread_id_z = gpu.thread_id  z
      %0 = memref.load %arg1[] : memref<f64, strided<[], offset: 1>>
      %1 = arith.bitcast %0 : f64 to i64
      %2 = arith.trunci %1 : i64 to i32
      memref.store %2, %arg0[%thread_id_z] : memref<2xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f64
    %c2 = arith.constant 2 : index
    %alloc = memref.alloc() : memref<2xf64>
    memref.store %cst, %alloc[%c1] : memref<2xf64>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [1], sizes: [], strides: [] : memref<2xf64> to memref<f64, strided<[], offset: 1>>
    %alloc_0 = memref.alloc() : memref<2xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c2)  args(%alloc_0 : memref<2xi32>, %reinterpret_cast : memref<f64, strided<[], offset: 1>>)
    %0 = memref.load %alloc_0[%c1] : memref<2xi32>
    vector.print %0 : i32
    return
  }
}
