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

program='func.func private @f2(%arg0: index) -> index {
  %c-1 = arith.constant -1 : index
  %0 = index.floordivs %arg0, %c-1
  return %0 : index
}
func.func @main() {
  %c-9223372036854775807 = arith.constant -9223372036854775807 : index
  %0 = call @f2(%c-9223372036854775807) : (index) -> index
  return
}
'

compile() { limited "$opt" --convert-index-to-llvm <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='module {
  func.func private @f2(%arg0: index) -> index {
    %0 = builtin.unrealized_conversion_cast %arg0 : index to i64
    %c-1 = arith.constant -1 : index
    %1 = builtin.unrealized_conversion_cast %c-1 : index to i64
    %2 = llvm.mlir.constant(0 : i64) : i64
    %3 = llvm.mlir.constant(1 : i64) : i64
    %4 = llvm.mlir.constant(-1 : i64) : i64
    %5 = llvm.icmp "slt" %1, %2 : i64
    %6 = llvm.select %5, %3, %4 : i1, i64
    %7 = llvm.sub %6, %0 : i64
    %8 = llvm.sdiv %7, %1 : i64
    %9 = llvm.sub %4, %8 : i64
    %10 = llvm.sdiv %0, %1 : i64
    %11 = llvm.icmp "slt" %0, %2 : i64
    %12 = llvm.icmp "ne" %11, %5 : i1
    %13 = llvm.icmp "ne" %0, %2 : i64
    %14 = llvm.and %12, %13 : i1
    %15 = llvm.select %14, %9, %10 : i1, i64
    %16 = builtin.unrealized_conversion_cast %15 : i64 to index
    return %16 : index
  }
  func.func @main() {
    %c-9223372036854775807 = arith.constant -9223372036854775807 : index
    %0 = call @f2(%c-9223372036854775807) : (index) -> index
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
