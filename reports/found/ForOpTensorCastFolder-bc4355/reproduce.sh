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

program='func.func @f3(%arg0: index, %arg1: index) -> tensor<?xi16> {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<2xi16>
  %cst_0 = arith.constant dense<0> : tensor<1xi16>
  %cast = tensor.cast %cst_0 : tensor<1xi16> to tensor<?xi16>
  %0 = scf.for %arg2 = %c0 to %arg0 step %arg1 iter_args(%arg3 = %cast) -> (tensor<?xi16>) {
    %cast_1 = tensor.cast %cst : tensor<2xi16> to tensor<?xi16>
    scf.yield %cast_1 : tensor<?xi16>
  }
  return %0 : tensor<?xi16>
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %0 = call @f3(%c1, %c1) : (index, index) -> tensor<?xi16>
  return
}
'

compile() { limited "$opt" --canonicalize <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @f3(%arg0: index, %arg1: index) -> tensor<?xi16> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant dense<0> : tensor<2xi16>
    %cst_0 = arith.constant dense<0> : tensor<1xi16>
    %0 = scf.for %arg2 = %c0 to %arg0 step %arg1 iter_args(%arg3 = %cst_0) -> (tensor<1xi16>) {
      %cast_1 = tensor.cast %cst : tensor<2xi16> to tensor<?xi16>
      %cast_2 = tensor.cast %cast_1 : tensor<?xi16> to tensor<1xi16>
      scf.yield %cast_2 : tensor<1xi16>
    }
    %cast = tensor.cast %0 : tensor<1xi16> to tensor<?xi16>
    return %cast : tensor<?xi16>
  }
  func.func @main() {
    %c1 = arith.constant 1 : index
    %0 = call @f3(%c1, %c1) : (index, index) -> tensor<?xi16>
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
