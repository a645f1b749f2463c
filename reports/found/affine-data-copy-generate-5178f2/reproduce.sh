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
  %c0 = arith.constant 0 : index
  %alloc = memref.alloc() : memref<1xf32>
  affine.for %arg0 = 0 to 3 {
    affine.if affine_set<(d0)[s0] : (d0 - s0 - 1 >= 0, d0 - 3 >= 0)>(%arg0)[%c0] {
      %cst = arith.constant 0.000000e+00 : f32
      affine.store %cst, %alloc[%arg0] : memref<1xf32>
    }
  }
  return
}
'

compile() { limited "$opt" --affine-data-copy-generate <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --affine-data-copy-generate </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='#set = affine_set<(d0)[s0] : (d0 - s0 - 1 >= 0, d0 - 3 >= 0)>
module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    %c0_0 = arith.constant 0 : index
    %c0_1 = arith.constant 0 : index
    %alloc = memref.alloc() : memref<1xf32>
    %alloc_2 = memref.alloc() : memref<1xf32, 1>
    affine.for %arg0 = 0 to 3 {
      affine.if #set(%arg0)[%c0_1] {
        %cst = arith.constant 0.000000e+00 : f32
        affine.store %cst, %alloc_2[%arg0] : memref<1xf32, 1>
      }
    }
    affine.for %arg0 = 0 to 3 {
      %0 = affine.load %alloc_2[%arg0] : memref<1xf32, 1>
      affine.store %0, %alloc[%arg0] : memref<1xf32>
    }
    memref.dealloc %alloc_2 : memref<1xf32, 1>
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
