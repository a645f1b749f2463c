#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
found_with='/usr/lib/llvm-22/bin'
tool() {
  if [ -n "${MLIR_BIN:-}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}
opt=$(tool 'mlir-opt') || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${MLIR_SECONDS:-10}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() { timeout -s KILL $((5 * seconds + 5)) "$@"; }

program='func.func @main() {
  %c1_i32 = arith.constant 1 : i32
  %alloc = memref.alloc() : memref<1xi32>
  %c2 = arith.constant 2 : index
  gpu.launch blocks(%arg0, %arg1, %arg2) in (%arg6 = %c2, %arg7 = %c2, %arg8 = %c2) threads(%arg3, %arg4, %arg5) in (%arg9 = %c2, %arg10 = %c2, %arg11 = %c2) {
    %c0_i32 = arith.constant 0 : i32
    %shuffleResult, %valid = gpu.shuffle  idx %c0_i32, %c1_i32, %c1_i32 : i32
    %c0 = arith.constant 0 : index
    %0 = memref.atomic_rmw xori %shuffleResult, %alloc[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  return
}
'

compile() { limited "$opt" --gpu-kernel-outlining --convert-gpu-to-nvvm <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --gpu-kernel-outlining --convert-gpu-to-nvvm </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module attributes {gpu.container_module} {
  func.func @main() {
    %c1_i32 = arith.constant 1 : i32
    %alloc = memref.alloc() : memref<1xi32>
    %c2 = arith.constant 2 : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%c1_i32 : i32, %alloc : memref<1xi32>)
    return
  }
  gpu.module @main_kernel {
    llvm.func @main_kernel(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr, %arg3: i64, %arg4: i64, %arg5: i64) attributes {gpu.kernel, gpu.known_block_size = array<i32: 2, 2, 2>, gpu.known_grid_size = array<i32: 2, 2, 2>, nvvm.kernel, nvvm.maxntid = array<i32: 2, 2, 2>} {
      %0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
      %1 = llvm.insertvalue %arg1, %0[0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %2 = llvm.insertvalue %arg2, %1[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %3 = llvm.insertvalue %arg3, %2[2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %4 = llvm.insertvalue %arg4, %3[3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %5 = llvm.insertvalue %arg5, %4[4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %6 = llvm.mlir.constant(0 : index) : i64
      %7 = llvm.mlir.constant(0 : i32) : i32
      %8 = llvm.mlir.constant(1 : i32) : i32
      %9 = llvm.mlir.constant(-1 : i32) : i32
      %10 = llvm.mlir.constant(32 : i32) : i32
      %11 = llvm.sub %10, %arg0 : i32
      %12 = llvm.lshr %9, %11 : i32
      %13 = llvm.sub %arg0, %8 : i32
      %14 = nvvm.shfl.sync  idx %12, %7, %arg0, %13 : i32 -> i32
      %15 = llvm.extractvalue %5[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %16 = llvm.getelementptr %15[%6] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      %17 = llvm.atomicrmw _xor %16, %14 acq_rel : !llvm.ptr, i32
      llvm.return
    }
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
