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
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<0> : tensor<2x2xi64>
  %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
  %cst_1 = arith.constant dense<0> : tensor<2x2xi64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cst, %cst_0 : tensor<2x2xi64>, tensor<1x2xi64>) outs(%cst_1 : tensor<2x2xi64>) attrs =  {scheduled} {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    %1 = linalg.index 0 : index
    %2 = arith.index_cast %1 : index to i64
    linalg.yield %2 : i64
  } -> tensor<2x2xi64>
  %extracted = tensor.extract %0[%c1, %c1] : tensor<2x2xi64>
  vector.print %extracted : i64
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match attributes {scheduled} in %arg1 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.pack %0 packed_sizes = [2, 1] : (!transform.any_op) -> !transform.any_op
    }
    transform.yield 
  }
}
'

compile() { limited "$opt" --transform-interpreter <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (0, d1, d3)>
module {
  func.func @main() {
    %c1 = arith.constant 1 : index
    %cst = arith.constant dense<0> : tensor<2x2xi64>
    %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
    %cst_1 = arith.constant dense<0> : tensor<2x2xi64>
    %0 = tensor.empty() : tensor<1x2x2x1xi64>
    %pack = linalg.pack %cst inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %0 : tensor<2x2xi64> -> tensor<1x2x2x1xi64>
    %1 = tensor.empty() : tensor<1x2x1xi64>
    %pack_2 = linalg.pack %cst_0 inner_dims_pos = [1] inner_tiles = [1] into %1 : tensor<1x2xi64> -> tensor<1x2x1xi64>
    %2 = tensor.empty() : tensor<1x2x2x1xi64>
    %pack_3 = linalg.pack %cst_1 inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %2 : tensor<2x2xi64> -> tensor<1x2x2x1xi64>
    %3 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%pack, %pack_2 : tensor<1x2x2x1xi64>, tensor<1x2x1xi64>) outs(%pack_3 : tensor<1x2x2x1xi64>) {
    ^bb0(%in: i64, %in_4: i64, %out: i64):
      %4 = linalg.index 0 : index
      %5 = arith.index_cast %4 : index to i64
      linalg.yield %5 : i64
    } -> tensor<1x2x2x1xi64>
    %unpack = linalg.unpack %3 inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %cst_1 : tensor<1x2x2x1xi64> -> tensor<2x2xi64>
    %extracted = tensor.extract %unpack[%c1, %c1] : tensor<2x2xi64>
    vector.print %extracted : i64
    return
  }
  module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
      transform.sequence %arg0 : !transform.any_op failures(suppress) {
      ^bb0(%arg1: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled} in %arg1 : (!transform.any_op) -> !transform.any_op
        %1 = transform.structured.pack %0 packed_sizes = [2, 1] : (!transform.any_op) -> !transform.any_op
      }
      transform.yield 
    }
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
