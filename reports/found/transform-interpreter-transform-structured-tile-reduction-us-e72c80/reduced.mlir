// passes: --transform-interpreter
// expect: 6
func.func @main() {
  %cst = arith.constant dense<0> : tensor<4xi16>
  %cst_0 = arith.constant dense<0> : tensor<4xi16>
  %cst_1 = arith.constant dense<0> : tensor<i16>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"]} ins(%cst, %cst_0 : tensor<4xi16>, tensor<4xi16>) outs(%cst_1 : tensor<i16>) attrs =  {scheduled = 1 : i64} {
  ^bb0(%in: i16, %in_2: i16, %out: i16):
    %1 = linalg.index 0 : index
    %2 = arith.index_cast %1 : index to i16
    %3 = arith.addi %out, %2 : i16
    linalg.yield %3 : i16
  } -> tensor<i16>
  %extracted = tensor.extract %0[] : tensor<i16>
  vector.print %extracted : i16
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 1 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        %fill_op, %split_op, %combining_op, %for_op = transform.structured.tile_reduction_using_for %0 by tile_sizes = [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
      }
    }
    transform.yield 
  }
}
