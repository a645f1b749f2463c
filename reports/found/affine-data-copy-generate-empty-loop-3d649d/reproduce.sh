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

program='memref.global "private" @data0 : memref<1xi32> = dense<0>
func.func @main() {
  %0 = memref.get_global @data0 : memref<1xi32>
  %c0 = arith.constant 0 : index
  affine.for %arg0 = 0 to %c0 {
    %c0_i32 = arith.constant 0 : i32
    affine.store %c0_i32, %0[0] : memref<1xi32>
  }
  %1 = memref.load %0[%c0] : memref<1xi32>
  vector.print %1 : i32
  return
}
'

compile() { limited "$opt" --affine-data-copy-generate <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  memref.global "private" @data0 : memref<1xi32> = dense<0>
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c0_0 = arith.constant 0 : index
    %c0_1 = arith.constant 0 : index
    %0 = memref.get_global @data0 : memref<1xi32>
    %c0_2 = arith.constant 0 : index
    %alloc = memref.alloc() : memref<1xi32, 1>
    affine.for %arg0 = 0 to %c0_2 {
      %c0_i32 = arith.constant 0 : i32
      affine.store %c0_i32, %alloc[0] : memref<1xi32, 1>
    }
    %1 = affine.load %alloc[0] : memref<1xi32, 1>
    affine.store %1, %0[0] : memref<1xi32>
    memref.dealloc %alloc : memref<1xi32, 1>
    %2 = memref.load %0[%c0_2] : memref<1xi32>
    vector.print %2 : i32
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
