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
  %cst = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %c0 = arith.constant 0 : index
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_3 = arith.constant dense<0.000000e+00> : tensor<2x4x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1 + d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_2, %cst_3 : tensor<2x2x2xf32>, tensor<2x4x2xf32>) outs(%cst : tensor<2x2x2xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    %2 = arith.mulf %in_4, %out : f32
    linalg.yield %2 : f32
  } -> tensor<2x2x2xf32>
  %cast = tensor.cast %cst_1 : tensor<2x2x2x2xf32> to tensor<?x2x2x?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0, %0 : tensor<2x2x2x2xf32>, tensor<2x2x2xf32>) outs(%cast : tensor<?x2x2x?xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    linalg.yield %in_4 : f32
  } -> tensor<?x2x2x?xf32>
  %extracted = tensor.extract %1[%c0, %c0, %c0, %c0] : tensor<?x2x2x?xf32>
  vector.print %extracted : f32
  return
}
'

compile() { limited "$opt" --linalg-fuse-elementwise-ops <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main() {
    %c3 = arith.constant 3 : index
    %cst = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
    %c0 = arith.constant 0 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c2 = arith.constant 2 : index
    %0 = tensor.empty(%c2, %c2) : tensor<?x2x2x?xf32>
    %cast = tensor.cast %0 : tensor<?x2x2x?xf32> to tensor<2x2x2x?xf32>
    %dim = tensor.dim %cast, %c3 : tensor<2x2x2x?xf32>
    %1 = tensor.empty(%dim) : tensor<2x2x2x?xf32>
    %2:2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%cst, %1 : tensor<2x2x2xf32>, tensor<2x2x2x?xf32>) {
    ^bb0(%out: f32, %out_2: f32):
      %3 = arith.mulf %out, %cst_0 : f32
      linalg.yield %3, %3 : f32, f32
    } -> (tensor<2x2x2xf32>, tensor<2x2x2x?xf32>)
    %cast_1 = tensor.cast %2#1 : tensor<2x2x2x?xf32> to tensor<?x2x2x?xf32>
    %extracted = tensor.extract %cast_1[%c0, %c0, %c0, %c0] : tensor<?x2x2x?xf32>
    vector.print %extracted : f32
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
