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
  %alloc = memref.alloc() : memref<2x2x2x1xi32>
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : vector<2x1x2xi32>
  %cst_0 = arith.constant dense<false> : vector<2x2x1xi1>
  vector.transfer_write %cst, %alloc[%c0, %c0, %c0, %c0], %cst_0 {in_bounds = [true, true, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d3, d2)>} : vector<2x1x2xi32>, memref<2x2x2x1xi32>
  return
}
'

lowered=$(limited "$opt" --convert-vector-to-scf --generate-runtime-verification --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts <<<"$program") || exit 125
runner=$(tool mlir-runner || tool mlir-cpu-runner) || exit 125
libraries=()
names=(mlir_c_runner_utils)
for name in "${names[@]}"; do
  files=("$(dirname "$(realpath "$runner")")/../lib/lib$name.so"*)
  [ -f "${files[0]}" ] || exit 125
  libraries+=("-shared-libs=${files[0]}")
done
expected=''

# This may depend on what memory happens to hold, so it has to go well MLIR_TRIES times.
for _ in $(seq "${MLIR_TRIES:-20}"); do
  # A miscompiled program may print for ever.
  output=$(limited "$runner" -e main -entry-point-result=void "${libraries[@]}" <<<"$lowered" | head -c 100000)
  status=$?
  [ $status -ne 1 ] || exit 125
  actual=$(printf '%s\n' "$output" | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' | paste -s -d ' ')
  if [ $status -ne 0 ] || [ "$actual" != "$expected" ]; then
    printf 'expected: %s\nactual:   %.500s\n' "$expected" "$actual"
    [ $status -eq 0 ] || echo "the program ended with status $status"
    exit 1
  fi
done
