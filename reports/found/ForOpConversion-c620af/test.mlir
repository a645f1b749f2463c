// RUN: mlir-opt %s --convert-gpu-to-spirv | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module attributes {gpu.container_module} {
// CHECK-NEXT{LITERAL}: spirv.module @__spv__kernels Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>} {
// CHECK-NEXT: spirv.GlobalVariable @__builtin__LocalInvocationId__ built_in("LocalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
// CHECK-NEXT{LITERAL}: spirv.func @kernel(%arg0: !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}) "None" attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>, workgroup_attributions = 0 : i64} {
// CHECK-NEXT: %cst1_i32 = spirv.Constant 1 : i32
// CHECK-NEXT: %cst32_i32 = spirv.Constant 32 : i32
// CHECK-NEXT: %cst0_i32 = spirv.Constant 0 : i32
// CHECK-NEXT: %__builtin__LocalInvocationId___addr = spirv.mlir.addressof @__builtin__LocalInvocationId__ : !spirv.ptr<vector<3xi32>, Input>
// CHECK-NEXT: %0 = spirv.Load "Input" %__builtin__LocalInvocationId___addr : vector<3xi32>
// CHECK-NEXT{LITERAL}: %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
// CHECK-NEXT: %2 = spirv.Variable : !spirv.ptr<i32, Function>
// CHECK-NEXT{LITERAL}: spirv.mlir.loop {
// CHECK-NEXT: spirv.Branch ^bb1(%cst1_i32, %cst0_i32 : i32, i32)
// CHECK-NEXT: ^bb1(%6: i32, %7: i32):  // 2 preds: ^bb0, ^bb2
// CHECK-NEXT: %8 = spirv.SLessThan %6, %cst1_i32 : i32
// CHECK-NEXT: spirv.BranchConditional %8, ^bb2, ^bb3
// CHECK-NEXT: ^bb2:  // pred: ^bb1
// CHECK-NEXT: %cst0_i32_3 = spirv.Constant 0 : i32
// CHECK-NEXT: spirv.Store "Function" %2, %cst0_i32_3 : i32
// CHECK-NEXT: %9 = spirv.IAdd %6, %cst1_i32 : i32
// CHECK-NEXT: spirv.Branch ^bb1(%9, %cst0_i32_3 : i32, i32)
// CHECK-NEXT: ^bb3:  // pred: ^bb1
// CHECK-NEXT: spirv.mlir.merge
// CHECK-NEXT: }
// CHECK-NEXT: %3 = spirv.Load "Function" %2 : i32
// CHECK-NEXT: %4 = spirv.GroupNonUniformShuffleXor <Subgroup> %3, %cst0_i32 : i32, i32
// CHECK-NEXT: %true = spirv.Constant true
// CHECK-NEXT: %cst0_i32_0 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst0_i32_1 = spirv.Constant 0 : i32
// CHECK-NEXT: %cst1_i32_2 = spirv.Constant 1 : i32
// CHECK-NEXT{LITERAL}: %5 = spirv.AccessChain %arg0[%cst0_i32_0, %1] : !spirv.ptr<!spirv.struct<(!spirv.array<32 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
// CHECK-NEXT: spirv.Store "StorageBuffer" %5, %4 : i32
// CHECK-NEXT: spirv.Return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
// CHECK-NEXT{LITERAL}: gpu.func @kernel(%arg0: memref<32xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %c32_i32 = arith.constant 32 : i32
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %thread_id_x = gpu.thread_id  x
// CHECK-NEXT{LITERAL}: %0 = scf.for %arg1 = %c1 to %c1 step %c1 iter_args(%arg2 = %c0_i32) -> (i32) {
// CHECK-NEXT: %c0_i32_0 = arith.constant 0 : i32
// CHECK-NEXT: scf.yield %c0_i32_0 : i32
// CHECK-NEXT: }
// CHECK-NEXT: %shuffleResult, %valid = gpu.shuffle  xor %0, %c0_i32, %c32_i32 : i32
// CHECK-NEXT{LITERAL}: memref.store %shuffleResult, %arg0[%thread_id_x] : memref<32xi32>
// CHECK-NEXT: gpu.return
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c32 = arith.constant 32 : index
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %alloc = memref.alloc() : memref<40xi32>
// CHECK-NEXT{LITERAL}: %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [32], strides: [1] : memref<40xi32> to memref<32xi32>
// CHECK-NEXT: gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%reinterpret_cast : memref<32xi32>)
// CHECK-NEXT{LITERAL}: %0 = memref.load %alloc[%c1] : memref<40xi32>
// CHECK-NEXT: vector.print %0 : i32
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

module attributes {gpu.container_module} {
  gpu.module @kernels [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>] {
    gpu.func @kernel(%arg0: memref<32xi32>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [32, 1, 1]>} {
      %c1 = arith.constant 1 : index
      %c32_i32 = arith.constant 32 : i32
      %c0_i32 = arith.constant 0 : i32
      %thread_id_x = gpu.thread_id  x
      %0 = scf.for %arg1 = %c1 to %c1 step %c1 iter_args(%arg2 = %c0_i32) -> (i32) {
        %c0_i32_0 = arith.constant 0 : i32
        scf.yield %c0_i32_0 : i32
      }
      %shuffleResult, %valid = gpu.shuffle  xor %0, %c0_i32, %c32_i32 : i32
      memref.store %shuffleResult, %arg0[%thread_id_x] : memref<32xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c32 = arith.constant 32 : index
    %c1 = arith.constant 1 : index
    %alloc = memref.alloc() : memref<40xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [32], strides: [1] : memref<40xi32> to memref<32xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)  args(%reinterpret_cast : memref<32xi32>)
    %0 = memref.load %alloc[%c1] : memref<40xi32>
    vector.print %0 : i32
    return
  }
}
