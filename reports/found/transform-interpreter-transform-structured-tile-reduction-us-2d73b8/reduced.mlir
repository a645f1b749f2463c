// passes: --transform-interpreter
// expect:
func.func @main() {
  %cst = arith.constant dense<0> : tensor<1x1x1x3x3xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1x1x3xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x1x1x1x3xi32>
  %0 = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<2> : tensor<3xi64>, scheduled = 0 : i64, strides = dense<1> : tensor<3xi64>} ins(%cst, %cst_0 : tensor<1x1x1x3x3xi32>, tensor<1x1x1x3xi32>) outs(%cst_1 : tensor<1x1x1x1x3xi32>) -> tensor<1x1x1x1x3xi32>
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 0 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        %fill_op, %split_op, %combining_op, %forall_op = transform.structured.tile_reduction_using_forall %0 by num_threads = [0, 0, 0, 0, 3, 1, 3, 0] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
      }
    }
    transform.yield 
  }
}
