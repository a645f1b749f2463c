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
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %0 = vector.transfer_read %cst_0[%c1, %c0], %cst {in_bounds = [false, true]} : tensor<1x1xf32>, vector<1x1xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %cast = tensor.cast %cst_1 : tensor<1x1xf32> to tensor<?x1xf32>
  %cst_2 = arith.constant dense<false> : vector<1x1xi1>
  %1 = vector.transfer_write %0, %cast[%c0, %c0], %cst_2 : vector<1x1xf32>, tensor<?x1xf32>
  %dim = tensor.dim %1, %c0 : tensor<?x1xf32>
  vector.print %dim : index
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      apply_patterns to %0 {
        transform.apply_patterns.vector.cast_away_vector_leading_one_dim
      } : !transform.op<"func.func">
    }
    transform.yield 
  }
}
'

compile() { limited "$opt" --transform-interpreter <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @main() {
    %cst = arith.constant dense<false> : vector<1xi1>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst_0 = arith.constant 0.000000e+00 : f32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
    %0 = vector.transfer_read %cst_1[%c1, %c0], %cst_0 {in_bounds = [true]} : tensor<1x1xf32>, vector<1xf32>
    %cast = tensor.cast %cst_1 : tensor<1x1xf32> to tensor<?x1xf32>
    %1 = vector.transfer_write %0, %cast[%c0, %c0], %cst {in_bounds = [true]} : vector<1xf32>, tensor<?x1xf32>
    %dim = tensor.dim %1, %c0 : tensor<?x1xf32>
    vector.print %dim : index
    return
  }
  module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
      transform.sequence %arg0 : !transform.any_op failures(suppress) {
      ^bb0(%arg1: !transform.any_op):
        %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
        apply_patterns to %0 {
          transform.apply_patterns.vector.cast_away_vector_leading_one_dim
        } : !transform.op<"func.func">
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
