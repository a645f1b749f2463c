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

program='func.func private @f3(%arg0: f64, %arg1: f64) {
  %0 = math.powf %arg0, %arg1 : f64
  vector.print %0 : f64
  return
}
func.func @main() {
  %cst = arith.constant 0.000000e+00 : f64
  call @f3(%cst, %cst) : (f64, f64) -> ()
  return
}
'

compile() { limited "$opt" --math-expand-ops <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func private @f3(%arg0: f64, %arg1: f64) {
    %0 = math.log %arg0 : f64
    %1 = arith.mulf %arg1, %0 : f64
    %2 = math.exp %1 : f64
    vector.print %2 : f64
    return
  }
  func.func @main() {
    %cst = arith.constant 0.000000e+00 : f64
    call @f3(%cst, %cst) : (f64, f64) -> ()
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
