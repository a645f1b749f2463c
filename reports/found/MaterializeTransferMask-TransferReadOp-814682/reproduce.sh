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

program='memref.global "private" @data0 : memref<8xi16> = dense<1>
func.func private @f3(%arg0: index) {
  %c0_i16 = arith.constant 0 : i16
  %0 = memref.get_global @data0 : memref<8xi16>
  %reinterpret_cast = memref.reinterpret_cast %0 to offset: [4], sizes: [2, 1], strides: [1, -4] : memref<8xi16> to memref<2x1xi16, strided<[1, -4], offset: 4>>
  %c0 = arith.constant 0 : index
  %1 = vector.transfer_read %reinterpret_cast[%arg0, %c0], %c0_i16 {permutation_map = affine_map<(d0, d1) -> (d0)>} : memref<2x1xi16, strided<[1, -4], offset: 4>>, vector<2xi16>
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

# A build that cannot read the program, or lacks a pass, has no answer.
"$opt" <<<"$program" >/dev/null && "$opt"  </dev/null >/dev/null || exit 125

# Native code hides this fault, so the IR is checked. This is wrong, and anything else counts as fixed.
faulty='#map = affine_map<(d0, d1) -> (d0)>
module {
  memref.global "private" @data0 : memref<8xi16> = dense<1>
  func.func private @f3(%arg0: index) {
    %cst = arith.constant dense<[true, false]> : vector<2xi1>
    %c0 = arith.constant 0 : index
    %c0_i16 = arith.constant 0 : i16
    %0 = memref.get_global @data0 : memref<8xi16>
    %reinterpret_cast = memref.reinterpret_cast %0 to offset: [4], sizes: [2, 1], strides: [1, -4] : memref<8xi16> to memref<2x1xi16, strided<[1, -4], offset: 4>>
    %1 = vector.transfer_read %reinterpret_cast[%arg0, %c0], %c0_i16, %cst {in_bounds = [true], permutation_map = #map} : memref<2x1xi16, strided<[1, -4], offset: 4>>, vector<2xi16>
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
# The build under test prints both, so that its syntax makes no difference.
actual=$(compile) && faulty=$("$opt" <<<"$faulty") || exit 125
echo "$actual"
[ "$actual" != "$faulty" ] || exit 1
