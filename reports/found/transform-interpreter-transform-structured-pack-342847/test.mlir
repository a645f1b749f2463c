// RUN: mlir-opt %s --transform-interpreter | not FileCheck %s

// The output must not be this, which is wrong:
// CHECK: #map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
// CHECK-NEXT: #map1 = affine_map<(d0, d1, d2, d3) -> (0, d1, d3)>
// CHECK-NEXT{LITERAL}: module {
// CHECK-NEXT{LITERAL}: func.func @main() {
// CHECK-NEXT: %c1 = arith.constant 1 : index
// CHECK-NEXT: %cst = arith.constant dense<0> : tensor<2x2xi64>
// CHECK-NEXT: %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
// CHECK-NEXT: %cst_1 = arith.constant dense<0> : tensor<2x2xi64>
// CHECK-NEXT: %0 = tensor.empty() : tensor<1x2x2x1xi64>
// CHECK-NEXT{LITERAL}: %pack = linalg.pack %cst inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %0 : tensor<2x2xi64> -> tensor<1x2x2x1xi64>
// CHECK-NEXT: %1 = tensor.empty() : tensor<1x2x1xi64>
// CHECK-NEXT{LITERAL}: %pack_2 = linalg.pack %cst_0 inner_dims_pos = [1] inner_tiles = [1] into %1 : tensor<1x2xi64> -> tensor<1x2x1xi64>
// CHECK-NEXT: %2 = tensor.empty() : tensor<1x2x2x1xi64>
// CHECK-NEXT{LITERAL}: %pack_3 = linalg.pack %cst_1 inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %2 : tensor<2x2xi64> -> tensor<1x2x2x1xi64>
// CHECK-NEXT{LITERAL}: %3 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%pack, %pack_2 : tensor<1x2x2x1xi64>, tensor<1x2x1xi64>) outs(%pack_3 : tensor<1x2x2x1xi64>) {
// CHECK-NEXT: ^bb0(%in: i64, %in_4: i64, %out: i64):
// CHECK-NEXT: %4 = linalg.index 0 : index
// CHECK-NEXT: %5 = arith.index_cast %4 : index to i64
// CHECK-NEXT: linalg.yield %5 : i64
// CHECK-NEXT: } -> tensor<1x2x2x1xi64>
// CHECK-NEXT{LITERAL}: %unpack = linalg.unpack %3 inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %cst_1 : tensor<1x2x2x1xi64> -> tensor<2x2xi64>
// CHECK-NEXT{LITERAL}: %extracted = tensor.extract %unpack[%c1, %c1] : tensor<2x2xi64>
// CHECK-NEXT: vector.print %extracted : i64
// CHECK-NEXT: return
// CHECK-NEXT: }
// CHECK-NEXT{LITERAL}: module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
// CHECK-NEXT{LITERAL}: transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
// CHECK-NEXT{LITERAL}: transform.sequence %arg0 : !transform.any_op failures(suppress) {
// CHECK-NEXT: ^bb0(%arg1: !transform.any_op):
// CHECK-NEXT{LITERAL}: %0 = transform.structured.match attributes {scheduled} in %arg1 : (!transform.any_op) -> !transform.any_op
// CHECK-NEXT{LITERAL}: %1 = transform.structured.pack %0 packed_sizes = [2, 1] : (!transform.any_op) -> !transform.any_op
// CHECK-NEXT: }
// CHECK-NEXT: transform.yield
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }

func.func @main() {
  %c1 = arith.constant 1 : index
  %cst = arith.constant dense<0> : tensor<2x2xi64>
  %cst_0 = arith.constant dense<0> : tensor<1x2xi64>
  %cst_1 = arith.constant dense<0> : tensor<2x2xi64>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cst, %cst_0 : tensor<2x2xi64>, tensor<1x2xi64>) outs(%cst_1 : tensor<2x2xi64>) attrs =  {scheduled} {
  ^bb0(%in: i64, %in_2: i64, %out: i64):
    %1 = linalg.index 0 : index
    %2 = arith.index_cast %1 : index to i64
    linalg.yield %2 : i64
  } -> tensor<2x2xi64>
  %extracted = tensor.extract %0[%c1, %c1] : tensor<2x2xi64>
  vector.print %extracted : i64
  return
}
module @schedule attributes {sym_visibility = "private", transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%arg0: !transform.any_op {transform.readonly}) {
    transform.sequence %arg0 : !transform.any_op failures(suppress) {
    ^bb0(%arg1: !transform.any_op):
      %0 = transform.structured.match attributes {scheduled} in %arg1 : (!transform.any_op) -> !transform.any_op
      %1 = transform.structured.pack %0 packed_sizes = [2, 1] : (!transform.any_op) -> !transform.any_op
    }
    transform.yield 
  }
}
