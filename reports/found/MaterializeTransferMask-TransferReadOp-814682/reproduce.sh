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

program='memref.global "private" @data1 : memref<2x1xi16> = dense<1>
func.func private @f3(%arg0: index) {
  %c0_i16 = arith.constant 0 : i16
  %0 = memref.get_global @data1 : memref<2x1xi16>
  %c0 = arith.constant 0 : index
  %1 = vector.transfer_read %0[%arg0, %c0], %c0_i16 {permutation_map = affine_map<(d0, d1) -> (d0)>} : memref<2x1xi16>, vector<2xi16>
  %c1 = arith.constant 1 : index
  %2 = vector.extract %1[%c1] : i16 from vector<2xi16>
  vector.print %2 : i16
  return
}
func.func @main() {
  %c0 = arith.constant 0 : index
  call @f3(%c0) : (index) -> ()
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      apply_patterns to %0 {
        transform.apply_patterns.vector.materialize_masks
      } : !transform.op<"func.func">
    }
    transform.yield 
  }
}
'

compile() { limited "$opt" --transform-interpreter <<<"$program"; }

# Native code hides this fault, so the IR is checked. This is known to be wrong.
faulty='#map = affine_map<(d0, d1) -> (d0)>
module {
  memref.global "private" @data1 : memref<2x1xi16> = dense<1>
  func.func private @f3(%arg0: index) {
    %cst = arith.constant dense<[true, false]> : vector<2xi1>
    %c0 = arith.constant 0 : index
    %c0_i16 = arith.constant 0 : i16
    %0 = memref.get_global @data1 : memref<2x1xi16>
    %1 = vector.transfer_read %0[%arg0, %c0], %c0_i16, %cst {in_bounds = [true], permutation_map = #map} : memref<2x1xi16>, vector<2xi16>
    %2 = vector.extract %1[1] : i16 from vector<2xi16>
    vector.print %2 : i16
    return
  }
  func.func @main() {
    %c0 = arith.constant 0 : index
    call @f3(%c0) : (index) -> ()
    return
  }
  module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
    transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
      transform.sequence %arg0 : !transform.any_op failures(suppress) {
      ^bb0(%arg1: !transform.any_op):
        %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
        apply_patterns to %0 {
          transform.apply_patterns.vector.materialize_masks
        } : !transform.op<"func.func">
      }
      transform.yield 
    }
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
