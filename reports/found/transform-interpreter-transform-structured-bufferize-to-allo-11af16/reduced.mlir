// passes: --transform-interpreter
// expect: 0
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<1xi32>
  %0 = bufferization.alloc_tensor() copy(%cst) {scheduled = 0 : i64} : tensor<1xi32>
  %extracted = tensor.extract %0[%c0] : tensor<1xi32>
  vector.print %extracted : i32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {scheduled = 0 : i64} in %arg2 : (!transform.any_op) -> !transform.any_op
        %allocated_buffer, %new_ops = transform.structured.bufferize_to_allocation %0 : !transform.any_op
      }
    }
    transform.yield 
  }
}
