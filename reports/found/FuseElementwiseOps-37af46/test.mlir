// RUN: mlir-opt %s --linalg-fuse-elementwise-ops -o %t.mlir
// RUN: mlir-plumb check %s --after %t.mlir

// Native code hides this fault, so an interpreter judges whether the output means what the input does.
// With the fix, `generate-test-checks.py` can put the right output in its place.

func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<2x2x2x2xf32>
  %c0 = arith.constant 0 : index
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x2x2xf32>
  %cst_3 = arith.constant dense<0.000000e+00> : tensor<2x4x2xf32>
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
  %extracted = tensor.extract %1[%c0, %c0, %c0, %c0] : tensor<?x2x2x?xf32>
  vector.print %extracted : f32
  return
}
