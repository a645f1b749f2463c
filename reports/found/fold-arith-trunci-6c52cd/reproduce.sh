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

program='func.func private @f1(%arg0: i16) -> i128 {
  %c0 = arith.constant 0 : index
  %c0_i128 = arith.constant 0 : i128
  %c1 = arith.constant 1 : index
  cf.br ^bb1(%c0, %c0_i128 : index, i128)
^bb1(%0: index, %1: i128):  // 2 preds: ^bb0, ^bb2
  %2 = arith.cmpi slt, %0, %c1 : index
  cf.cond_br %2, ^bb2(%0, %1 : index, i128), ^bb3(%0, %1 : index, i128)
^bb2(%3: index, %4: i128):  // pred: ^bb1
  %5 = arith.extui %arg0 : i16 to i128
  cf.br ^bb1(%c1, %5 : index, i128)
^bb3(%6: index, %7: i128):  // pred: ^bb1
  return %7 : i128
}
func.func @f3(%arg0: i128) -> i128 {
  %0 = arith.trunci %arg0 : i128 to i64
  %1 = arith.trunci %0 overflow<nsw> : i64 to i16
  %2 = call @f1(%1) : (i16) -> i128
  return %2 : i128
}
func.func @main() {
  %c5192296858534827628530496329220097_i128 = arith.constant 5192296858534827628530496329220097 : i128
  %0 = call @f3(%c5192296858534827628530496329220097_i128) : (i128) -> i128
  %1 = arith.trunci %0 : i128 to i64
  vector.print %1 : i64
  return
}
'

compile() { limited "$opt" --canonicalize <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func private @f1(%arg0: i16) -> i128 {
    %c0 = arith.constant 0 : index
    %c0_i128 = arith.constant 0 : i128
    %c1 = arith.constant 1 : index
    cf.br ^bb1(%c0, %c0_i128 : index, i128)
  ^bb1(%0: index, %1: i128):  // 2 preds: ^bb0, ^bb2
    %2 = arith.cmpi slt, %0, %c1 : index
    cf.cond_br %2, ^bb2, ^bb3(%1 : i128)
  ^bb2:  // pred: ^bb1
    %3 = arith.extui %arg0 : i16 to i128
    cf.br ^bb1(%c1, %3 : index, i128)
  ^bb3(%4: i128):  // pred: ^bb1
    return %4 : i128
  }
  func.func @f3(%arg0: i128) -> i128 {
    %0 = arith.trunci %arg0 overflow<nsw> : i128 to i16
    %1 = call @f1(%0) : (i16) -> i128
    return %1 : i128
  }
  func.func @main() {
    %c5192296858534827628530496329220097_i128 = arith.constant 5192296858534827628530496329220097 : i128
    %0 = call @f3(%c5192296858534827628530496329220097_i128) : (i128) -> i128
    %1 = arith.trunci %0 : i128 to i64
    vector.print %1 : i64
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
