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
  func.func @main() {
    %alloc = memref.alloc() : memref<1xi32>
    %c2 = arith.constant 2 : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%alloc : memref<1xi32>)
    return
  }
  gpu.module @main_kernel {
    gpu.func @main_kernel(%arg0: memref<1xi32>) kernel attributes {known_block_size = array<i32: 2, 2, 2>, known_grid_size = array<i32: 2, 2, 2>} {
      %c1_i32 = arith.constant 1 : i32
      %shuffleResult, %valid = gpu.shuffle  idx %c1_i32, %c1_i32, %c1_i32 : i32
      %c0 = arith.constant 0 : index
      %0 = memref.atomic_rmw xori %shuffleResult, %arg0[%c0] : (i32, memref<1xi32>) -> i32
      gpu.return
    }
  }
}
'

compile() { limited "$opt" --convert-gpu-to-nvvm <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module attributes {gpu.container_module} {
  func.func @main() {
    %alloc = memref.alloc() : memref<1xi32>
    %c2 = arith.constant 2 : index
    gpu.launch_func  @main_kernel::@main_kernel blocks in (%c2, %c2, %c2) threads in (%c2, %c2, %c2)  args(%alloc : memref<1xi32>)
    return
  }
  gpu.module @main_kernel {
    llvm.func @main_kernel(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i64, %arg3: i64, %arg4: i64) attributes {gpu.kernel, gpu.known_block_size = array<i32: 2, 2, 2>, gpu.known_grid_size = array<i32: 2, 2, 2>, nvvm.kernel, nvvm.maxntid = array<i32: 2, 2, 2>} {
      %0 = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
      %1 = llvm.insertvalue %arg0, %0[0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %2 = llvm.insertvalue %arg1, %1[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %3 = llvm.insertvalue %arg2, %2[2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %4 = llvm.insertvalue %arg3, %3[3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %5 = llvm.insertvalue %arg4, %4[4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %6 = llvm.mlir.constant(0 : index) : i64
      %7 = llvm.mlir.constant(1 : i32) : i32
      %8 = llvm.mlir.constant(1 : i32) : i32
      %9 = llvm.mlir.constant(-1 : i32) : i32
      %10 = llvm.mlir.constant(32 : i32) : i32
      %11 = llvm.sub %10, %7 : i32
      %12 = llvm.lshr %9, %11 : i32
      %13 = llvm.sub %7, %8 : i32
      %14 = nvvm.shfl.sync  idx %12, %7, %7, %13 : i32 -> i32
      %15 = llvm.extractvalue %5[1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)> 
      %16 = llvm.getelementptr %15[%6] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      %17 = llvm.atomicrmw _xor %16, %14 acq_rel : !llvm.ptr, i32
      llvm.return
    }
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
