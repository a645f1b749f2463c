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
  %alloc = memref.alloc() : memref<6x6xi32>
  affine.for %arg0 = -2 to 3 {
    affine.for %arg1 = 1 to affine_map<(d0) -> (d0 + 1)>(%arg0) {
      %0 = affine.load %alloc[%arg0 + 3, %arg1] : memref<6x6xi32>
      affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
    }
  }
  return
}
'

compile() { limited "$opt" --pass-pipeline="builtin.module(func.func(affine-loop-unroll))" <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<(d0) -> ((d0 floordiv 4) * 4 + 1)>
#map1 = affine_map<(d0) -> (d0 + 1)>
#map2 = affine_map<(d0) -> (d0 + 2)>
#map3 = affine_map<(d0) -> (d0 + 3)>
module {
  func.func @main() {
    %alloc = memref.alloc() : memref<6x6xi32>
    affine.for %arg0 = -2 to 3 {
      affine.for %arg1 = 1 to #map(%arg0) step 4 {
        %0 = affine.load %alloc[%arg0 + 3, %arg1] : memref<6x6xi32>
        affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
        %1 = affine.apply #map1(%arg1)
        %2 = affine.load %alloc[%arg0 + 3, %1] : memref<6x6xi32>
        affine.store %2, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
        %3 = affine.apply #map2(%arg1)
        %4 = affine.load %alloc[%arg0 + 3, %3] : memref<6x6xi32>
        affine.store %4, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
        %5 = affine.apply #map3(%arg1)
        %6 = affine.load %alloc[%arg0 + 3, %5] : memref<6x6xi32>
        affine.store %6, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
      }
      affine.for %arg1 = #map(%arg0) to #map1(%arg0) {
        %0 = affine.load %alloc[%arg0 + 3, %arg1] : memref<6x6xi32>
        affine.store %0, %alloc[%arg0 + 3, %arg0 + 2] : memref<6x6xi32>
      }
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
