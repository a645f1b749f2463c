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

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --affine-data-copy-generate </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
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
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
