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

program='memref.global "private" @g1 : memref<2x2x2xi16> = dense<0>
func.func @main() {
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %0 = memref.get_global @g1 : memref<2x2x2xi16>
  %cast = memref.cast %0 : memref<2x2x2xi16> to memref<?x?x2xi16>
  %c0 = arith.constant 0 : index
  %subview = memref.subview %cast[1, 0, 0] [1, %c2, 1] [3, 1, %c2] : memref<?x?x2xi16> to memref<?x1xi16, strided<[2, ?], offset: ?>>
  %1 = memref.load %subview[%c1, %c0] : memref<?x1xi16, strided<[2, ?], offset: ?>>
  vector.print %1 : i16
  return
}
'

compile() { limited "$opt" --fold-memref-alias-ops <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --fold-memref-alias-ops </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module {
  memref.global "private" @g1 : memref<2x2x2xi16> = dense<0>
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %0 = memref.get_global @g1 : memref<2x2x2xi16>
    %1 = memref.load %0[%c4, %c0, %c0] : memref<2x2x2xi16>
    vector.print %1 : i16
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
