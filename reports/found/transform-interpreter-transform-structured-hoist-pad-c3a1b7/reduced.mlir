// passes: --transform-interpreter
// expect: 1.0
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<1.000000e+00> : tensor<2x1xf32>
  %c2 = arith.constant 2 : index
  %0 = scf.for %arg0 = %c0 to %c2 step %c1 iter_args(%arg1 = %cst) -> (tensor<2x1xf32>) {
    %1 = scf.for %arg2 = %c0 to %c1 step %c1 iter_args(%arg3 = %arg1) -> (tensor<2x1xf32>) {
      %extracted_slice = tensor.extract_slice %arg3[%arg0, %c0] [1, 1] [1, 1] : tensor<2x1xf32> to tensor<1x1xf32>
      %cst_0 = arith.constant 0.000000e+00 : f32
      %padded = tensor.pad %extracted_slice low[0, 0] high[1, 1] {
      ^bb0(%arg4: index, %arg5: index):
        tensor.yield %cst_0 : f32
      } {given} : tensor<1x1xf32> to tensor<2x2xf32>
      %extracted_slice_1 = tensor.extract_slice %padded[0, 0] [1, 1] [1, 1] : tensor<2x2xf32> to tensor<1x1xf32>
      %inserted_slice = tensor.insert_slice %extracted_slice_1 into %arg3[%arg0, %c0] [1, 1] [1, 1] : tensor<1x1xf32> into tensor<2x1xf32>
      scf.yield %inserted_slice : tensor<2x1xf32>
    }
    scf.yield %1 : tensor<2x1xf32>
  }
  %extracted = tensor.extract %0[%c1, %c0] : tensor<2x1xf32>
  vector.print %extracted : f32
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      sequence %arg1 : !transform.any_op failures(propagate) {
      ^bb0(%arg2: !transform.any_op):
        %0 = transform.structured.match attributes {given} in %arg2 : (!transform.any_op) -> !transform.op<"tensor.pad">
        %1 = transform.structured.hoist_pad %0 by 1 loops : (!transform.op<"tensor.pad">) -> !transform.any_op
      }
    }
    transform.yield 
  }
}
