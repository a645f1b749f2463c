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
  gpu.module @kernels [#rocdl.target<chip = "gfx950">] {
    gpu.func @kernel(%arg0: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>, known_grid_size = array<i32: 1, 1, 1>} {
      %c1_i32 = arith.constant 1 : i32
      %thread_id_x = gpu.thread_id  x
      %shuffleResult, %valid = gpu.shuffle  xor %c1_i32, %c1_i32, %c1_i32 : i32
      memref.store %shuffleResult, %arg0[%thread_id_x] : memref<64xi32>
      gpu.return
    }
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %alloc = memref.alloc() : memref<64xi32>
    gpu.launch_func  @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)  args(%alloc : memref<64xi32>)
    return
  }
}
'

compile() { limited "$opt" --convert-gpu-to-rocdl <<<"$program"; }

# Native code hides this fault, so the IR is checked. The promise of this flag is false.
actual=$(compile) || exit 125
! grep 'rocdl.mbcnt.lo.*range' <<<"$actual" || exit 1
