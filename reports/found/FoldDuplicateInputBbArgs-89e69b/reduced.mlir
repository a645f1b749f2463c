// passes: --transform-interpreter
// expect: -9
func.func @main() {
  %cst = arith.constant dense<[-5, -3]> : tensor<2xi64>
  %cst_0 = arith.constant dense<-4> : tensor<i64>
  %cst_1 = arith.constant dense<-4> : tensor<i64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%cst, %cst_0 : tensor<2xi64>, tensor<i64>) outs(%cst_1 : tensor<i64>) {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    %1 = arith.addi %in, %in_2 : i64
    %2 = arith.minsi %out, %1 : i64
    linalg.yield %2 : i64
  } -> tensor<i64>
  %extracted = tensor.extract %0[] : tensor<i64>
  vector.print %extracted : i64
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match ops{["func.func"]} in %arg2 : (!transform.any_op) -> !transform.op<"func.func">
        apply_patterns to %0 {
          transform.apply_patterns.linalg.erase_unnecessary_inputs
        } : !transform.op<"func.func">
      }
    }
    transform.yield 
  }
}
