// RUN: mlir-opt %s --transform-interpreter -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %0 = vector.transfer_read %cst_0[%c1, %c0], %cst {in_bounds = [false, true]} : tensor<1x1xf32>, vector<1x1xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %cast = tensor.cast %cst_1 : tensor<1x1xf32> to tensor<?x1xf32>
  %cst_2 = arith.constant dense<false> : vector<1x1xi1>
  %1 = vector.transfer_write %0, %cast[%c0, %c0], %cst_2 : vector<1x1xf32>, tensor<?x1xf32>
  %dim = tensor.dim %1, %c0 : tensor<?x1xf32>
  vector.print %dim : index
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      apply_patterns to %0 {
        transform.apply_patterns.vector.cast_away_vector_leading_one_dim
      } : !transform.op<"func.func">
    }
    transform.yield 
  }
}
