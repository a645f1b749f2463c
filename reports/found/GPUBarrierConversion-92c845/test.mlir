// RUN: mlir-opt %s --convert-gpu-to-spirv | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module attributes {gpu.container_module} {
// CHECK-NEXT{LITERAL}: spirv.module @__spv__kernels Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>} {
// CHECK-NEXT: spirv.GlobalVariable @__builtin__LocalInvocationId__ built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
// CHECK-NEXT{LITERAL}: spirv.func @kernel(%arg0: !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}, %arg1: !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>}) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>, workgroup_attributions = 0 : i64} {
// CHECK-NEXT: %cst0_i32 = spirv.Constant 0 : i32
// CHECK-NEXT: %__builtin__LocalInvocationId___addr = spirv.mlir.addressof @__builtin__LocalInvocationId__ : !spirv.ptr<vector<3xi32>, Input>
// CHECK-NEXT: %0 = spirv.Load "Input" %__builtin__LocalInvocationId___addr : vector<3xi32>
// CHECK-NEXT{LITERAL}: %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
// CHECK-NEXT: %cst0_i32_0 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_1 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_2 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst1_i32 = spirv.Constant 1 : i32
// CHECK-NEXT{LITERAL}: %2 = spirv.AccessChain %arg0[%cst0_i32_1, %1] : !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: spirv.Store "StorageBuffer" %2, %cst0_i32_0 : i32
// CHECK-NEXT: spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
// CHECK-NEXT: %cst0_i32_3 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_4 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst1_i32_5 = spirv.Constant 1 : i32
// CHECK-NEXT{LITERAL}: %3 = spirv.AccessChain %arg0[%cst0_i32_3, %cst0_i32] : !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: %4 = spirv.Load "StorageBuffer" %3 : i32
// CHECK-NEXT: %cst0_i32_6 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_7 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst1_i32_8 = spirv.Constant 1 : i32
// CHECK-NEXT{LITERAL}: %5 = spirv.AccessChain %arg1[%cst0_i32_6, %1] : !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: spirv.Store "StorageBuffer" %5, %4 : i32
// CHECK-NEXT: spirv.Return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
// CHECK-NEXT{LITERAL}: gpu.func @kernel(%arg0: memref<32xi32, strided<[1]>>, %arg1: memref<32xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %thread_id_x = gpu.thread_id  x
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT{LITERAL}: memref.store %c0_i32, %arg0[%thread_id_x] : memref<32xi32, strided<[1]>>
// CHECK-NEXT: gpu.barrier
// CHECK-NEXT{LITERAL}: %0 = memref.load %arg0[%c0] : memref<32xi32, strided<[1]>>
// CHECK-NEXT{LITERAL}: memref.store %0, %arg1[%thread_id_x] : memref<32xi32>
// CHECK-NEXT: gpu.return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c32 = arith.constant 32 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<32xi32>
// CHECK-NEXT{LITERAL}: %cast = memref.cast %alloc : memref<32xi32> to memref<32xi32, strided<[1]>>
// CHECK-NEXT: %alloc_0 = memref.alloc() : memref<32xi32>
// CHECK-NEXT{LITERAL}: gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%cast : memref<32xi32, strided<[1]>>, %alloc_0 : memref<32xi32>)
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<32xi32, strided<[1]>>, %arg1: memref<32xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %thread_id_x = gpu.thread_id  x
      %c0_i32 = arith.constant 0 : i32
      memref.store %c0_i32, %arg0[%thread_id_x] : memref<32xi32, strided<[1]>>
      gpu.barrier
      %0 = memref.load %arg0[%c0] : memref<32xi32, strided<[1]>>
      memref.store %0, %arg1[%thread_id_x] : memref<32xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c32 = arith.constant 32 : index
    %alloc = memref.alloc() : memref<32xi32>
    %cast = memref.cast %alloc : memref<32xi32> to memref<32xi32, strided<[1]>>
    %alloc_0 = memref.alloc() : memref<32xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%cast : memref<32xi32, strided<[1]>>, %alloc_0 : memref<32xi32>)
    return
  }
}
