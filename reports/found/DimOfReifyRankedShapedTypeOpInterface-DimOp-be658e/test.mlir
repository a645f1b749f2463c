// RUN: mlir-opt %s --linalg-fold-unit-extent-dims | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK: #map = affine_map<() -> ()>
// CHECK-NEXT: #map1 = affine_map<() -> (0)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func private @f2() -> tensor<1x?x1xi32> {
// CHECK-NEXT: %c0 = arith.constant 0 : index
// CHECK-NEXT: %c0_i32 = arith.constant 0 : i32
// CHECK-NEXT: %cst = arith.constant dense<0> : tensor<i32>
// CHECK-NEXT: %cst_0 = arith.constant dense<0> : tensor<1xi32>
// CHECK-NEXT: %cast = tensor.cast %cst_0 : tensor<1xi32> to tensor<?xi32>
// CHECK-NEXT{LITERAL}: %0 = linalg.generic {indexing_maps = [#map, #map, #map1], iterator_types = []} ins(%cst, %cst : tensor<i32>, tensor<i32>) outs(%cast : tensor<?xi32>) {
// CHECK-NEXT: ^bb0(%in: i32, %in_1: i32, %out: i32):
// CHECK-NEXT: linalg.yield %c0_i32 : i32
// CHECK-NEXT: } -> tensor<?xi32>
// CHECK-NEXT{LITERAL}: %expanded = tensor.expand_shape %0 [[0, 1, 2]] output_shape [1, %c0, 1] : tensor<?xi32> into tensor<1x?x1xi32>
// CHECK-NEXT: return %expanded : tensor<1x?x1xi32>
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %0 = call @f2() : () -> tensor<1x?x1xi32>
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func private @f2() -> tensor<1x?x1xi32> {
  %cst = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_0 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cst_1 = arith.constant dense<0> : tensor<1x1x1xi32>
  %cast = tensor.cast %cst_1 : tensor<1x1x1xi32> to tensor<1x?x1xi32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst, %cst_0 : tensor<1x1x1xi32>, tensor<1x1x1xi32>) outs(%cast : tensor<1x?x1xi32>) {
  ^bb0(%in: i32, %in_2: i32, %out: i32):
    %c0_i32 = arith.constant 0 : i32
    linalg.yield %c0_i32 : i32
  } -> tensor<1x?x1xi32>
  return %0 : tensor<1x?x1xi32>
}
func.func @main() {
  %0 = call @f2() : () -> tensor<1x?x1xi32>
  return
}
