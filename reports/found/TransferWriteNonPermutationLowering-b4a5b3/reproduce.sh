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
  %alloc = memref.alloc() : memref<2x2x2x1xi32>
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : vector<2x1x2xi32>
  %cst_0 = arith.constant dense<false> : vector<2x2x1xi1>
  vector.transfer_write %cst, %alloc[%c0, %c0, %c0, %c0], %cst_0 {in_bounds = [true, true, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>} : vector<2x1x2xi32>, memref<2x2x2x1xi32>
  return
}
'

compile() { limited "$opt" --convert-vector-to-scf <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --convert-vector-to-scf </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %cst = arith.constant dense<false> : vector<2x2x1x1xi1>
    %cst_0 = arith.constant dense<0> : vector<2x1x2x1xi32>
    %alloca = memref.alloca() : memref<vector<2x1x2x1xi32>>
    %alloca_1 = memref.alloca() : memref<vector<2x2x1x1xi1>>
    %alloc = memref.alloc() : memref<2x2x2x1xi32>
    memref.store %cst, %alloca_1[] : memref<vector<2x2x1x1xi1>>
    memref.store %cst_0, %alloca[] : memref<vector<2x1x2x1xi32>>
    %0 = vector.type_cast %alloca : memref<vector<2x1x2x1xi32>> to memref<2xvector<1x2x1xi32>>
    %1 = vector.type_cast %alloca_1 : memref<vector<2x2x1x1xi1>> to memref<2xvector<2x1x1xi1>>
    scf.for %arg0 = %c0 to %c2 step %c1 {
      %2 = vector.type_cast %0 : memref<2xvector<1x2x1xi32>> to memref<2x1xvector<2x1xi32>>
      %3 = vector.type_cast %1 : memref<2xvector<2x1x1xi1>> to memref<2x2xvector<1x1xi1>>
      scf.for %arg1 = %c0 to %c1 step %c1 {
        %4 = vector.type_cast %2 : memref<2x1xvector<2x1xi32>> to memref<2x1x2xvector<1xi32>>
        %5 = vector.type_cast %3 : memref<2x2xvector<1x1xi1>> to memref<2x2x1xvector<1xi1>>
        scf.for %arg2 = %c0 to %c2 step %c1 {
          %6 = memref.load %4[%arg0, %arg1, %arg2] : memref<2x1x2xvector<1xi32>>
          %7 = memref.load %5[%arg0, %arg1, %arg2] : memref<2x2x1xvector<1xi1>>
          vector.transfer_write %6, %alloc[%arg0, %arg1, %arg2, %c0], %7 {in_bounds = [true]} : vector<1xi32>, memref<2x2x2x1xi32>
        }
      }
    }
    return
  }
}'
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
