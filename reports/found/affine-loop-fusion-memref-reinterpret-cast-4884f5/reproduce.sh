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

program='func.func @main() {
  %c2 = arith.constant 2 : index
  %c0_i32 = arith.constant 0 : i32
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %alloc = memref.alloc(%c10) : memref<?xi32>
  %reinterpret_cast = memref.reinterpret_cast %alloc to offset: [1], sizes: [2, %c2], strides: [3, %c1] : memref<?xi32> to memref<2x?xi32, strided<[3, ?], offset: 1>>
  %alloc_0 = memref.alloc() : memref<2x2xi32>
  affine.for %arg0 = -2 to 0 {
    affine.store %c0_i32, %alloc_0[%arg0 + 2, %arg0 + 2] : memref<2x2xi32>
  }
  affine.for %arg0 = 0 to 2 {
    %0 = affine.load %alloc_0[%c1, %arg0 + symbol(%c2) - 2] : memref<2x2xi32>
    affine.store %0, %reinterpret_cast[%c1, %c1] : memref<2x?xi32, strided<[3, ?], offset: 1>>
  }
  return
}
'

compile() { limited "$opt" --affine-loop-fusion <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --affine-loop-fusion </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='#map = affine_map<(d0) -> (d0 + 2)>
#map1 = affine_map<(d0, d1)[s0] -> (d0)>
#map2 = affine_map<(d0, d1)[s0] -> (d1 + s0 - 2)>
module {
  func.func @main() {
    %alloc = memref.alloc() : memref<1x1xi32>
    %c-1 = arith.constant -1 : index
    %c2 = arith.constant 2 : index
    %c0_i32 = arith.constant 0 : i32
    %c1 = arith.constant 1 : index
    %c10 = arith.constant 10 : index
    %alloc_0 = memref.alloc(%c10) : memref<?xi32>
    %reinterpret_cast = memref.reinterpret_cast %alloc_0 to offset: [1], sizes: [2, %c2], strides: [3, %c1] : memref<?xi32> to memref<2x?xi32, strided<[3, ?], offset: 1>>
    affine.for %arg0 = 0 to 2 {
      %0 = affine.apply #map(%c-1)
      %1 = affine.apply #map(%c-1)
      affine.store %c0_i32, %alloc[0, 0] : memref<1x1xi32>
      %2 = affine.apply #map1(%c1, %arg0)[%c2]
      %3 = affine.apply #map2(%c1, %arg0)[%c2]
      %4 = affine.load %alloc[0, %arg0 - 1] : memref<1x1xi32>
      affine.store %4, %reinterpret_cast[%c1, %c1] : memref<2x?xi32, strided<[3, ?], offset: 1>>
    }
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
