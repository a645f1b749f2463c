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

program='func.func @main() {
  %c1 = arith.constant 1 : index
  %alloc = memref.alloc() : memref<10xi8>
  %c3 = arith.constant 3 : index
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [7], sizes: [%c3], strides: [-3] : memref<10xi8> to memref<?xi8, strided<[-3], offset: 7>>
  %0 = memref.load %reinterpret_cast[%c1] : memref<?xi8, strided<[-3], offset: 7>>
  %1 = scf.for %arg0 = %c1 to %c1 step %c1 iter_args(%arg1 = %0) -> (i8) {
    %c0_i8 = arith.constant 0 : i8
    scf.yield %c0_i8 : i8
  }
  return
}
'

compile() { limited "$opt" --finalize-memref-to-llvm <<<"$program"; }

# Native code hides this fault, so the IR is checked. The promise of this flag is false.
actual=$(compile) || exit 125
! grep 'llvm.getelementptr.*nuw' <<<"$actual" || exit 1
