// RUN: mlir-opt %s --transform-interpreter -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<0> : tensor<2x2xi64>
  %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
  %cst_1 = arith.constant dense<0> : tensor<2x2xi64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cst, %cst_0 : tensor<2x2xi64>, tensor<1x2xi64>) outs(%cst_1 : tensor<2x2xi64>) attrs =  {scheduled} {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    %1 = linalg.index 0 : index
    %2 = arith.index_cast %1 : index to i64
    linalg.yield %2 : i64
  } -> tensor<2x2xi64>
  %extracted = tensor.extract %0[%c1, %c1] : tensor<2x2xi64>
  vector.print %extracted : i64
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match attributes {scheduled} in %arg1 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.pack %0 packed_sizes = [2, 1] : (!transform.any_op) -> !transform.any_op
    }
    transform.yield 
  }
}
