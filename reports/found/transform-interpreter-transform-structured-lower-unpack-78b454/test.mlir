// RUN: mlir-opt %s --transform-interpreter -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1x3x1xi64>
  %cst_0 = arith.constant dense<[[[[[1, 1, 1], [0, 0, 0], [0, 0, 0]]]]]> : tensor<1x1x1x3x3xi64>
  %unpack = linalg.unpack %cst_0 inner_dims_pos = [0, 1] inner_tiles = [3, 3] into %cst : tensor<1x1x1x3x3xi64> -> tensor<1x3x1xi64>
  %c1 = arith.constant 1 : index
  %extracted = tensor.extract %unpack[%c0, %c1, %c0] : tensor<1x3x1xi64>
  vector.print %extracted : i64
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["linalg.unpack"]} in %arg1 : (!transform.any_op) -> !transform.op<"linalg.unpack">
      %empty_op, %transpose_op, %collapse_shape_op, %extract_slice_op = transform.structured.lower_unpack %0 : (!transform.op<"linalg.unpack">) -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">, !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
    }
    transform.yield 
  }
}
