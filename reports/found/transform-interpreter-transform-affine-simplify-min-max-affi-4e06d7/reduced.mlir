// passes: --transform-interpreter
// expect: 0
func.func @f(%arg0: index) -> index {
  %c1 = arith.constant 1 : index
  %0 = affine.min affine_map<()[s0, s1] -> (s1, 2, s0)>()[%c1, %arg0]
  return %0 : index
}
func.func @main() {
  %c0 = arith.constant 0 : index
  %0 = call @f(%c0) : (index) -> index
  vector.print %0 : index
  return
}
module @schedule attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["affine.min"]} in %arg0 : (!transform.any_op) -> !transform.any_op
    transform.affine.simplify_min_max_affine_ops %0 : !transform.any_op
    transform.yield 
  }
}
