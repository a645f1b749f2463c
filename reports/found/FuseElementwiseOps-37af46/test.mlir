// RUN: mlir-opt %s --linalg-fuse-elementwise-ops --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops --expand-strided-metadata --lower-affine --arith-expand --convert-scf-to-cf --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main -entry-point-result=void -shared-libs=%mlir_c_runner_utils \
// RUN: | grep -v 'base@' | grep -oE -e '-?[0-9][0-9.e+-]*|nan|-?inf' \
// RUN: | FileCheck %s --match-full-lines --allow-empty

// CHECK: 14
// CHECK-NOT: {{[0-9]}}

func.func @main() {
  %cst = arith.constant dense<1.000000e+00> : tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %c1 = arith.constant 1 : index
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_3 = arith.constant dense<[[[1.000000e+00, 2.000000e+00], [3.000000e+00, 4.000000e+00], [5.000000e+00, 6.000000e+00], [7.000000e+00, 8.000000e+00]], [[9.000000e+00, 1.000000e+01], [1.100000e+01, 1.200000e+01], [1.300000e+01, 1.400000e+01], [1.500000e+01, 1.600000e+01]]]> : tensor<2x4x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1, d2)>, affine_map<(d0, d1, d2) -> (d0, d1 + d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_2, %cst_3 : tensor<2x2x2xf32>, tensor<2x4x2xf32>) outs(%cst : tensor<2x2x2xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    %2 = arith.mulf %in_4, %out : f32
    linalg.yield %2 : f32
  } -> tensor<2x2x2xf32>
  %cast = tensor.cast %cst_1 : tensor<2x2x2x2xf32> to tensor<?x2x2x?xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0, %0 : tensor<2x2x2x2xf32>, tensor<2x2x2xf32>) outs(%cast : tensor<?x2x2x?xf32>) {
  ^bb0(%in: f32, %in_4: f32, %out: f32):
    linalg.yield %in_4 : f32
  } -> tensor<?x2x2x?xf32>
  %extracted = tensor.extract %1[%c1, %c1, %c1, %c1] : tensor<?x2x2x?xf32>
  vector.print %extracted : f32
  return
}
