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

program='func.func private @f2() -> tensor<1x?x1xi32> {
  %cst = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cast = tensor.cast %cst_1 : tensor<1x1x1xi32> to tensor<1x?x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst, %cst_0 : tensor<1x1x1xi32>, tensor<1x1x1xi32>) outs(%cast : tensor<1x?x1xi32>) {
  ^bb0(%in: i32, %in_2: i32, %out: i32):
    %c0_i32 = arith.constant 0 : i32
    linalg.yield %c0_i32 : i32
  } -> tensor<1x?x1xi32>
  return %0 : tensor<1x?x1xi32>
}
func.func @main() {
  %0 = call @f2() : () -> tensor<1x?x1xi32>
  return
}
'

compile() { limited "$opt" --linalg-fold-unit-extent-dims <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<() -> ()>
#map1 = affine_map<() -> (0)>
module {
  func.func private @f2() -> tensor<1x?x1xi32> {
    %c0 = arith.constant 0 : index
    %c0_i32 = arith.constant 0 : i32
    %cst = arith.constant dense<0> : tensor<i32>
    %cst_0 = arith.constant dense<0> : tensor<1xi32>
    %cast = tensor.cast %cst_0 : tensor<1xi32> to tensor<?xi32>
    %0 = linalg.generic {indexing_maps = [#map, #map, #map1], iterator_types = []} ins(%cst, %cst : tensor<i32>, tensor<i32>) outs(%cast : tensor<?xi32>) {
    ^bb0(%in: i32, %in_1: i32, %out: i32):
      linalg.yield %c0_i32 : i32
    } -> tensor<?xi32>
    %expanded = tensor.expand_shape %0 [[0, 1, 2]] output_shape [1, %c0, 1] : tensor<?xi32> into tensor<1x?x1xi32>
    return %expanded : tensor<1x?x1xi32>
  }
  func.func @main() {
    %0 = call @f2() : () -> tensor<1x?x1xi32>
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
