// passes: --transform-interpreter
// expect:
func.func @main() {
  %cst = arith.constant dense<0> : tensor<1x2x2xi64>
  %cst_0 = arith.constant dense<0> : tensor<2xi64>
  %cst_1 = arith.constant dense<0> : tensor<1x2x2xi64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, -d1 + 1, d2)>, affine_map<(d0, d1, d2) -> (d2)>], iterator_types = ["reduction", "reduction", "parallel"]} ins(%cst, %cst_1 : tensor<1x2x2xi64>, tensor<1x2x2xi64>) outs(%cst_0 : tensor<2xi64>) attrs =  {scheduled = 2 : i64} {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    linalg.yield %in_2 : i64
  } -> tensor<2xi64>
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 2 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        %tiled_linalg_op, %loops:2 = transform.structured.tile_using_for %0 tile_sizes [2, 0, 1] interchange = [2, 1, 0] : (!transform.any_op) -> (!transform.any_op, !transform.op<"scf.for">, !transform.op<"scf.for">)
      }
    }
    transform.yield 
  }
}
