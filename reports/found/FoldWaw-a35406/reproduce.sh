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
  %cst = arith.constant dense<0.000000e+00> : vector<2x6x1xf32>
  %cst_0 = arith.constant dense<1.000000e+00> : tensor<2x8x1xf32>
  %0 = vector.transfer_write %cst, %cst_0[%c0, %c0, %c0] {in_bounds = [false, true, false]} : vector<2x6x1xf32>, tensor<2x8x1xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : vector<2x6x1xf32>
  %cst_2 = arith.constant dense<false> : vector<2x6x1xi1>
  %1 = vector.mask %cst_2 { vector.transfer_write %cst_1, %0[%c0, %c0, %c0] {in_bounds = [false, true, false]} : vector<2x6x1xf32>, tensor<2x8x1xf32> } : vector<2x6x1xi1> -> tensor<2x8x1xf32>
  %cst_3 = arith.constant 0.000000e+00 : f32
  %2 = vector.transfer_read %1[%c0, %c0, %c0], %cst_3 {in_bounds = [false, true, false]} : tensor<2x8x1xf32>, vector<2x6x1xf32>
  %cst_4 = arith.constant dense<0.000000e+00> : tensor<2x6x2x1xf32>
  %3 = vector.transfer_write %2, %cst_4[%c0, %c0, %c0, %c0] {in_bounds = [true, false, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>} : vector<2x6x1xf32>, tensor<2x6x2x1xf32>
  %4 = vector.transfer_read %3[%c0, %c0, %c0, %c0], %cst_3 {in_bounds = [true, false, true], permutation_map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>} : tensor<2x6x2x1xf32>, vector<2x6x1xf32>
  %5 = vector.extract_strided_slice %4 {offsets = [1, 3, 0], sizes = [1, 2, 1], strides = [1, 1, 1]} : vector<2x6x1xf32> to vector<1x2x1xf32>
  %6 = arith.bitcast %5 : vector<1x2x1xf32> to vector<1x2x1xi32>
  %7 = vector.shape_cast %6 : vector<1x2x1xi32> to vector<2xi32>
  %8 = vector.extract %7[%c0] : i32 from vector<2xi32>
  vector.print %8 : i32
  return
}
'

lowered=$(limited "$opt" --canonicalize --lower-vector-mask --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --convert-vector-to-scf --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts <<<"$program") || exit 125
runner=$(tool mlir-runner || tool mlir-cpu-runner) || exit 125
libraries=()
names=(mlir_c_runner_utils)
for name in "${names[@]}"; do
  files=("$(dirname "$(realpath "$runner")")/../lib/lib$name.so"*)
  [ -f "${files[0]}" ] || exit 125
  libraries+=("-shared-libs=${files[0]}")
done
expected=0

# A miscompiled program may print for ever.
output=$(limited "$runner" -e main -entry-point-result=void "${libraries[@]}" <<<"$lowered" | head -c 100200)
status=$?
[ $status -ne 1 ] || exit 125
actual=$(printf '%s\n' "$output" | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' | paste -s -d ' ')
if [ $status -ne 0 ] || [ "$actual" != "$expected" ]; then
  printf 'expected: %s\nactual:   %.500s\n' "$expected" "$actual"
  [ $status -eq 0 ] || echo "the program ended with status $status"
  exit 1
fi
