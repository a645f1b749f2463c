// RUN: mlir-opt %s --transform-interpreter -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0.000000e+00> : tensor<5xbf16>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<5xbf16>
  %inserted_slice = tensor.insert_slice %cst_0 into %cst[4] [5] [-1] : tensor<5xbf16> into tensor<5xbf16>
  %extracted = tensor.extract %inserted_slice[%c0] : tensor<5xbf16>
  vector.print %extracted : bf16
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      %1 = transform.structured.vectorize_children_and_apply_patterns %0 : (!transform.op<"func.func">) -> !transform.any_op
    }
    transform.yield 
  }
}
