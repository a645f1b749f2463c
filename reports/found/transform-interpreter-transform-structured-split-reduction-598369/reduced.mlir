// passes: --transform-interpreter
// expect: 16
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<1> : tensor<2x4xi32>
  %cst_0 = arith.constant dense<[[1, 2], [3, 4], [5, 6], [7, 8]]> : tensor<4x2xi32>
  %cst_1 = arith.constant dense<0> : tensor<2x2xi32>
  %0 = linalg.matmul ins(%cst, %cst_0 : tensor<2x4xi32>, tensor<4x2xi32>) outs(%cst_1 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %extracted = tensor.extract %0[%c0, %c0] : tensor<2x2xi32>
  vector.print %extracted : i32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %arg0 : (!transform.any_op) -> !transform.any_op
    %init_or_alloc_op, %fill_op, %split_linalg_op, %combining_linalg_op = transform.structured.split_reduction %0 {split_factor = 2 : i64, use_scaling_algorithm} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield 
  }
}
