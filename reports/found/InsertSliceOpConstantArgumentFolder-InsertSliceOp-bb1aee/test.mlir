// RUN: mlir-opt %s --canonicalize | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c2 = arith.constant 2 : index
// CHECK-NEXT: %cst = arith.constant dense<0> : tensor<2x5x2x1xi64>
// CHECK-NEXT: %c0_i64 = arith.constant 0 : i64
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT{LITERAL}: %splat = tensor.splat %c0_i64[%c1, %c2, %c1] : tensor<?x?x?xi64>
// CHECK-NEXT: %cast = tensor.cast %splat : tensor<?x?x?xi64> to tensor<2x1x1xi64>
// CHECK-NEXT{LITERAL}: %inserted_slice = tensor.insert_slice %cast into %cst[1, 0, 1, 0] [1, 2, 1, 1] [2, 1, 3, -1] : tensor<2x1x1xi64> into tensor<2x5x2x1xi64>
// CHECK-NEXT{LITERAL}: %collapsed = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<2x5x2x1xi64> into tensor<10x2x1xi64>
// CHECK-NEXT{LITERAL}: %extracted = tensor.extract %collapsed[%c1, %c1, %c0] : tensor<10x2x1xi64>
// CHECK-NEXT: vector.print %extracted : i64
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %cst = arith.constant dense<0> : tensor<2x5x2x1xi64>
  %c0_i64 = arith.constant 0 : i64
  %c1 = arith.constant 1 : index
  %splat = tensor.splat %c0_i64[%c1, %c2, %c1] : tensor<?x?x?xi64>
  %inserted_slice = tensor.insert_slice %splat into %cst[1, 0, 1, 0] [%c1, %c2, %c1, 1] [2, 1, 3, -1] : tensor<?x?x?xi64> into tensor<2x5x2x1xi64>
  %collapsed = tensor.collapse_shape %inserted_slice [[0, 1], [2], [3]] : tensor<2x5x2x1xi64> into tensor<10x2x1xi64>
  %extracted = tensor.extract %collapsed[%c1, %c1, %c0] : tensor<10x2x1xi64>
  vector.print %extracted : i64
  return
}
