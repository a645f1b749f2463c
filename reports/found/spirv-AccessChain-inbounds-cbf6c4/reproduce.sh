#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
found_with=/usr/lib/llvm-22/bin
tool() {
  if [ -n "${MLIR_BIN:-}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}
opt=$(tool mlir-opt) || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${MLIR_SECONDS:-10}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() { timeout --foreground -s KILL $((5 * seconds + 5)) "$@"; }

program='module attributes {gpu.container_module} {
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
'

compile() { limited "$opt" --convert-gpu-to-spirv <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module attributes {gpu.container_module} {
  spirv.module @__spv__kernels Logical GLSL450 attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader, Int8, Int16, Int64, Float16, Float64, Int64Atomics, StorageBuffer8BitAccess, StorageBuffer16BitAccess, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformShuffleRelative], [SPV_KHR_storage_buffer_storage_class, SPV_KHR_8bit_storage, SPV_KHR_16bit_storage]>, api=Vulkan, #spirv.resource_limits<>>} {
    spirv.func @kernel(%arg0: !spirv.ptr<!spirv.struct<(!spirv.array<5 x i32, stride=4> [0])>, StorageBuffer> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 0)>}) "None" attributes {known_grid_size = array<i32: 1, 1, 1>, spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>, workgroup_attributions = 0 : i64} {
      %cst0_i32 = spirv.Constant 0 : i32
      %cst0_i32_0 = spirv.Constant 0 : i32
      %cst0_i32_1 = spirv.Constant 0 : i32
      %cst6_i32 = spirv.Constant 6 : i32
      %cst-1_i32 = spirv.Constant -1 : i32
      %cst0_i32_2 = spirv.Constant 0 : i32
      %cst6_i32_3 = spirv.Constant 6 : i32
      %0 = spirv.AccessChain %arg0[%cst0_i32_1, %cst6_i32_3] : !spirv.ptr<!spirv.struct<(!spirv.array<5 x i32, stride=4> [0])>, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
      %1 = spirv.AtomicSMax <Device> <AcquireRelease> %0, %cst0_i32_0 : !spirv.ptr<i32, StorageBuffer>
      spirv.Return
    }
  }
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
}'
actual=$(compile) || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
# Any other IR may be as wrong, so an interpreter judges it. MLIR_PLUMB names its program.
plumb=$(command -v "${MLIR_PLUMB:-}" || command -v mlir-plumb || command -v mlir-plumb) || exit 125
ulimit -S -d hard -t hard
"$plumb" check <(echo "$program") --after <(echo "$actual") --mlir "$opt"
status=$?
[ $status -le 1 ] || exit 125
exit $status
