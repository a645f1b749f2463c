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
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<6xi8>
  %cast = tensor.cast %cst : tensor<6xi8> to tensor<?xi8>
  %0 = scf.forall (%arg0) = (-2) to (%c2) step (%c2) shared_outs(%arg1 = %cast) -> (tensor<?xi8>) {
    %1 = arith.addi %arg0, %c2 : index
    %cst_0 = arith.constant dense<0> : tensor<1xi8>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %cst_0 into %arg1[%1] [1] [1] : tensor<1xi8> into tensor<?xi8>
    }
  }
  %dim = tensor.dim %0, %c0 : tensor<?xi8>
  scf.for %arg0 = %c0 to %dim step %c2 {
    %c0_0 = arith.constant 0 : index
    vector.print %c0_0 : index
  }
  return
}
'

compile() { limited "$opt" --remove-dead-values <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @main() {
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
