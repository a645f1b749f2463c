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
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<2x2xi32>
  %alloc_0 = memref.alloc() : memref<2x2xi32>
  affine.for %arg0 = -2 to 0 {
    affine.store %c0_i32, %alloc_0[%arg0 + 2, %arg0 + 2] : memref<2x2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %0 = affine.load %alloc_0[%c0, %arg0 + symbol(%c2) - 2] : memref<2x2xi32>
    affine.store %0, %alloc[%c0, %c0] : memref<2x2xi32>
  }
  return
}
'

compile() { limited "$opt" --affine-loop-fusion <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @main() {
    %alloc = memref.alloc() : memref<1x1xi32>
    %c-2 = arith.constant -2 : index
    %c2 = arith.constant 2 : index
    %c0_i32 = arith.constant 0 : i32
    %c0 = arith.constant 0 : index
    %alloc_0 = memref.alloc() : memref<2x2xi32>
    affine.for %arg0 = 0 to 2 {
      affine.store %c0_i32, %alloc[0, 0] : memref<1x1xi32>
      %0 = affine.load %alloc[0, %arg0] : memref<1x1xi32>
      affine.store %0, %alloc_0[%c0, %c0] : memref<2x2xi32>
    }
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
