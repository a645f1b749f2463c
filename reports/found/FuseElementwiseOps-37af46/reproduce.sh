#!/usr/bin/env bash
# Exits 1 while the fault is there, 0 once it is fixed, and 125 if these tools cannot tell, as `git bisect run` expects.
# MLIR_BIN names the folder with the tools. By default they are those that the fault was found with, or else on the PATH.
# MLIR_SECONDS is the CPU time after which a tool is taken to hang.
set -uo pipefail
found_with='/usr/lib/llvm-22/bin'
tool() {
  if [ -n "${MLIR_BIN:-}" ]; then PATH=$MLIR_BIN command -v "$1"; else PATH=$found_with:$PATH command -v "$1"; fi
}
opt=$(tool 'mlir-opt') || exit 125
export LLVM_DISABLE_SYMBOLIZATION=1
seconds=${MLIR_SECONDS:-10}
ulimit -S -c 0 -d 4000000 -t "$seconds"
# A tool that has wrecked its heap can also wait for ever.
limited() { timeout -s KILL $((5 * seconds + 5)) "$@"; }

program='func.func @main() {
  %cst = arith.constant dense<1.000000e+00> : tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_3 = arith.constant dense<[[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00], [5.000000e+00, 6.000000e+00], [7.000000e+00, 8.000000e+00]], [[9.000000e+00, 1.000000e+01], [1.100000e+01, 1.200000e+01], [1.300000e+01, 1.400000e+01], [1.500000e+01, 1.600000e+01]]]> : tensor<2x4x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1 + d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_2, %cst_3 : tensor<2x2x2xf32>, tensor<2x4x2xf32>) outs(%cst : tensor<2x2x2xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    %2 = arith.mulf %in_4, %out : f32
    linalg.yield %2 : f32
  } -> tensor<2x2x2xf32>
  %cast = tensor.cast %cst_1 : tensor<2x2x2x2xf32> to tensor<?x2x2x?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0, %0 : tensor<2x2x2x2xf32>, tensor<2x2x2xf32>) outs(%cast : tensor<?x2x2x?xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    linalg.yield %in_4 : f32
  } -> tensor<?x2x2x?xf32>
  %extracted = tensor.extract %1[%c1, %c1, %c1, %c1] : tensor<?x2x2x?xf32>
  vector.print %extracted : f32
  return
}
'

compile() { limited "$opt" --linalg-fuse-elementwise-ops <<<"$program"; }

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt" --linalg-fuse-elementwise-ops </dev/null >/dev/null || exit 125

lowered=$(limited "$opt" --linalg-fuse-elementwise-ops --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts <<<"$program") || exit 125
runner=$(tool mlir-runner || tool mlir-cpu-runner) || exit 125
libraries=()
for name in mlir_c_runner_utils; do
  files=("$(dirname "$(realpath "$runner")")/../lib/lib$name.so"*)
  [ -f "${files[0]}" ] || exit 125
  libraries+=("-shared-libs=${files[0]}")
done
# A miscompiled program may print for ever.
output=$(limited "$runner" -e main -entry-point-result=void "${libraries[@]}" <<<"$lowered" | head -c 100200)
status=$?
[ $status -ne 1 ] || exit 125
expected='14'
actual=$(printf '%s\n' "$output" | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' | paste -s -d ' ')
printf 'expected: %s\nactual:   %.500s\n' "$expected" "$actual"
[ $status -eq 0 ] || echo "the program ended with status $status"
[ $status -eq 0 ] && [ "$actual" = "$expected" ] || exit 1
