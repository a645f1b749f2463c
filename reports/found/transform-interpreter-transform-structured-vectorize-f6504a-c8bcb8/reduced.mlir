// passes: --transform-interpreter
// expect: 0
func.func @main() {
  %cst = arith.constant dense<1> : tensor<5x4xi16>
  %c0_i16 = arith.constant 0 : i16
  %padded = tensor.pad %cst low[1, 0] high[0, 1] {
  ^bb0(%arg0: index, %arg1: index):
    tensor.yield %c0_i16 : i16
  } {scheduled = 0 : i64} : tensor<5x4xi16> to tensor<6x5xi16>
  %c0 = arith.constant 0 : index
  %extracted = tensor.extract %padded[%c0, %c0] : tensor<6x5xi16>
  vector.print %extracted : i16
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 0 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        transform.structured.vectorize %0 vector_sizes [6, 6] : !transform.any_op
      }
    }
    transform.yield 
  }
}
