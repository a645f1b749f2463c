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

program='memref.global "private" @g2 : memref<1xi8> = dense<0>
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %0 = memref.get_global @g2 : memref<1xi8>
  %alloc = memref.alloc(%c1) : memref<?xi8>
  memref.copy %0, %alloc : memref<1xi8> to memref<?xi8>
  %1 = memref.realloc %alloc {alignment = 256 : i64} : memref<?xi8> to memref<1xi8>
  %assume_align = memref.assume_alignment %1, 256 : memref<1xi8>
  %expand_shape = memref.expand_shape %assume_align [[0, 1]] output_shape [1, 1] : memref<1xi8> into memref<1x1xi8>
  %2 = memref.load %expand_shape[%c0, %c0] : memref<1x1xi8>
  vector.print %2 : i8
  return
}
'

compile() { limited "$opt" --expand-realloc <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  memref.global "private" @g2 : memref<1xi8> = dense<0>
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %0 = memref.get_global @g2 : memref<1xi8>
    %alloc = memref.alloc(%c1) : memref<?xi8>
    memref.copy %0, %alloc : memref<1xi8> to memref<?xi8>
    %c0_0 = arith.constant 0 : index
    %dim = memref.dim %alloc, %c0_0 : memref<?xi8>
    %c1_1 = arith.constant 1 : index
    %1 = arith.cmpi ult, %dim, %c1_1 : index
    %2 = scf.if %1 -> (memref<1xi8>) {
      %alloc_2 = memref.alloc() {alignment = 256 : i64} : memref<1xi8>
      %subview = memref.subview %alloc_2[0] [%dim] [1] : memref<1xi8> to memref<?xi8, strided<[1]>>
      memref.copy %alloc, %subview : memref<?xi8> to memref<?xi8, strided<[1]>>
      memref.dealloc %alloc : memref<?xi8>
      scf.yield %alloc_2 : memref<1xi8>
    } else {
      %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [0], sizes: [1], strides: [1] : memref<?xi8> to memref<1xi8>
      scf.yield %reinterpret_cast : memref<1xi8>
    }
    %assume_align = memref.assume_alignment %2, 256 : memref<1xi8>
    %expand_shape = memref.expand_shape %assume_align [[0, 1]] output_shape [1, 1] : memref<1xi8> into memref<1x1xi8>
    %3 = memref.load %expand_shape[%c0, %c0] : memref<1x1xi8>
    vector.print %3 : i8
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
