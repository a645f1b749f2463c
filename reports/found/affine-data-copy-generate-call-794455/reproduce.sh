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

program='func.func @f2(%arg0: memref<2xi32>) {
  return
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %alloc = memref.alloc() : memref<2xi32>
  affine.for %arg0 = 0 to min affine_map<()[s0] -> (1, s0)>()[%c1] {
    affine.store %c0_i32, %alloc[%c1] : memref<2xi32>
    func.call @f2(%alloc) : (memref<2xi32>) -> ()
  }
  %0 = memref.load %alloc[%c1] : memref<2xi32>
  vector.print %0 : i32
  return
}
'

compile() { limited "$opt" --affine-data-copy-generate <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<()[s0] -> (1, s0)>
module {
  func.func @f2(%arg0: memref<2xi32>) {
    %c0 = arith.constant 0 : index
    return
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c1_0 = arith.constant 1 : index
    %c1_1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c0_2 = arith.constant 0 : index
    %c1_3 = arith.constant 1 : index
    %c0_i32 = arith.constant 0 : i32
    %alloc = memref.alloc() : memref<2xi32>
    %alloc_4 = memref.alloc() : memref<1xi32, 1>
    affine.for %arg0 = 0 to min #map()[%c1_3] {
      affine.store %c0_i32, %alloc[%c1_3] : memref<2xi32>
      func.call @f2(%alloc) : (memref<2xi32>) -> ()
    }
    %0 = affine.load %alloc_4[0] : memref<1xi32, 1>
    affine.store %0, %alloc[1] : memref<2xi32>
    memref.dealloc %alloc_4 : memref<1xi32, 1>
    %1 = memref.load %alloc[%c1_3] : memref<2xi32>
    vector.print %1 : i32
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
