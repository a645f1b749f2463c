// passes: --test-linalg-data-layout-propagation --canonicalize
// expect: 0.0
func.func @main() {
  %c0 = arith.constant 0 : index
  %cst = arith.constant dense<0.000000e+00> : tensor<1x2xf32>
  %cast = tensor.cast %cst : tensor<1x2xf32> to tensor<1x?xf32>
  %extracted_slice = tensor.extract_slice %cast[%c0, %c0] [1, 1] [1, 1] : tensor<1x?xf32> to tensor<1x1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x1xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<1x1xf32>) outs(%cst_0 : tensor<1x1xf32>) attrs =  {scheduled = 4 : i64} {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %out : f32
  } -> tensor<1x1xf32>
  %extracted = tensor.extract %0[%c0, %c0] : tensor<1x1xf32>
  vector.print %extracted : f32
  return
}
