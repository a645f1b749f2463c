// RUN: mlir-opt %s --convert-gpu-to-spirv | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module attributes {gpu.container_module} {
// CHECK-NEXT{LITERAL}: spirv.module @__spv__kernels Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>} {
// CHECK-NEXT{LITERAL}: spirv.func @kernel(%arg0: !spirv.ptr<!spirv.struct<(!spirv.array<5 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}) "None" attributes {known_grid_size = array<i32: 1, 1, 1>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>, workgroup_attributions = 0 : i64} {
// CHECK-NEXT: %cst0_i32 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_0 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_1 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst6_i32 = spirv.Constant 6 : i32
// CHECK-NEXT: %cst-1_i32 = spirv.Constant -1 : i32
// CHECK-NEXT: %cst0_i32_2 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst6_i32_3 = spirv.Constant 6 : i32
// CHECK-NEXT{LITERAL}: %0 = spirv.AccessChain %arg0[%cst0_i32_1, %cst6_i32_3] : !spirv.ptr<!spirv.struct<(!spirv.array<5 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: %1 = spirv.AtomicSMax <Device> <AcquireRelease> %0, %cst0_i32_0 : !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: spirv.Return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
// CHECK-NEXT{LITERAL}: gpu.func @kernel(%arg0: memref<1xi32, strided<[-1], offset: 6>>) kernel attributes {known_grid_size = array<i32: 1, 1, 1>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT{LITERAL}: %0 = memref.atomic_rmw maxs %c0_i32, %arg0[%c0] : (i32, memref<1xi32, strided<[-1], offset: 6>>) -> i32
// CHECK-NEXT: gpu.return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c64 = arith.constant 64 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<7xi32>
// CHECK-NEXT{LITERAL}: %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [6], sizes: [1], strides: [-1] : memref<7xi32> to memref<1xi32, strided<[-1], offset: 6>>
// CHECK-NEXT{LITERAL}: gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)  args(%reinterpret_cast : memref<1xi32, strided<[-1], offset: 6>>)
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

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
