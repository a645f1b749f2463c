// passes: --test-linalg-pad-fusion
// expect: 0.0
func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : tensor<2x2xf32>
  %c1 = arith.constant 1 : index
  %cst_0 = arith.constant 1.000000e+00 : f32
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<2x5xf32>
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<2x3xf32>
  %cst_3 = arith.constant dense<0.000000e+00> : tensor<2x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1 + 1)>, affine_map<(d0, d1) -> (d0, d1 mod 3)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%cst, %cst_1, %cst_2 : tensor<2x2xf32>, tensor<2x5xf32>, tensor<2x3xf32>) outs(%cst_3 : tensor<2x2xf32>) {
  ^bb0(%in: f32, %in_4: f32, %in_5: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<2x2xf32>
  %padded = tensor.pad %0 low[1, 0] high[0, %c1] {
  ^bb0(%arg0: index, %arg1: index):
    tensor.yield %cst_0 : f32
  } {scheduled = 2 : i64} : tensor<2x2xf32> to tensor<3x?xf32>
  %extracted = tensor.extract %padded[%c1, %c1] : tensor<3x?xf32>
  vector.print %extracted : f32
  return
}
