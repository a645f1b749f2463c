// RUN: mlir-opt %s --transform-interpreter | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c4 = arith.constant 4 : index
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %cst = arith.constant dense<0.000000e+00> : tensor<5xbf16>
// CHECK-NEXT: %cst_0 = arith.constant 0.000000e+00 : bf16
// CHECK-NEXT{LITERAL}: %0 = vector.transfer_read %cst[%c0], %cst_0 {in_bounds = [true]} : tensor<5xbf16>, vector<5xbf16>
// CHECK-NEXT{LITERAL}: %1 = vector.transfer_write %0, %cst[%c4] {in_bounds = [true]} : vector<5xbf16>, tensor<5xbf16>
// CHECK-NEXT{LITERAL}: %extracted = tensor.extract %1[%c0] : tensor<5xbf16>
// CHECK-NEXT: vector.print %extracted : bf16
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
// CHECK-NEXT{LITERAL}: transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
// CHECK-NEXT{LITERAL}: transform.sequence %arg0 : !transform.any_op failures(suppress) {
// CHECK-NEXT: ^bb0(%arg1: !transform.any_op):
// CHECK-NEXT{LITERAL}: %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
// CHECK-NEXT: %1 = transform.structured.vectorize_children_and_apply_patterns %0 : (!transform.op<"func.func">) -> !transform.any_op
// CHECK-NEXT: }
// CHECK-NEXT: transform.yield
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0.000000e+00> : tensor<5xbf16>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<5xbf16>
  %inserted_slice = tensor.insert_slice %cst_0 into %cst[4] [5] [-1] : tensor<5xbf16> into tensor<5xbf16>
  %extracted = tensor.extract %inserted_slice[%c0] : tensor<5xbf16>
  vector.print %extracted : bf16
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match ops{["func.func"]} in %arg1 : (!transform.any_op) -> !transform.op<"func.func">
      %1 = transform.structured.vectorize_children_and_apply_patterns %0 : (!transform.op<"func.func">) -> !transform.any_op
    }
    transform.yield 
  }
}
