// RUN: mlir-opt %s --canonicalize | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @f3(%arg0: index, %arg1: index) -> tensor<?xi16> {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %cst = arith.constant dense<0> : tensor<2xi16>
// CHECK-NEXT: %cst_0 = arith.constant dense<0> : tensor<1xi16>
// CHECK-NEXT{LITERAL}: %0 = scf.for %arg2 = %c0 to %arg0 step %arg1 iter_args(%arg3 = %cst_0) -> (tensor<1xi16>) {
// CHECK-NEXT: %cast_1 = tensor.cast %cst : tensor<2xi16> to tensor<?xi16>
// CHECK-NEXT: %cast_2 = tensor.cast %cast_1 : tensor<?xi16> to tensor<1xi16>
// CHECK-NEXT: scf.yield %cast_2 : tensor<1xi16>
// CHECK-NEXT: }
// CHECK-NEXT: %cast = tensor.cast %0 : tensor<1xi16> to tensor<?xi16>
// CHECK-NEXT: return %cast : tensor<?xi16>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %0 = call @f3(%c1, %c1) : (index, index) -> tensor<?xi16>
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @f3(%arg0: index, %arg1: index) -> tensor<?xi16> {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0> : tensor<2xi16>
  %cst_0 = arith.constant dense<0> : tensor<1xi16>
  %cast = tensor.cast %cst_0 : tensor<1xi16> to tensor<?xi16>
  %0 = scf.for %arg2 = %c0 to %arg0 step %arg1 iter_args(%arg3 = %cast) -> (tensor<?xi16>) {
    %cast_1 = tensor.cast %cst : tensor<2xi16> to tensor<?xi16>
    scf.yield %cast_1 : tensor<?xi16>
  }
  return %0 : tensor<?xi16>
}
func.func @main() {
  %c1 = arith.constant 1 : index
  %0 = call @f3(%c1, %c1) : (index, index) -> tensor<?xi16>
  return
}
