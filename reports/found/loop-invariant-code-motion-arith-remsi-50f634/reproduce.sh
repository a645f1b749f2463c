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
  %c0_i32 = arith.constant 0 : i32
  %false = arith.constant false
  scf.while : () -> () {
    scf.condition(%false)
  } do {
    %0 = arith.remsi %c0_i32, %c0_i32 : i32
    vector.print %0 : i32
    scf.yield
  }
  return
}
'

compile() { limited "$opt" --loop-invariant-code-motion <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func @main() {
    %c0_i32 = arith.constant 0 : i32
    %false = arith.constant false
    %0 = arith.remsi %c0_i32, %c0_i32 : i32
    scf.while : () -> () {
      scf.condition(%false)
    } do {
      vector.print %0 : i32
      scf.yield
    }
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
