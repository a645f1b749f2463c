// passes: --transform-interpreter
// expect: 253
func.func @main() {
  %cst = arith.constant dense<1> : tensor<1x1xi8>
  %cst_0 = arith.constant dense<-3> : tensor<1x1xi8>
  %cst_1 = arith.constant dense<0> : tensor<1x1xi32>
  %0 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>, s} ins(%cst, %cst_0 : tensor<1x1xi8>, tensor<1x1xi8>) outs(%cst_1 : tensor<1x1xi32>) -> tensor<1x1xi32>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %0[%c0, %c0] : tensor<1x1xi32>
  vector.print %extracted : i32
  return
}
module @schedule attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match attributes {s} in %arg0 : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %0 {create_named_contraction} : !transform.any_op
    transform.yield 
  }
}
