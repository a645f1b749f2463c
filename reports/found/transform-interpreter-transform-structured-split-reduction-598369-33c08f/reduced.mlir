// passes: --transform-interpreter
// expect: 4
func.func @main() {
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<[1, 2]> : tensor<2xi16>
  %cst_0 = arith.constant dense<0> : tensor<2x2xi16>
  %cst_1 = arith.constant dense<0> : tensor<2xi16>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"]} ins(%cst_0, %cst_0 : tensor<2x2xi16>, tensor<2x2xi16>) outs(%cst_1 : tensor<2xi16>) attrs =  {scheduled = 2 : i64} {
  ^bb0(%in: i16, %in_2: i16, %out: i16):
    %1 = linalg.index 1 : index
    %extracted_3 = tensor.extract %cst[%1] : tensor<2xi16>
    %2 = arith.addi %extracted_3, %out : i16
    linalg.yield %2 : i16
  } -> tensor<2xi16>
  %extracted = tensor.extract %0[%c1] : tensor<2xi16>
  vector.print %extracted : i16
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 2 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        %init_or_alloc_op, %fill_op, %split_linalg_op, %combining_linalg_op = transform.structured.split_reduction %0 {split_factor = 2 : i64} : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
      }
    }
    transform.yield 
  }
}
