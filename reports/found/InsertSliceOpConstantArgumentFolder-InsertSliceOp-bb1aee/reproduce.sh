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
  %c2 = arith.constant 2 : index
  %cst = arith.constant dense<0> : tensor<2x5x2x1xi64>
  %c0_i64 = arith.constant 0 : i64
  %c1 = arith.constant 1 : index
  %splat = tensor.splat %c0_i64[%c1, %c2, %c1] : tensor<?x?x?xi64>
  %inserted_slice = tensor.insert_slice %splat into %cst[1, 0, 1, 0] [%c1, %c2, %c1, 1] [2, 1, 3, -1] : tensor<?x?x?xi64> into tensor<2x5x2x1xi64>
  %collapsed = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<2x5x2x1xi64> into tensor<10x2x1xi64>
  %extracted = tensor.extract %collapsed[%c1, %c1, %c0] : tensor<10x2x1xi64>
  vector.print %extracted : i64
  return
}
'

compile() { limited "$opt" --canonicalize <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @main() {
    %c0 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant dense<0> : tensor<2x5x2x1xi64>
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %splat = tensor.splat %c0_i64[%c1, %c2, %c1] : tensor<?x?x?xi64>
    %cast = tensor.cast %splat : tensor<?x?x?xi64> to tensor<2x1x1xi64>
    %inserted_slice = tensor.insert_slice %cast into %cst[1, 0, 1, 0] [1, 2, 1, 1] [2, 1, 3, -1] : tensor<2x1x1xi64> into tensor<2x5x2x1xi64>
    %collapsed = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<2x5x2x1xi64> into tensor<10x2x1xi64>
    %extracted = tensor.extract %collapsed[%c1, %c1, %c0] : tensor<10x2x1xi64>
    vector.print %extracted : i64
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
