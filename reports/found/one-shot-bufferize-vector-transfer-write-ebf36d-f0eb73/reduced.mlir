// passes: --one-shot-bufferize
// expect: 0.0
func.func @main() {
  %cst = arith.constant dense<0.000000e+00> : vector<1xf32>
  %cst_0 = arith.constant dense<0.000000e+00> : tensor<1x2xf32>
  %c0 = arith.constant 0 : index
  %0 = vector.transfer_write %cst, %cst_0[%c0, %c0] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<1xf32>, tensor<1x2xf32>
  %c1 = arith.constant 1 : index
  %extracted = tensor.extract %0[%c0, %c1] : tensor<1x2xf32>
  vector.print %extracted : f32
  return
}
